"""Write a result to standard output or to a file. Messages meant only for people go to standard error."""

import os
import sys
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import click
import pandas as pd

from compare_auc.cli.flags import OUTPUT, PLOT, FlagValues, by_name, take, with_flags
from compare_auc.errors import OptionError, restore_note_templates
from compare_auc.files import Source
from compare_auc.presentation import save_table, table
from compare_auc.presentation.images import IMAGES, Resolution, render
from compare_auc.presentation.markup import escape_markdown
from compare_auc.presentation.saving import format_of, write_whole
from compare_auc.presentation.tables import EXTENSIONS, TextFormat
from compare_auc.presentation.vocabulary import Vocabulary
from compare_auc.presentation.words import plain

WIDTH = 100
_RECORDS = ("csv", "json")


def emit(text: str) -> None:
    """Print as UTF-8 in any locale, so that redirected output equals the file that --output would write."""
    rest = memoryview(f"{text}\n".encode(errors="backslashreplace"))
    while rest:  # an unbuffered stream may take only a part, and fail only when it is given more
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()


def wrapped(paragraph: str) -> str:
    return textwrap.fill(paragraph, WIDTH, break_on_hyphens=False, break_long_words=False)


def tell(paragraphs: Sequence[str]) -> None:
    for paragraph in paragraphs:
        click.echo(wrapped(paragraph), err=True)


def for_people(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame, with the options in its notes spelt as flags."""
    if "note" not in frame or frame.columns.name:  # a matrix may have a model called "note"
        return frame
    return frame.assign(
        note=frame["note"].map(
            {note: with_flags(restore_note_templates(note)) for note in frame["note"].dropna().unique()}
        )
    )


def check_target(path: str, sources: Sequence[Source]) -> None:
    """Refuse, before any analysis, a path that cannot be written or that leads to one of the input files."""
    target = Path(path).expanduser()
    if target.is_dir() or not target.resolve().parent.is_dir():
        raise OptionError(f"Cannot write {path!r}. Name a file in a folder that exists.")
    if not target.is_file():
        return
    read = [file.stat() for source in sources for file in source.paths]
    if not all(source.paths for source in sources):
        with suppress(OSError):  # a stream that is not a file cannot be written over
            read.append(os.fstat(sys.stdin.fileno()))
    if any(os.path.samestat(target.stat(), one) for one in read):
        raise OptionError(f"{path!r} is one of the input files. Write to another name.")
    for source in sources:  # `paths` omits a directory's pictures and its Delta log
        if source.is_folder and target.resolve().is_relative_to(Path(source.name).expanduser().resolve()):
            raise OptionError(f"{path!r} is a file of the input directory {source.name!r}. Write elsewhere.")


def choose_format[Format: str](
    path: str | None, format: Format | None, extensions: dict[str, Format], default: Format
) -> Format:
    """The format asked for, else that of the file's extension. The two must not disagree."""
    if path is None:
        return format or default
    if format is None:
        return format_of(path, extensions)
    if extensions.get(Path(path).suffix.lower(), format) != format:
        raise OptionError(f"--format {format} does not go with the name {path!r}. Leave --format out.")
    return format


def take_plot(given: FlagValues, sources: Sequence[Source]) -> tuple[str | None, FlagValues]:
    """Remove the plot's path from the flags, with its dots an inch and its size, and check them."""
    resolution = take(given, PLOT)
    if (path := resolution.pop("plot", None)) is not None:
        format_of(path, IMAGES)
        check_target(path, sources)
        Resolution(**resolution)
    elif resolution:
        raise OptionError(f"--{min(resolution)} describes the plot, so it needs --plot.")
    return path, resolution


@dataclass(frozen=True)
class Output:
    """Where a result goes, and in what form."""

    format: str
    path: str | None
    style: FlagValues
    plot: str | None
    resolution: Resolution

    @classmethod
    def take(cls, given: FlagValues, sources: Sequence[Source], default: str = "text") -> Output:
        style, (plot, resolution) = take(given, OUTPUT), take_plot(given, sources)
        if "latex_label" in style:
            style["label"] = style.pop("latex_label")
        if "words" in style:
            style["words"] = by_name("--words", style["words"])
        if given.get("layout") == "wide":
            style["layout"] = given.pop("layout")
        path = style.pop("output", None)
        path = None if path == "-" else path
        format = choose_format(path, style.pop("format", None), EXTENSIONS, default)
        if path is not None:
            check_target(path, sources)
        return cls(format, path, style, plot, Resolution(**resolution))

    def reword(self, frame: pd.DataFrame) -> Vocabulary:
        return Vocabulary.of(self.style.get("words"), [frame])

    def draw(self, plot: Any, frame: pd.DataFrame) -> None:
        if self.plot is not None:
            image = render([(plot, frame)], format_of(self.plot, IMAGES), self.resolution, self.reword(frame))
            write_whole(self.plot, image.content)
            tell(image.notes)

    def show(self, frame: pd.DataFrame, lead: Sequence[str] = ()) -> None:
        """Write the table and the `lead` paragraphs that introduce it.

        In text and Markdown the paragraphs come before the table. In other formats they go to standard error.
        """
        original, spoken = frame, for_people(frame)
        frame, lead = frame if self.format in _RECORDS else spoken, list(map(self.reword(frame), lead))
        lead = [with_flags(restore_note_templates(paragraph)) for paragraph in lead]
        if self.path and (
            self.format in ("xlsx", "docx") or (self.format == "html" and self.path.endswith(".html"))
        ):
            save_table(frame, self.path, **self.style)
        else:
            self.write(self._text(frame, lead))
        if self.path is not None or self.format not in ("text", "markdown"):
            notes = spoken["note"].unique() if spoken is not original else []
            tell([*lead, *(f"Note: {plain(note)}" for note in notes if plain(note) not in " ".join(lead))])

    def write(self, text: str) -> None:
        if self.path is None:
            emit(text)
        else:
            write_whole(self.path, text + "\n")

    def _text(self, frame: pd.DataFrame, lead: Sequence[str]) -> str:
        as_paragraph = {"text": wrapped, "markdown": escape_markdown}.get(self.format)
        paragraphs = [as_paragraph(text) for text in lead] if as_paragraph else []
        return "\n\n".join([*paragraphs, table(frame, cast(TextFormat, self.format), **self.style)])
