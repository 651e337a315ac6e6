"""The user's own words, such as "patients" and "events", in place of "rows" and "positives"."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from compare_auc.errors import OptionError, listing, option
from compare_auc.glossary import COLUMNS
from compare_auc.presentation.result_frames import is_numeric, without_index
from compare_auc.presentation.words import capital, plain

_NOUNS = ("rows", "positives", "negatives", "clusters", "events")
_NAMING = ("class", "model", "group", "reference", "grade", "true_class", "predicted_class")
_OURS = r"""(?<![\w'-])(?:
    (?:true|false)\ (?:positive|negative)s
    | (?P<time>time\ \d[\d.e+]*(?<!\.))
    | (?P<plural>rows|positives|negatives|clusters|events)
    | (?P<singular>row|cluster|event)
    | (?<=\d\ )(?P<counted>positive|negative)(?=[).,]|\ and\b)
)(?![\w-])"""


def _singular(plural: str) -> str | None:
    """The singular, if it is plainly the plural without its s."""
    return plural[:-1] if re.search(r"(?<!ie)(?<![sxh]e)(?<!s)s$", plural) else None


@dataclass(frozen=True)
class Vocabulary:
    """Rewords this library's own text. The user's names within that text are left as they are."""

    words: dict[str, str]
    pattern: re.Pattern[str]

    @classmethod
    def of(cls, words: Any, frames: Iterable[pd.DataFrame] = ()) -> Vocabulary:
        words, known = {} if words is None else words, (*_NOUNS, "time")
        if not isinstance(words, Mapping) or not all(
            key in known and isinstance(word, str) and word.strip() for key, word in words.items()
        ):
            raise OptionError(
                t"{option('words')} must give your words for any of {listing(known, len(known))}, such as"
                t' "patients" for "rows", or "years" for "time"; got {words!r}.'
            )
        ours = re.compile(_OURS, re.VERBOSE | re.IGNORECASE)
        names = {name for frame in frames if words for name in _names(frame) if ours.search(name)}
        theirs = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
        pattern = re.compile(rf"(?<!\w)(?-i:{theirs})(?!\w)|{_OURS}", re.VERBOSE | re.IGNORECASE)
        own = {key: plain(word) for key, word in words.items()}
        return cls(({"events": own["positives"]} if "positives" in own else {}) | own, pattern)

    def __call__(self, text: str) -> str:
        return self.pattern.sub(self._reworded, text) if self.words else text

    def _reworded(self, match: re.Match[str]) -> str:
        found = match[0].lower()
        if match.lastgroup == "time":
            return f"{found.removeprefix('time ')} {self.words['time']}" if "time" in self.words else match[0]
        word = self.words.get(found.removesuffix("s") + "s") if match.lastgroup else None
        is_one = match.lastgroup == "singular" or (
            match.lastgroup == "counted" and re.search(r"(?<![\d,])1 $", match.string[: match.start()])
        )
        word = _singular(word) if word and is_one else word
        return match[0] if word is None else capital(word) if match[0][0].isupper() else word


def _names(frame: pd.DataFrame) -> set[str]:
    """The user's own text in a frame: the names of models, groups and metrics, and any columns of theirs."""
    frame = without_index(frame)
    theirs = [name for name in frame if name not in COLUMNS]
    texts = [name for name in frame if name in (*theirs, *_NAMING, "metric") and not is_numeric(frame[name])]
    return {*map(plain, theirs), *(plain(value) for name in texts for value in frame[name].drop_duplicates())}
