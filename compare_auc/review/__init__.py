"""The whole review. Its analyses become one document, which is written as HTML, Markdown, Word or Excel."""

from compare_auc.review.reporting import report
from compare_auc.review.result import Report

__all__ = ["Report", "report"]
