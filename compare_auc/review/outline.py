"""Which sections a review has, in which order, and what the user adds to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from compare_auc.errors import OptionError, listing, option, suggestion
from compare_auc.inputs.columns import is_array
from compare_auc.presentation.result_frames import check_frame
from compare_auc.presentation.vocabulary import Vocabulary
from compare_auc.presentation.words import plain

HEADINGS = {
    "verdict": "Verdict",
    "estimates": "Estimates",
    "comparisons": "Comparisons",
    "classes": "Classes",
    "segments": "Segments",
    "groups": "Between groups",
    "curves": "Curves",
    "calibration": "Calibration",
    "decisions": "Net benefit",
    "plan": "What the data can detect",
    "methods": "Methods",
    "record": "To repeat this review",
}

type Item = str | tuple[str, pd.DataFrame]  # a paragraph, or a table under its caption


@dataclass(frozen=True)
class Outline:
    """The names of the sections, of which those that are not in `HEADINGS` are the user's own."""

    sections: tuple[str, ...] = tuple(HEADINGS)
    extra: dict[str, list[Item]] = field(default_factory=dict)
    words: Any = None

    @classmethod
    def of(cls, sections: Any, extra: Any, words: Any) -> Outline:
        Vocabulary.of(words)  # so that bad words are refused before the analyses are run
        if extra is not None and not isinstance(extra, Mapping):
            raise OptionError(t"{option('extra')} must map each heading to your text or frames.")
        added: dict[str, list[Item]] = {}
        for heading, content in (extra or {}).items():
            added.setdefault(_name(heading), []).extend(_items(plain(heading), content))
        names = list(HEADINGS) if sections is None else sections if is_array(sections) else [sections]
        names, known = list(dict.fromkeys(map(_name, names))), [*HEADINGS, *added]
        if (unknown := [name for name in names if name not in known]) or not names:
            hint = suggestion(unknown[0], known) if names else ""
            raise OptionError(t"{option('sections')} must list some of {listing(known, len(known))}.{hint}")
        end = next((place for place, name in enumerate(names) if name in ("methods", "record")), len(names))
        return cls((*names[:end], *(name for name in added if name not in names), *names[end:]), added, words)

    def __contains__(self, name: str) -> bool:
        return name in self.sections


def _name(heading: Any) -> str:
    """A section's name. A built-in one may also be called by its heading."""
    text = plain(heading)
    return next((name for name, own in HEADINGS.items() if text.lower() in (name, own.lower())), text)


def _items(caption: str, content: Any) -> list[Item]:
    if isinstance(content, str):
        paragraphs = content.replace("\r\n", "\n").split("\n\n")
        return [plain(" ".join(text.split())) for text in paragraphs if text.strip()]
    if isinstance(content, list | tuple):
        return [item for part in content for item in _items(caption, part)]
    if isinstance(content, Mapping):
        return [item for name, part in content.items() for item in _items(plain(name), part)]
    check_frame(content)
    return [(caption, content.copy())]
