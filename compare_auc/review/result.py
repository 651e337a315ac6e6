"""A finished review, and the formats in which it can be saved."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from compare_auc.errors import InputError, check_choice
from compare_auc.presentation import plot_calibration, plot_decision, plot_roc
from compare_auc.presentation.images import IMAGES, Panel, Resolution, render
from compare_auc.presentation.saving import format_of, write_whole
from compare_auc.review.analyses import Results
from compare_auc.review.content import compose, in_model_order, vocabulary
from compare_auc.review.document import Document
from compare_auc.review.excel_document import to_xlsx
from compare_auc.review.methods import describe
from compare_auc.review.opening import verdict
from compare_auc.review.pages import to_fragment, to_html, to_markdown
from compare_auc.review.word_document import to_docx

type ReportFormat = Literal["html", "markdown", "docx", "xlsx"]

_RENDERERS: dict[str, Callable[[Document], str | bytes]] = {
    "html": to_html,
    "markdown": to_markdown,
    "docx": to_docx,
    "xlsx": to_xlsx,
}
EXTENSIONS: dict[str, ReportFormat] = {
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".docx": "docx",
    ".xlsx": "xlsx",
}


@dataclass(frozen=True, repr=False, eq=False)
class Report(Results):
    """A finished review, as `report` returns it.

    A notebook displays it as a page. Each frame is None where its analysis does not apply.

    Attributes
    ----------
    title : str
        The heading.
    estimates, comparisons : pandas.DataFrame
        The results of `estimate` and `compare` on all the rows.
    all_pairs : pandas.DataFrame
        The two-sided comparisons of all pairs, for the leaderboard, if `comparisons` does not hold them.
    rare_estimates, rare_comparisons : pandas.DataFrame
        The same for average precision, which is added when under 10% of the rows are positive.
    class_estimates, confusion : pandas.DataFrame
        With several classes, the estimates for each, and the `confusion_matrix` of the models' own calls.
    segment_estimates, segment_comparisons, heterogeneity : pandas.DataFrame
        The results within each segment of ``by``, and the test of whether the difference varies.
    group_estimates, group_comparisons, group_heterogeneity : pandas.DataFrame
        The same for the groups of ``between``.
    groups, stability : pandas.DataFrame
        The result of `compare_groups` for those groups, and each later group's `psi` against the first.
    roc, pr, calibration : pandas.DataFrame
        The results of `roc_curve`, `pr_curve` and `calibration_curve`.
    smooth_calibration, brier_decomposition, backtest, decision : pandas.DataFrame
        For the models that give probabilities, the smooth `calibration_curve`, and the results of
        `brier_decomposition`, of `backtest` if there is a ``grade``, and of `decision_curve`.
    calibration_estimates, calibration_comparisons : pandas.DataFrame
        Those models' calibration intercept, slope, O:E ratio and ICI, and the comparisons of them.
    plan, margin_plan : pandas.DataFrame
        The results of `plan`, for detecting a difference and for showing non-inferiority at the margin.
    gate : object
        The decision that `verdict`, `passing` and the command's exit status state.
    outline : object
        The sections, your own content and your words.
    left_out : tuple of str
        Each analysis that could not be done, with the reason.
    options : dict
        The options that were given. An array is replaced by the name of its type.
    checksum : str
        The SHA-256 checksum of the rows that were analysed.
    origin : dict
        For a review made by the command, the command line and the checksum of each file.

    Examples
    --------
    >>> import compare_auc as ca
    >>> review = ca.report("late", ["schedule", "boosted"], data=ca.load_demo().iloc[::10])
    >>> review.estimates["model"].tolist()
    ['schedule', 'boosted']
    >>> print(review.methods)
    The 2 models were evaluated on the same 2,000 rows ...
    """

    @property
    def verdict(self) -> list[str]:
        """The opening paragraphs: the main result, then anything else in the review that qualifies it."""
        return list(map(vocabulary(self), verdict(self)))

    @property
    def passing(self) -> list[str]:
        """The models that meet the requirement overall, in every segment, and as far as the groups count."""
        return [] if self.gate is None else self.gate.passing

    @property
    def methods(self) -> str:
        """A paragraph on how the results were found, for a paper or a validation report."""
        return vocabulary(self)(describe(self))

    @cached_property
    def _document(self) -> Document:
        return compose(self)

    def render(self, format: ReportFormat = "html") -> bytes:
        """Make the content of a file that holds the review.

        Parameters
        ----------
        format : {"html", "markdown", "docx", "xlsx"}, default "html"
            The kind of file. Markdown has no plots. Word and Excel files need the ``office`` extra.

        Returns
        -------
        bytes
            The file's content. HTML and Markdown are encoded as UTF-8.

        Examples
        --------
        >>> import compare_auc as ca
        >>> review = ca.report("late", ["schedule", "boosted"], data=ca.load_demo().iloc[::10])
        >>> review.render("markdown").decode().splitlines()[0]
        '# Model review'
        """
        check_choice("format", format, _RENDERERS)
        content = _RENDERERS[format](self._document)
        return content.encode() if isinstance(content, str) else content

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the review to a file.

        Parameters
        ----------
        path : str or os.PathLike
            The file to write. Its extension chooses the format: .html, .md, .docx or .xlsx. The last two
            need the ``office`` extra.

        Returns
        -------
        None
            The file is written whole or not at all. If writing fails, an earlier file is left as it was.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import compare_auc as ca
        >>> review = ca.report("late", ["schedule", "boosted"], data=ca.load_demo().iloc[::10])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "review.md")
        ...     review.save(path)
        ...     print(path.read_text(encoding="utf-8").splitlines()[0])
        # Model review
        """
        write_whole(path, self.render(format_of(path, EXTENSIONS)))

    def save_figure(
        self, path: str | os.PathLike[str], *, dpi: float = 300, size: Sequence[float] | None = None
    ) -> None:
        """Write the ROC, calibration and decision curves as the lettered panels of one figure.

        Parameters
        ----------
        path : str or os.PathLike
            The file to write: .png, .svg or .pdf.
        dpi : float, default 300
            The dots an inch.
        size : tuple of float, optional
            The width and the height, in inches. By default each panel is about four inches square.

        Returns
        -------
        None
            The figure has those of the three curves that the review has.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import compare_auc as ca
        >>> review = ca.report("late", ["schedule", "boosted"], data=ca.load_demo().iloc[::10])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     review.save_figure(path := pathlib.Path(folder, "curves.pdf"), size=(7.5, 2.7))
        ...     path.read_bytes()[:4]
        b'%PDF'
        """
        format, resolution = format_of(path, IMAGES), Resolution(dpi, size)
        calibration = self.calibration if self.smooth_calibration is None else self.smooth_calibration
        curves = {plot_roc: self.roc, plot_calibration: calibration, plot_decision: self.decision}
        panels: list[Panel] = [
            (plot, in_model_order(self, frame)) for plot, frame in curves.items() if frame is not None
        ]
        if not panels:
            raise InputError(" ".join(["This review has no curves to draw.", *self.left_out]))
        write_whole(path, render(panels, format, resolution, vocabulary(self)).content)

    def _repr_html_(self) -> str:
        return to_fragment(self._document)

    def __repr__(self) -> str:
        return "\n".join(self.verdict)
