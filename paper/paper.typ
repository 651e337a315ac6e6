#let results = json("build/results.json")
#let fact(name) = results.figures.at(name)
#let cell(name, row, column) = results.tables.at(name).at(row).at(column)
#let prose(key) = cite(key, form: "prose")
#let stored(name, caption, text-columns: (0,)) = {
  let rows = results.tables.at(name)
  figure(
    text(size: 8.5pt, table(
      columns: rows.first().len(), stroke: none, inset: (x: 5pt, y: 2.2pt),
      align: (column, _) => if column in text-columns { left } else { right },
      table.hline(), table.header(..rows.first().map(strong)), table.hline(stroke: 0.4pt),
      ..rows.slice(1).flatten(), table.hline(),
    )),
    caption: caption,
  )
}

#set document(title: "Comparing classifiers through the placements of the AUC")
#set page(paper: "a4", margin: 2.3cm, numbering: "1")
#set text(size: 10.5pt)
#set par(justify: true)
#set heading(numbering: "1.1")
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: set text(size: 9.5pt)
#show figure: set block(above: 1.4em, below: 1.4em)

#align(center)[
  #text(size: 16pt, weight: "bold")[Comparing classifiers through the placements of the AUC]

  The methods of `compare_auc`. The software and this text were written by AI models.
]

#pad(x: 1.2cm)[
  *Summary.* The AUC is a two-sample U-statistic, so its error is, to first order, a sum of one term for each row. Summing
  those terms in different ways gives paired tests for independent, weighted, clustered, cross-validated and multiclass
  data, and for censored outcomes and panels of readers, and rescaling them plans a study. We describe an implementation of this idea, and an interval that is DeLong's on
  ordinary samples and widens on thin ones. With 10 or more positives its one-sided error for a difference was at most
  #fact("difference_worst"), against a nominal 2.5% and DeLong's #fact("difference_wald"). The software reproduces
  #fact("reproduced") of #fact("published") published values. Of #cell("power", 1, 1) plans for 80% power,
  #cell("power", 1, 4) delivered it to within two points.
]

= One term for each row

Take $m$ positives with scores $X_i$ and $n$ negatives with scores $Y_j$. Let $psi(x, y)$ be 1 if $x > y$, $1\/2$ if they
are equal, and 0 otherwise. The AUC, and each row's term, are

$ A = 1/(m n) sum_(i, j) psi(X_i, Y_j), quad
  t_i = 1/m (1/n sum_j psi(X_i, Y_j) - A), quad t_j = 1/n (1/m sum_i psi(X_i, Y_j) - A). $

The inner mean is the row's _placement_: the share of its pairs that are ranked rightly. For models $r$ and $s$ scored on
the same rows, the variance of the difference @delong1988 is

$ V_(r s) = m/(m-1) sum_i (t_i^r - t_i^s)^2 + n/(n-1) sum_j (t_j^r - t_j^s)^2. $

We keep these variances of differences, and not the covariance matrix $S$. The usual
$S_(r r) + S_(s s) - 2 S_(r s)$ cancels when two models nearly agree, while this form gives exactly 0 for identical rankings
and the right value for one swapped pair in a million rows. Every design is a change to the terms or to their sum.

/ Weights: Placements are weighted, and a row's term is scaled by its share of its class's weight. A row that stands for
  $c$ copies has its squared term divided by $c$.
/ Clusters: Terms are summed within each cluster and class before squaring, and the two classes' sums are also multiplied
  together, as in #prose(<obuchowski1997>).
/ Folds: Terms are taken within each fold and averaged @ledell2015.
/ Classes: A row's terms are summed over the one-vs-rest or one-vs-one @hand2001 problems that it is part of. A
  prevalence-weighted average adds the row's effect on the weights.
/ Groups: Different rows give independent estimates. If clusters span groups, their sums give the correlation.
/ Other metrics: The term is the metric's derivative by the row's weight. We use closed forms for the partial AUC, average
  precision, and every ratio of two sums, which covers Brier score, log loss, rates at a threshold and the per-user AUC.
  The other metrics are bootstrapped.
/ Planning: The two sums in $V$ shrink as $1\/m$ and $1\/n$. Kept apart, they give the variance at any size and prevalence.
  Without a pilot we use the exact covariance of two rank AUCs under normal scores, over a range of spreads.

= One interval that is also the test

DeLong's $z$ fails when the rows on which two models disagree are rare, because a sample may hold none of them and then
looks certain. No function of the observed terms alone can mend that. We keep every value that either of two tests keeps, so
each limit is the farther of two limits and each p-value the larger of two p-values.

*A difference* $d$. Let $g = sum t^3 \/ V^(3\/2)$ be its skewness, and $n$ the size of the smaller class. With the upper sign
for the upper limit, the limits are $d plus.minus max(a_1, a_2)$, where

$ a_1 = sqrt(V) (h + sqrt(h^2 + z^2)), quad h = z^2/2 max(plus.minus g - 0.2, 0), quad quad
  a_2 = (1 minus.plus d) k/(1 + k), quad k = z^2/(2 n). $

The first is a score limit whose variance grows towards the long tail, once the skewness passes Cochran's bound @cochran1977 for the
normal approximation. The second is the difference that $z^2\/2$ unseen rows could make, which is to first order the limit of
empirical likelihood on a bounded range. When neither acts, the interval is Wald's and the test is DeLong's.

*One AUC.* The first limit is that of #prose(<wilson1927>), on the effective size $A(1 - A)\/V$, with Student's quantile. Its
variance grows at least as fast as the skewness asks. The second has $k = 2 z^2 \/ (3 n)$, which at 95% is Jeffreys' limit
after no events.

*Other metrics* state how far one unseen row could move them, and that step replaces $1\/n$. Rates count whole rows, so they
take $z^2$ unseen rows, as Wilson's interval and that of #prose(<tango1998>) do. KS and average precision also allow for their bias. A rate
at another rate's level jumps on tied scores, so its interval also holds the central share of its resamples.

*Designs.* A class whose clusters, or rows, have weights $W$ has $(sum W^2)^2 \/ sum W^4$ effective units, and its variance
is made unbiased under the working model of #prose(<bell2002>). A difference takes Student's $t$ on only the degrees of
freedom that the design loses, so that it changes smoothly as the design departs from equal rows. One estimate's step grows with the design
effect, and a difference's only where a cluster's rows share their label. Under weights, each row is counted under both labels to
anticipate the heavy rows that the sample lacks. With $k$ folds the variance is multiplied by $1 + k\/(k - 1)$, for the overlap of the training sets @nadeau2003.

= Other outcomes and designs

Each of these supplies its own terms, or its own sum of them, and inherits the interval.

/ Survival: The C index @harrell1982 is a share of comparable pairs, so its terms are placements. Its censoring-weighted form
  @uno2011, and the AUC @blanche2013 and the Brier score at a horizon, add each row's effect on the Kaplan-Meier curve of
  censoring.
/ Calibration: The intercept, the slope, the O:E ratio and the ICI @austin2019 have an ideal value, and the better model is
  the nearer one. A model is nearer if the difference of the two errors and their sum have opposite signs, so both are tested.
  Net benefit @vickers2006 is a mean over the rows.
/ Detectors: COCO's mean average precision @lin2014 has no stable term for a row, so whole images are jackknifed.
/ Copies: A mean over readers adds the variance between them @obuchowski1995 @hillis2007, and so does a mean over training
  runs. Imputations are pooled by the rules of #prose(<rubin1987>), and their curves' limits by the method of
  #prose(<zou2008>).
/ Looks: Planned looks use the bounds of #prose(<obrien1979>), and unplanned ones a confidence sequence @howard2021.
/ Many models: p-values are adjusted by the method of #prose(<holm1979>), and a leaderboard's intervals hold for all the
  models at once. Across data sets the tests are those that #prose(<demsar2006>) recommends.

= Algorithms

*Ranking.* Each score becomes an order-preserving 64-bit key. Its leading bits, the row number and the class are packed into one
word, so that a plain sort replaces an indirect one. Runs whose leading bits collide are sorted again by the remaining bits,
which keeps the result exact and the cost $O(n log n)$. One scan then gives every placement, counting pairs in integers.

*Resampling.* Rows are ranked once. A resample is a vector of small counts, and 64 of them are scanned side by side. Counts
are drawn as Poisson variables with a mean just under 1, to 16 bits, and topped up one draw at a time, which makes them
multinomial. Each block has its own seed, so the number of threads never changes a result. For a metric at a
cut-off, the rows far from it are drawn as a few totals.

*Beyond memory.* On DuckDB and Spark, a placement is the other class's weight in the score ranges below the row, plus a running
sum within its own range. Each block of ranges is scanned by the same code as rows in memory, and only sums return.

= Evidence

All numbers are read from the stored output of the scripts in `benchmarks/`, which `make results` runs again.

#stored("agreement", [Published values, reproduced to the digits printed or within a tolerance for a stated difference of
  method. Those of journals and of the SAS, Stata and PASS manuals were read in sources that quote them.])

#figure(image("build/coverage.svg", width: 92%), caption: [One-sided errors of 95% intervals on #fact("populations") finite
  populations, real and made up, with 10 to 200 positives. The line is the nominal 2.5%. Wald's errors run off the top.])

#stored("difference", [A difference in AUC. The method was chosen on half of the populations. Power is the median over the
  settings, at 2.8 standard errors from the truth.])

#stored("metrics", [Other metrics: the worst one-sided errors with 50 or more positives, at 1,000 draws a setting, and the
  median power at 200 positives as a share of Wald's.])

#stored("designs", [Study designs, in the same way. In refitted cross-validation, two equal learners were told apart at most
  #fact("refitted") of the time, against Wald's #fact("refitted_wald").])

#stored("survival", [Censored outcomes, in the same way, with about 30 or 150 events.])

#stored("calibration", [Measures of calibration: the least coverage of the 95% intervals over 18 settings.])

#stored("copies", [False alarms at the 5% level for two equally good models that come in copies.])

#figure(image("build/power.svg", width: 92%), caption: [Power achieved by plans that promised 80%, with 50 or more rows in the
  smaller class. The band is two points either way. The formulas of Hanley and McNeil @hanley1982 @hanley1983 and of #prose(<obuchowski1997size>)
  are shown on the same settings.])

#stored("core", [Speed of the public calls, on #fact("machine"). The ratio is the peer's time over ours, in one run. For `auc`,
  the peer is the fastest of four. pROC is that of #prose(<robin2011>).], text-columns: (0, 3))

#stored("bootstrap", [A paired bootstrap of 2,000 resamples.], text-columns: (0, 3))

= What is new, and what falls short

From the literature are the variances and tests cited above; the BCa interval @efron1987; the standardised partial area
@mcclish1989; and the tests of #prose(<venkatraman1996>) and of #prose(<brunner1997>). Formulas were checked against published numbers and by simulation, and
not against the papers' text. The references were checked against other works' citations of them. This project's own are the default intervals, the small-sample allowances for designs and plans,
and the way the algorithms are put together. None has been peer reviewed, or has a proof.

- The allowance for unseen rows costs power: nearly identical models need about $2\/delta$ positives to show a gain of $delta$.
  With few, unequal clusters the intervals are often wider than they need to be.
- No interval can allow for a kind of cluster that the sample lacks. The tables show where the error passes 6%.
- DeLong's test is far too cautious for nested models fitted on the rows that test them @demler2012.
- A test set does not measure the variance of training, and folds only bound it by a rule of thumb.
- A plan from a pilot is only as good as the pilot, and a plan without one assumes normal scores.
- Speeds come from one machine, and depend on its vector instructions.

#set text(size: 8.5pt)
#bibliography("references.bib", title: [References], style: "harvard-cite-them-right")
