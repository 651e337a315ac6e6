"""Reads people's files into frames, and joins them on an id."""

from compare_auc.files.joining import join
from compare_auc.files.reading import read
from compare_auc.files.source import Source

__all__ = ["Source", "join", "read"]
