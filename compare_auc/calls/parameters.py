"""The description of each parameter that several calls share, in numpydoc's form."""

SHARED_PARAMETERS = """
y_true : array-like or str
    The true label of each row. Multilabel targets are a frame, a matrix or a list of column names. Most calls
    also take `Survival(time, event)`, `Ordinal(values)` or `Boxes(truth)`.
scores : array-like, str, list, mapping or frame
    The models' scores, where higher means more likely positive. Give one array or column name, a list of
    them, a mapping from each model's name to either, or a frame with a column for each model. An array may
    be both columns of `predict_proba`. A model may be `Runs`, `Readers` or `Imputations`, and `Long`
    describes a frame with a row for each copy.
data : frame, optional
    A pandas, polars or pyarrow frame, or a dict of columns. With it, every per-row argument may be a
    column name. docs/large-data.md says which calls also take a DuckDB relation or a Spark frame.
reference : str, optional
    The model that every other is compared with. By default all pairs are compared, later minus earlier.
margin : float, str or mapping, optional
    The largest loss that does not matter: a number in the metric's units, a percentage of the reference's
    estimate such as `"1%"`, or a mapping from metrics to either. With it, the verdict may also be
    `equivalent` or `non-inferior`.
p_adjust : str or None, default "holm"
    How p-values are adjusted over all the rows of one metric: `"holm"`, `"max-t"` (which also makes the
    intervals simultaneous), another of statsmodels' names such as `"fdr_bh"`, or None for no adjustment.
null : float, mapping or frame, optional
    The value that an estimate is tested against, in place of the metric's ideal or its chance level. A
    mapping gives values by model, by metric, or by both, as in `{"champion": {"gini": 0.45}}`. An earlier
    result of `estimate` gives its estimates. Each value is taken as exact.
metric : str, Metric, callable or list, optional
    A name such as `"brier"`, a text form such as `"partial_auc(max_fpr=0.1)"`, an object from
    `compare_auc.metrics`, a function of the labels and the scores, one of scikit-learn's names or scorers,
    or a list of these. By default it is the AUC, the C index for a survival or ordinal outcome, or mAP for
    boxes.
method : {"delong", "influence", "bootstrap", "hanley-mcneil", "permutation", "venkatraman", "mcnemar"}
    How the uncertainty is found. The default depends on the metric and never on the data; for the AUC it
    is `"delong"`. The last three methods only compare two models on the same rows.
interval : {"score", "wald", "logit", "newcombe", "bca", "percentile", "basic", "normal", "anytime"}, optional
    The kind of confidence interval, which also decides the test. The usual default, `"score"`, is wider
    than the textbook `"wald"` on thin samples. `"logit"` and `"newcombe"` are for one AUC, and the next
    four are for the bootstrap. `"anytime"` is the default interval, made valid however often it is checked.
confidence_level : float, default 0.95
    The level of the intervals. Tests are made at one minus this level.
alternative : {"two-sided", "greater", "less"}, default "two-sided"
    The alternative hypothesis. `"greater"` means a higher estimate or difference, even where lower is
    better. In a comparison by distance from an ideal, `"less"` means nearer.
look, n_looks : int, optional
    Which of so many equally spaced looks at a growing test set this is. The error rate then holds over all of
    them, by O'Brien and Fleming's bounds.
planned_n : int, optional
    With `interval="anytime"`, the number of rows near which the interval is tightest. Choose it in advance.
time : float, optional
    For a `Survival` outcome, the horizon. The positives are then the rows with the event by this time.
by : array-like, str or list, optional
    One key or several that divide the rows into segments, each of which is analysed as if it were alone.
    Rows with a missing key form a last segment.
cluster : array-like, str or list, optional
    One key or several that mark rows which are not independent, such as those of one patient or user.
    A missing key is an error.
fold : array-like, str or list, optional
    The cross-validation fold in which each row was predicted. The estimate is the mean over the folds.
    A missing fold is an error.
sample_weight : array-like or str, optional
    Sampling weights, which are finite and not negative. Their scale is irrelevant.
counts : array-like or str, optional
    How many identical rows each row stands for.
pos_label : scalar, optional
    The positive class. It is needed unless the labels are boolean, 0 and 1, or -1 and 1.
reverse : str, list or bool, optional
    The models whose lower scores mean positive, or True for all of them.
nan_policy : {"raise", "omit"}, default "raise"
    With `"omit"`, a row with a missing label or score is left out for all models, and is counted.
multi_class : {"ovr", "ovo"}, optional
    With more than two classes, whether each is set against the rest or against each other class. A model
    is then a pattern such as `"rf_{class}"`, a frame with a column named for each class, or an array
    together with `labels`. Accuracy, balanced accuracy, F-scores and MCC with no threshold do not need it,
    and also take a column of predicted labels.
average : {"macro", "weighted", "micro"} or None, optional
    How the classes are averaged. None gives a row for each class. The default is "macro", except that the
    F-score of two classes is that of the positive class.
labels : array-like, optional
    The class that each column of an array of scores belongs to. Where the models' own calls are judged, it
    may list classes that no row has.
n_resamples : int, optional
    The number of resamples or permutations, for whichever metrics need them. The default is 2,000, or more
    where a comparison could not otherwise be significant after adjustment.
stratify : bool, optional
    Whether the class sizes were fixed by design. By default they are taken as fixed unless the metric
    depends on the prevalence.
rng : int or numpy.random.Generator, optional
    The seed or generator for resampling. The same seed gives the same result for any `workers`.
workers : int, optional
    The number of threads, or -1 for all cores. By default large inputs use all usable cores.
"""
