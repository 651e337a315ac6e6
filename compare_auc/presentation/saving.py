"""Files that are written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from compare_auc.errors import OptionError, listing


def format_of[Format: str](path: str | os.PathLike[str], extensions: Mapping[str, Format]) -> Format:
    """The format that a path's extension stands for."""
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"path must be a file name; got {type(path).__name__}.")
    extension = Path(path).suffix.lower()
    if extension not in extensions:
        raise OptionError(
            f"Cannot tell the format of {os.fspath(path)!r}. End its name with {listing(extensions, 20)}."
        )
    return extensions[extension]


def write_whole(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write bytes, or text as UTF-8. If that fails, a file already at the path is left as it was."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(path).expanduser()
    try:
        if target.exists() and not target.is_file():  # a pipe or a device must not be replaced by a file
            target.write_bytes(data)
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise OptionError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror}. "
            "Choose a file in a folder that exists and that you can write to."
        ) from error


def _replace(target: Path, data: bytes) -> None:
    # Not tempfile, whose files only their owner can read.
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
