"""Sizes past which a call is refused at once. docs/limits.md gives the reasons."""

MAX_ROWS = 1_000_000_000  # in memory; a sort key has room for 30 bits of row number
MAX_MODELS = 1_000
MAX_CLASSES = 1_000
MAX_PAIRED_CLASSES = 300  # one against one
MAX_RESULT_ROWS = 10_000_000  # segments x models x thresholds, bins or cells of a confusion matrix
MAX_SEGMENTS = 100_000
MAX_GROUPS = 1_000  # compared with one another, or pooled
MAX_BANDS = 100_000
MAX_THRESHOLDS = 10_000  # on a decision curve
MAX_LOOKS = 200
MAX_FOLDS = 10_000
MAX_SEGMENT_FOLDS = 200_000  # segments x folds
MAX_RESAMPLES = 1_000_000
MAX_PAIRS = 10_000_000_000  # positives x negatives, for auc(method="pairs")
MAX_COVARIANCES = 10_000_000  # segments x models x models
MAX_COMPARISONS = 2_500_000  # for one metric
MAX_RESAMPLED_VALUES = 25_000_000  # result rows x resamples
MAX_PLANS = 100_000  # rows of one grid
MAX_PLANNED_ROWS = 1_000_000_000_000
MAX_SIMULATED_ROWS = 10_000_000  # in one simulated study
MAX_ENGINE_MODELS = 30  # on DuckDB and Spark, where each model adds a shuffle of all the columns
MAX_GATHERED_ROWS = 5_000_000  # pooled rows or clusters' sums that are brought from an engine into memory
MAX_CURVE_POINTS = 5_000_000  # on an engine, over all models; more are not refused, but thinned
MAX_STREAM_ROWS = 2**53  # in a RunningAUC; its interval counts rows in floating point
