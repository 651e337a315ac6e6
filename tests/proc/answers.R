# Writes inputs.csv (simulated here) and pROC's answers on it. Run in this folder: Rscript answers.R
library(pROC)
set.seed(1)
make <- function(case, m, n, digits) {
  y <- rep(1:0, c(m, n))
  common <- rnorm(m + n)
  score <- function(shift) round(shift * y + 0.7 * common + 0.7 * rnorm(m + n), digits)
  data.frame(case, y, a = score(0.9), b = score(1.3))
}
inputs <- rbind(make("small", 9, 14, 4), make("tied", 60, 90, 0), make("rare", 25, 400, 2))
write.csv(inputs, "inputs.csv", row.names = FALSE, quote = FALSE)

answers <- lapply(split(inputs, inputs$case), function(d) {
  a <- roc(d$y, d$a, levels = 0:1, direction = "<")
  b <- roc(d$y, d$b, levels = 0:1, direction = "<")
  paired <- roc.test(b, a, method = "delong", paired = TRUE)
  unpaired <- suppressWarnings(roc.test(b, a, method = "delong", paired = FALSE))
  curves <- roc.test(b, a, method = "venkatraman", boot.n = 20000)
  data.frame(
    case = d$case[1], auc = as.numeric(auc(a)), variance = var(a), covariance = cov(a, b),
    auc_low = ci.auc(a)[1], z = paired$statistic, p = paired$p.value,
    conf_low = paired$conf.int[1], conf_high = paired$conf.int[2], p_unpaired = unpaired$p.value,
    partial = as.numeric(auc(a, partial.auc = c(1, 0.8), partial.auc.correct = TRUE)),
    youden = max(coords(a, "best", ret = "youden")$youden) - 1,
    curve_distance = curves$statistic, p_curves = curves$p.value, version = packageVersion("pROC")
  )
})
write.csv(do.call(rbind, answers), "answers.csv", row.names = FALSE, quote = FALSE)
