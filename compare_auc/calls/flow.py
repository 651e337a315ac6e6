"""The first half of the flow, which every analysis shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from compare_auc.engines.detection import engine_of, refusal
from compare_auc.inference.evidence import Study
from compare_auc.inference.per_class import estimate_per_class
from compare_auc.inputs.request import Request
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.validate import read_sample
from compare_auc.settings import Settings
lazy from compare_auc.engines.rows import EngineRows
lazy from compare_auc.engines.screening import held_columns, read_rows
lazy from compare_auc.engines.study import check_supported, study_on

# Validated rows. `report` validates them once, and passes them to the other calls as `y_true`.
type Rows = Sample | EngineRows


def _engine(request: Request) -> Any:
    return engine_of(request.data) or engine_of(request.y_true)


def require_memory(request: Request, what: str) -> None:
    if engine := _engine(request):
        raise refusal(engine, what)


def sample_of(request: Request, *, check_outcome: bool = True) -> Sample:
    """The request's validated rows, for a call that needs them in memory."""
    require_memory(request, "This analysis")
    if isinstance(request.y_true, Sample):
        return request.y_true
    return read_sample(request, check_outcome=check_outcome)


@contextmanager
def rows_of(request: Request, *, check_outcome: bool = True) -> Iterator[Rows]:
    """The request's validated rows, in memory or else on their engine until the `with` block ends."""
    if not _engine(request):
        yield sample_of(request, check_outcome=check_outcome)
    elif request.data is None:
        yield request.y_true
    else:
        with held_columns(request) as blocks:
            rows = read_rows(blocks, request)
            if check_outcome:
                rows.skeleton.outcome.check(rows.skeleton)
            yield rows


def skeleton_of(rows: Rows) -> Sample:
    """A sample on which to check the rows, and from which to read their models and segments."""
    return rows if isinstance(rows, Sample) else rows.skeleton


def study_for(rows: Rows, settings: Settings, *, across: bool = False) -> Study:
    if isinstance(rows, Sample):
        return estimate_per_class(rows, settings, across=across)
    return study_on(rows, settings, across=across)


def run_study(request: Request, settings: Settings, *, across: bool = False) -> Study:
    """Validate the user's input, and find the estimates with their covariance or their resamples."""
    if engine := _engine(request):
        check_supported(engine, settings)
    with rows_of(request, check_outcome=False) as rows:
        return study_for(rows, settings, across=across)
