import docx
import numpy as np
import pandas as pd
import pytest

import compare_auc as ca


@pytest.mark.parametrize(("width", "parts"), [(61, 1), (62, 2), (130, 3)])
def test_word_tables_keep_every_cell_within_63_columns(tmp_path, width, parts):
    numbers = pd.DataFrame(np.arange(2 * width).reshape(2, width)).add_prefix("x")
    frame = pd.concat([pd.DataFrame({"site": ["north", "south"], "model": ["a", "b"]}), numbers], axis=1)
    ca.save_table(frame, tmp_path / "wide.docx")
    tables = docx.Document(str(tmp_path / "wide.docx")).tables
    assert len(tables) == parts
    assert max(len(table.columns) for table in tables) <= 63
    for number, expected in enumerate(frame.astype(str).values.tolist(), 1):
        rows = [[cell.text for cell in table.rows[number].cells] for table in tables]
        assert [row[:2] for row in rows] == [expected[:2]] * parts
        assert [text for row in rows for text in row[2:]] == expected[2:]
