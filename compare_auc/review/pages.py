"""A document as HTML or Markdown."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from importlib.resources import files

lazy from jinja2 import Environment, StrictUndefined

from compare_auc.presentation import markup
from compare_auc.presentation.displayed import DisplayedTable
from compare_auc.review.document import Block, Document, Facts, Figure, ResultTable, Text, side_by_side

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def _grid(table: DisplayedTable) -> str:
    """A table without its caption and footnote, which must stay in place when it scrolls on a phone."""
    return markup.to_html(replace(table, caption="", footnote=()))


def to_fragment(document: Document) -> str:
    """The review as HTML for a notebook's cell, with styles that affect nothing outside the review."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "base64": lambda content: base64.b64encode(content).decode(),
    }
    template = environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"))
    return template.render(document=document, grid=_grid, side_by_side=side_by_side)


def to_html(document: Document) -> str:
    """A self-contained HTML page, whose content security policy forbids loading any other file."""
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(document.title)}</title>
<style>body {{ margin: 0 }} @page {{ margin: 16mm }}</style>
{to_fragment(document)}
</html>
"""


def to_markdown(document: Document) -> str:
    """The review as Markdown. Plots are left out, because a pull request does not show embedded images."""
    paragraphs = [f"# {markup.escape_markdown(document.title)}"]
    for heading, blocks in document.sections.items():
        if own := [text for block in blocks for text in _markdown(block, heading)]:
            paragraphs += [f"## {markup.escape_markdown(heading)}", *own]
    if any(isinstance(block, Figure) for block in document):
        paragraphs.append("Plots are left out of Markdown. The HTML, Word and Excel reports have them.")
    return "\n\n".join(paragraphs) + "\n"


def _markdown(block: Block, heading: str) -> Iterator[str]:
    match block:
        case Text(text, strong):
            yield f"**{markup.escape_markdown(text)}**" if strong else markup.escape_markdown(text)
        case Facts(pairs):
            yield "\n".join(
                f"- {markup.escape_markdown(f'{name}: {value}')}" for name, value in pairs.items()
            )
        case ResultTable():
            yield from (
                "### " * bool(table.caption) + markup.to_markdown(table) for table in block.for_page(heading)
            )
