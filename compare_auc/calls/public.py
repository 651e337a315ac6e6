"""The decorator that every public call wears."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from compare_auc.calls.parameters import SHARED_PARAMETERS
from compare_auc.errors import UnknownOptionError, listing, suggestion


def _entries(section: str) -> dict[str, str]:
    """The entries of a numpydoc Parameters section, by name. One entry may describe several names."""
    entries = re.findall(r"^(([\w, ]+) : .*(?:\n    .*)+)", section, re.MULTILINE)
    return {name: entry for entry, names in entries for name in names.split(", ")}


_SHARED = _entries(SHARED_PARAMETERS)


def public_call[**Arguments, Result](call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Complete the docstring's Parameters from the shared table, and refuse unknown options helpfully."""
    names = [name for name in inspect.signature(call).parameters if name != "self"]
    known = frozenset(names)

    @functools.wraps(call)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not known.issuperset(kwargs):
            unknown = next(name for name in kwargs if name not in known)
            hint = "" if unknown in _SHARED else suggestion(unknown, names)  # a real option is not misspelt
            raise UnknownOptionError(
                f"{call.__qualname__} has no option {unknown!r}.{hint} It takes {listing(names, len(names))}."
            )
        return call(*args, **kwargs)

    checked.__doc__ = call.__doc__ and _with_parameters(inspect.cleandoc(call.__doc__), names)
    return checked


def _with_parameters(docstring: str, names: Iterable[str]) -> str:
    """Describe each parameter in the signature's order. A call's own entry replaces the shared one."""
    parameters, returns = "\n\nParameters\n----------\n", "\n\nReturns\n-------\n"
    before, _, after = docstring.partition(returns)
    summary, _, own = before.partition(parameters)
    entries = _SHARED | _entries(own)
    section = "\n".join(dict.fromkeys(entries[name] for name in names))
    return summary + parameters + section + returns + after


def without_defaults(call: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a call's arguments that differ from their defaults."""
    defaults = {name: parameter.default for name, parameter in inspect.signature(call).parameters.items()}
    return {
        name: value
        for name, value in arguments.items()
        if type(value) is not type(defaults[name]) or value != defaults[name]
    }
