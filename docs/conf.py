"""Sphinx's settings for the manual, and the reference pages that are generated from the code."""

import re
import shutil
from pathlib import Path

import compare_auc as ca
from compare_auc.glossary import COLUMNS

HERE = Path(__file__).parent

project = "compare_auc"
release = ca.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
html_theme = "furo"
default_role = "literal"  # single backticks mark code in docstrings, as they do in Markdown
myst_heading_anchors = 3
autodoc_typehints = "none"  # the Parameters section gives the types
numpydoc_show_class_members = False
maximum_signature_line_length = 100


def calls_page():
    names = [
        name for name in ca.__all__ if callable(getattr(ca, name)) and not isinstance(getattr(ca, name), type)
    ]
    lines = [
        "Calls",
        "=====",
        "",
        ".. currentmodule:: compare_auc",
        "",
        ".. autosummary::",
        "   :toctree:",
        "",
    ]
    return lines + [f"   {name}" for name in names]


def classes_page():
    lines = ["Classes and errors", "=================="]
    for name in ca.__all__:
        if isinstance(getattr(ca, name), type):
            lines += ["", f".. autoclass:: compare_auc.{name}", "   :members:"]
    for name in ("Metric", "Ratio", "Scored"):
        lines += ["", f".. autoclass:: compare_auc.metrics.{name}"]
    return lines


def metrics_page():
    names = [name for name in ca.metrics.__all__ if name.islower()]
    return ["Metrics", "=======", *(f"\n.. autofunction:: compare_auc.metrics.{name}" for name in names)]


def columns_page():
    rows = [f"| `{name}` | {term.meaning} |" for name, term in COLUMNS.items()]
    return ["# Result columns", "", "| Column | Meaning |", "|---|---|", *rows]


GENERATED = {
    "calls.rst": calls_page,
    "classes.rst": classes_page,
    "metrics.rst": metrics_page,
    "columns.md": columns_page,
}


def write_reference(app, config):
    folder = HERE / "generated"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, page in GENERATED.items():
        (folder / name).write_text("\n".join(page()) + "\n", encoding="utf-8")


def add_contents(app, name, source):
    """Add the tables of contents here, because GitHub would show them in the pages as code."""
    if name == "index":
        linked = re.findall(r"\]\(([\w-]+\.md)\)", source[0])
        others = sorted(page.name for page in HERE.glob("*.md") if page.name != "index.md")
        entries = [":hidden:", *dict.fromkeys(linked + others)]
        source[0] += "\n".join(["\n```{toctree}", *entries, "```\n"])
    elif name == "reference":
        entries = [":maxdepth: 1", *(f"generated/{page}" for page in GENERATED)]
        source[0] = source[0].replace(
            "<!-- generated pages -->", "\n".join(["```{toctree}", *entries, "```"])
        )


def setup(app):
    app.connect("config-inited", write_reference)
    app.connect("source-read", add_contents)
