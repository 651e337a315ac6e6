"""Choose the columns to read when the models come in several copies."""

from collections.abc import Callable
from typing import Any

from compare_auc.cli.flags import FlagValues
from compare_auc.errors import OptionError
from compare_auc.inputs.copies import Readers, as_copies, matching
from compare_auc.inputs.long_layout import Long


def layout_keys(layout: FlagValues) -> list[str]:
    """The columns that the flags of the long layout name."""
    return [
        *layout.get("case", []),
        *(layout[key] for key in ("model", "run", "reader", "imputation") if key in layout),
    ]


def single_columns(models: FlagValues, names: Callable[[], list[str]], used: list[str]) -> FlagValues:
    """Each copy's column, or its pattern over the classes, in place of each pattern of copies."""
    found = {}
    for model, source in models.items():
        if (copies := as_copies(source, [])) is None:
            found[model] = source
        else:
            others = [*used, *(other for other in models.values() if other != source)]
            found |= {
                (model, name): own for name, own in matching(source, copies.word, names(), others).items()
            }
    return found


def scores_of(models: FlagValues, layout: FlagValues) -> Any:
    """The call's `scores`."""
    if "case" in layout:
        if len(models) != 1:
            raise OptionError("With --case, give one --score: the column that holds every model's scores.")
        return Long(*models.values(), **layout)
    if layout.keys() - {"fixed"}:
        raise OptionError(
            "--model, --run, --reader, --imputation and --alone describe a long file, so they need --case."
        )
    readers = {name: Readers(source, fixed=True) for name, source in models.items() if "{reader}" in source}
    if layout and not readers:
        raise OptionError("--fixed-readers needs --reader, or a --score such as 'mri_{reader}'.")
    return models | readers if layout else models
