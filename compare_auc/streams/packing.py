"""Store arrays without numpy's own pickle format, which has changed between its releases."""

from typing import Any

import numpy as np

from compare_auc.arrays import Array


def packed(values: Array) -> tuple[str, Any]:
    """The name of the array's type, and its values as little-endian bytes or as Python numbers."""
    if values.dtype == object:
        return "object", values.tolist()
    little = values.dtype.newbyteorder("<")
    return little.str, values.astype(little).tobytes()


def unpacked(dtype: str, content: Any) -> Array:
    return np.array(content, object) if dtype == "object" else np.frombuffer(content, dtype)
