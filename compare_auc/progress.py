"""A progress bar, which appears only on a terminal."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

lazy from tqdm import tqdm


@contextlib.contextmanager
def progress_bar(**options: Any) -> Iterator[Any]:
    """A tqdm bar with these options, or None if standard error is not a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    with tqdm(leave=False, **options) as bar:
        yield bar
