"""Suppress warnings in one thread.

`warnings.catch_warnings` replaces process-wide state, and threads that overlap restore each other's.
"""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class _ThreadMatcher:
    """The message pattern of a warnings filter, which matches only in the thread `thread_id`."""

    pattern: str
    thread_id: int | None
    messages: list[str] = field(default_factory=list)

    def match(self, message: str) -> bool:
        is_match = threading.get_ident() == self.thread_id and re.match(self.pattern, message) is not None
        if is_match:
            self.messages.append(message)
        return is_match


@contextmanager
def capture_warnings(pattern: str = "") -> Iterator[list[str]]:
    """Suppress this thread's warnings whose start matches `pattern`, and collect their messages."""
    matcher = _ThreadMatcher(pattern, threading.get_ident())
    entry = ("ignore", matcher, Warning, None, 0)
    filters: Any = warnings.filters
    filters.insert(0, entry)
    try:
        yield matcher.messages
    finally:
        matcher.thread_id = None  # another thread's `catch_warnings` may have copied the filter
        with suppress(ValueError):  # `warnings.resetwarnings` has removed it
            filters.remove(entry)
