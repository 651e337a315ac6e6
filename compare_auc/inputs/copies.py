"""Models that come in several copies: training runs, readers or imputations."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, NamedTuple

from compare_auc.errors import InputError, check_choice, listing, option
from compare_auc.inputs.columns import columns_of, is_array, is_frame
from compare_auc.inputs.request import Request
from compare_auc.inputs.scores import distinct_models, reversed_models

CLASS = "{class}"


@dataclass(frozen=True, eq=False)
class Copies:
    word: ClassVar[str]  # what one copy is called, which is also the field of its pattern
    columns: Any


@dataclass(frozen=True, eq=False)
class Runs(Copies):
    """Independent trainings of one recipe, to stand where one model's scores would.

    The estimate is the mean over the runs, and its interval allows for new runs as well as new rows. Models
    may have different numbers of runs. The pattern ``"sgd_{run}"`` alone means the same.

    Parameters
    ----------
    columns : list, frame, mapping or str
        Each run's scores or the name of its column, or a pattern of names that holds ``{run}``.

    Examples
    --------
    >>> import compare_auc as ca
    >>> runs = ca.Runs([[1, 2, 3, 4], [1, 3, 2, 4]])
    >>> float(ca.estimate([0, 0, 1, 1], {"sgd": runs}).loc[0, "estimate"])
    0.875
    """

    word = "run"


@dataclass(frozen=True, eq=False)
class Readers(Copies):
    """A panel of readers who all rated every row, to stand where one model's scores would.

    Every model that has readers must have the same ones, and a plain model may stand beside them. The pattern
    ``"mri_{reader}"`` alone means the same.

    Parameters
    ----------
    columns : list, frame, mapping or str
        Each reader's scores or the name of its column, or a pattern of names that holds ``{reader}``. Lists
        are matched between models by position. Patterns, and frames or mappings with the same keys, are
        matched by the readers' names.
    fixed : bool, default False
        Whether the result is to speak of these readers only, and not of the population that they came from.

    References
    ----------
    Obuchowski and Rockette (1995), Communications in Statistics 24, 285-308. Hillis (2007), Statistics in
    Medicine 26, 596-619.

    Examples
    --------
    >>> import compare_auc as ca
    >>> panel = ca.Readers([[1, 2, 3, 4], [1, 3, 2, 4]])
    >>> float(ca.compare([0, 0, 1, 1], {"panel": panel, "cad": [1, 2, 3, 4]}).loc[0, "difference"])
    0.125
    """

    word = "reader"
    _: KW_ONLY
    fixed: bool = False


@dataclass(frozen=True, eq=False)
class Imputations(Copies):
    """One model's scores on each of several imputed data sets, to be pooled by Rubin's rules.

    The imputations are matched between models as readers are. The pattern ``"new_{imputation}"`` alone means
    the same.

    Parameters
    ----------
    columns : list, frame, mapping or str
        The scores for each imputation or the name of their column, or a pattern that holds ``{imputation}``.

    References
    ----------
    Rubin (1987), Multiple Imputation for Nonresponse in Surveys, Wiley.

    Examples
    --------
    >>> import compare_auc as ca
    >>> imputed = ca.Imputations([[1, 2, 3, 4], [1, 3, 2, 4]])
    >>> float(ca.estimate([0, 0, 1, 1], {"new": imputed}).loc[0, "estimate"])
    0.875
    """

    word = "imputation"


KINDS = {kind.word: kind for kind in (Runs, Readers, Imputations)}
_PATTERN = re.compile(rf"\{{({'|'.join(KINDS)})\}}")


class CopyGroup(NamedTuple):
    """One of the user's models, and the columns of the sample that it is the mean of."""

    name: str
    members: list[str]  # readers and imputations are in the same order in every model
    kind: str | None = None  # a key of KINDS, or None for a plain model
    fixed: bool = False


def as_copies(source: Any, names: list[Any]) -> Copies | None:
    """The copies that a model's source stands for, if any. A column's own name is never a pattern."""
    if isinstance(source, str) and (field := _PATTERN.search(source)) and source not in names:
        return KINDS[field[1]](source)
    return source if isinstance(source, Copies) else None


def name_of_pattern(pattern: str) -> str:
    """The pattern without its fields. Any other text is its own name."""
    name = _PATTERN.sub("", pattern).replace(CLASS, "")
    return pattern if name == pattern else name.strip("_-. ") or "score"


def matching(pattern: str, word: str, names: list[Any], others: list[Any]) -> dict[str, str]:
    """Each copy's name and its column, or its pattern over the classes.

    A column belongs to another model, among the sources `others`, if that names it or has a longer pattern
    that fits it.
    """
    field = f"{{{word}}}"
    if pattern.count(field) != 1 or len(_PATTERN.findall(pattern)) > 1:
        raise InputError(f"The pattern {pattern!r} must hold {field} once, and no other kind of copy.")

    def fits(own: str, name: Any) -> Any:
        copy = r"([^\W_]+)" if CLASS in own else "(.+)"
        parts = (re.escape(part).replace(re.escape(CLASS), ".+") for part in _PATTERN.split(own)[::2])
        return re.fullmatch(copy.join(parts), str(name))

    rivals = [x for x in others if isinstance(x, str) and (len(x) > len(pattern) or not _PATTERN.search(x))]
    free = (name for name in names if not any(fits(rival, name) for rival in rivals))
    found = list(dict.fromkeys(match[1] for name in free if (match := fits(pattern, name))))
    if len({copy.isdigit() for copy in found}) > 1:
        raise InputError(
            f"The pattern {pattern!r} fits numbered columns and also"
            f" {listing(x for x in found if not x.isdigit())}, which may not be {word}s. List the columns"
            " instead, or rename those."
        )
    return {copy: pattern.replace(field, copy) for copy in sorted(found, key=lambda copy: (len(copy), copy))}


def _members(model: str, copies: Copies, names: list[Any], others: list[Any]) -> dict[str, Any]:
    given = copies.columns
    if isinstance(given, str):
        members = matching(given, copies.word, names, others)
    elif isinstance(given, Mapping) or is_frame(given):
        members = {str(name): column for name, column in columns_of(given).items()}
    elif isinstance(given, list | tuple) or (is_array(given) and all(isinstance(x, str) for x in given)):
        members = {str(place): source for place, source in enumerate(given, 1)}
    else:
        raise InputError(f"The {copies.word}s of {model!r} must be a list of columns, a frame or a pattern.")
    if len(members) < 2:
        where = t" that fit {given!r} among the columns of {option('data')}" if isinstance(given, str) else ""
        raise InputError(t"{model!r} needs two or more {copies.word}s, and has {len(members)}{where}.")
    return members


def _crossed(model: str, own: dict[str, Any], first: dict[str, Any], copies: Copies) -> dict[str, Any]:
    """A model's readers or imputations, in the order of the first model that has them."""
    if own.keys() == first.keys():
        return {name: own[name] for name in first}
    # Columns such as ct_1 and mri_1 name the model too, so only their positions can match them.
    if len(own) == len(first) and own.keys().isdisjoint(first) and is_frame(copies.columns):
        return own
    raise InputError(
        f"The design is not fully crossed: {model!r} has the {copies.word}s {listing(own)}, and another model"
        f" has {listing(first)}. Give every model the same ones, or pass Runs if they are independent."
    )


def expand_copies(request: Request, names: list[Any]) -> tuple[Request, list[CopyGroup] | None]:
    """The request with each copy as a model of its own, and their groups. `names` are the data's columns."""
    scores = request.scores
    if isinstance(scores, Mapping):
        pairs = list(scores.items())
    else:
        sources = (
            [scores]
            if isinstance(scores, str | Copies)
            else scores
            if isinstance(scores, list | tuple)
            else []
        )
        if not (sources and isinstance(sources[0], str | Copies)):
            return request, None
        pairs = [
            (_own_name(source, place, len(sources), names), source) for place, source in enumerate(sources)
        ]
    if not any(as_copies(source, names) for _, source in pairs):
        return request, None
    models = distinct_models(pairs)
    backwards, flat, groups = reversed_models(request.reverse, list(models)), [], []
    firsts: dict[str, dict[str, Any]] = {}
    for model, source in models.items():
        if (copies := as_copies(source, names)) is None:
            flat.append((model, source))
            groups.append(CopyGroup(model, [model]))
            continue
        others = [x.columns if isinstance(x, Copies) else x for x in models.values() if x is not source]
        members = _members(model, copies, names, [*others, request.y_true])
        if copies.word != "run":
            members = _crossed(model, members, firsts.setdefault(copies.word, members), copies)
        check_choice("fixed", fixed := getattr(copies, "fixed", False), (True, False))
        own = {f"{model} ({copies.word} {name})": column for name, column in members.items()}
        flat += own.items()
        groups.append(CopyGroup(model, list(own), copies.word, fixed))
    _check_kinds(groups)
    reverse = [member for group in groups if group.name in backwards for member in group.members]
    return replace(request, scores=distinct_models(flat), reverse=reverse), groups


def _own_name(source: Any, place: int, count: int, names: list[Any]) -> Any:
    copies = as_copies(source, names)
    if copies is not None and isinstance(copies.columns, str):
        return name_of_pattern(copies.columns)
    return source if isinstance(source, str) else "score" if count == 1 else f"model_{place + 1}"


def _check_kinds(groups: list[CopyGroup]) -> None:
    kinds = {group.kind for group in groups} - {None}
    if "imputation" in kinds and len(kinds) > 1:
        raise InputError("Imputations cannot be analysed together with runs or readers.")
    if len({group.fixed for group in groups if group.kind == "reader"}) > 1:
        raise InputError(
            "The readers are the same for every model, so they must be fixed for all or for none."
        )
