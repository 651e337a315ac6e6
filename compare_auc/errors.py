"""The errors that this package raises, and the checks that many layers share."""

import difflib
import importlib
import numbers
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from string.templatelib import Interpolation, Template, convert
from types import ModuleType
from typing import Any, NamedTuple

type Message = str | Template  # a t-string may interpolate an `Option` or another t-string

_UNSET = sentinel("_UNSET")
_NOTE_TEMPLATES: dict[str, Template] = {}  # by rendered text


class Option(NamedTuple):
    """An option that a message names, with any value, spelt as in Python."""

    name: str
    value: str | None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value}"


def option(name: str, value: Any = _UNSET) -> Option:
    """Name an option, and optionally its value, in a t-string. The command renders it as a flag.

    >>> str(InputError(t"Pass {option('nan_policy', 'omit')}."))
    'Pass nan_policy="omit".'
    """
    if value is _UNSET:
        return Option(name, None)
    written = repr(value)
    if isinstance(value, str):
        written = repr(str(value)) if '"' in value else f'"{repr(str(value))[1:-1]}"'
    return Option(name, written)


def join_options(names: Sequence[str]) -> Template:
    """Return the options in `names`, separated by commas."""
    return sum((t", {option(name)}" for name in names[1:]), t"{option(names[0])}")


def _flatten_message(message: Message | Option) -> Iterator[str | Option]:
    """Yield the text and the options of `message`, with every other value formatted as in an f-string."""
    if not isinstance(message, Template):
        yield message
        return
    for part in message:
        if isinstance(part, str):
            yield part
        elif isinstance(part.value, Option | Template):
            yield from _flatten_message(part.value)
        else:
            yield format(convert(part.value, part.conversion), part.format_spec)


def render_options(message: Message | Option, format_option: Callable[[Option], str] = str) -> str:
    """Return the text of `message`, with each option formatted by `format_option`."""
    return "".join(
        part if isinstance(part, str) else format_option(part) for part in _flatten_message(message)
    )


def register_note_template(template: Template) -> str:
    """Render a sentence for the `note` column, and record its template for `restore_note_templates`.

    The registry is never emptied, so `template` must be fixed wording. Concatenate anything that varies, such
    as a model's name, with the returned text.

    >>> note = "Too few resamples. " + register_note_template(t"Raise {option('n_resamples')}.")
    >>> note
    'Too few resamples. Raise n_resamples.'
    >>> render_options(restore_note_templates(note), lambda named: named.name.upper())
    'Too few resamples. Raise N_RESAMPLES.'
    """
    text = render_options(template)
    _NOTE_TEMPLATES[text] = template
    return text


def restore_note_templates(note: str) -> Message:
    """Replace each registered sentence in `note` by its template."""
    for sentence in sorted(_NOTE_TEMPLATES, key=len, reverse=True):  # one sentence may contain a shorter one
        before, found, after = note.partition(sentence)
        if found:
            return (
                t"{restore_note_templates(before)}{_NOTE_TEMPLATES[sentence]}{restore_note_templates(after)}"
            )
    return note


class CompareAucError(ValueError):
    """The base of every error that is raised on purpose. The message names the cause and what to do."""

    def __init__(self, message: Message) -> None:
        # Only text and options are kept, so the error can be pickled and holds no reference to the data.
        parts = (part if isinstance(part, str) else Interpolation(part) for part in _flatten_message(message))
        self.template = Template(*parts)
        super().__init__(render_options(self.template))

    @property
    def options(self) -> list[str]:
        """The names of the options that the message speaks of."""
        return [named.name for named in self.template.values]


class InputError(CompareAucError):
    """The data cannot be analysed as given."""


class OptionError(CompareAucError):
    """An option is unknown, out of range, or cannot be honoured together with another."""


class UnknownOptionError(OptionError, TypeError):
    """A call has no option of that name."""


class MissingExtraError(CompareAucError, ImportError):
    """An optional dependency is not installed."""


def listing(values: Iterable[Any], most: int = 8) -> str:
    """The first few values, quoted, for a message."""
    items = [value.item() if hasattr(value, "item") else value for value in values]
    shown = ", ".join(map(repr, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def suggestion(given: object, known: Iterable[Any]) -> str:
    """A sentence that offers the nearest known name, with a leading space; empty if none is near."""
    names = {str(name).casefold(): name for name in known}
    near = difflib.get_close_matches(str(given).casefold(), names, n=1)
    return f" Did you mean {names[near[0]]!r}?" if near else ""


def _subject(name: Message) -> Message | Option:
    """What a check's message is about. A plain identifier is an option, and a longer phrase stays as it is.

    A phrase marks its own options with `option`. A phrase that marks none, such as "group_auc's weighting",
    is never shown as a flag, even by a command that has a flag of that name.
    """
    return option(name) if isinstance(name, str) and name.isidentifier() else name


def check_choice(name: Message, value: Any, choices: Collection[Any]) -> None:
    """Refuse a value that is not one of the choices."""
    if not (value is None or isinstance(value, str | numbers.Number)) or value not in choices:
        raise OptionError(
            t"{_subject(name)} must be one of {listing(choices, 20)}; got {value!r}."
            t"{suggestion(value, choices)}"
        )


def check_number(name: Message, value: Any, low: float, high: float, *, closed: bool = False) -> float:
    """The value as a float, if it is a number between the limits (or on them, if `closed`)."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not is_number or not (low <= value <= high if closed else low < value < high):
        span = f"from {low:g} to {high:g}" if closed else f"above {low:g} and below {high:g}"
        raise OptionError(
            t"{_subject(name)} must be a number {span.removesuffix(' and below inf')}; got {value!r}."
        )
    return float(value)


def check_count(name: Message, value: Any, low: int, high: int) -> int:
    """The value as an int, if it is a whole number from `low` to `high`."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not is_number or not low <= value <= high or value != int(value):
        raise OptionError(t"{_subject(name)} must be a whole number from {low:,} to {high:,}; got {value!r}.")
    return int(value)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs the package {module!r}. In a clone of compare_auc, run: pip install '.[{extra}]'"
        ) from error
