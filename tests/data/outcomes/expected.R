# The values that tests/test_outcomes_r.py expects. From this folder: Rscript expected.R
# cases.csv is synthetic, with tied times, a competing event, missing values and patients with several cases.
suppressMessages({library(survival); library(epiR); library(sandwich); library(marginaleffects)})
d <- read.csv("cases.csv")
d$event <- d$status == "outcome"
d$sex <- relevel(factor(d$sex), names(which.max(table(d$sex[!is.na(d$age)]))))
d$site <- relevel(factor(d$site), "south")
known <- d[d$status != "open", ]
groups <- sort(unique(d$group))
each <- function(over, f) do.call(rbind, lapply(over, f))
wald <- function(estimate, variance) estimate + c(0, -1, 1) * qnorm(0.975) * sqrt(variance)
out <- list(versions = sapply(c("base", "survival", "epiR", "sandwich", "marginaleffects"),
                              function(p) paste(p, packageVersion(p))))

# Crude risks: rr, low, high, rd, rd_low, rd_high
two_by_two <- function(a, n, c, m) epi.2by2(c(a, n - a, c, m - c), method = "cohort.count", units = 1)$massoc.detail
out$risk <- each(groups, function(g) {
  inside <- known$group == g
  m <- two_by_two(sum(known$event[inside]), sum(inside), sum(known$event[!inside]), sum(!inside))
  unname(c(unlist(m$RR.strata.wald), unlist(m$ARisk.strata.wald)))
})
out$risk_clustered <- each(groups, function(g) {
  known$inside <- known$group == g
  interval <- function(fit) wald(coef(fit)[[2]], vcovCL(fit, known$patient, "HC0", cadjust = FALSE)[2, 2])
  c(exp(interval(glm(event ~ inside, poisson, known, epsilon = 1e-14))), interval(lm(event ~ inside, known)))
})
# a, n, c, m, then the score interval of the ratio, Fisher's p and Newcombe's interval of the difference
out$zero_cell <- each(list(c(0, 12, 45, 900), c(5, 5, 45, 900), c(6, 40, 0, 300), c(3, 9, 20, 20)), function(x) {
  score <- suppressWarnings(two_by_two(x[1], x[2], x[3], x[4])$RR.strata.score)
  p <- x[c(1, 3)] / x[c(2, 4)]
  wilson <- suppressWarnings(sapply(c(1, 3), function(i) prop.test(x[i], x[i + 1], correct = FALSE)$conf.int))
  newcombe <- p[1] - p[2] + c(-1, 1) * sqrt((p[1] - wilson[, 1])^2 + (p[2] - rev(wilson[, 2]))^2)
  c(x, score$lower, score$upper, fisher.test(rbind(c(x[1], x[2] - x[1]), c(x[3], x[4] - x[3])))$p.value, newcombe)
})

# Adjusted risks, in the same columns. The standardised risks are stacked on the logistic scores,
# and the sandwich of those estimating equations takes its derivatives numerically.
complete <- known[!is.na(known$age), ]
adjusted <- function(g, cluster) {
  complete$inside <- as.numeric(complete$group == g)
  fit <- glm(event ~ inside + scale(age) + sex + site, binomial, complete, epsilon = 1e-14)
  x <- model.matrix(fit); k <- ncol(x)
  risks <- function(beta) sapply(0:1, function(side) { x[, "inside"] <- side; plogis(x %*% beta) })
  equations <- function(p) cbind(x * c(complete$event - plogis(x %*% p[1:k])), sweep(risks(p[1:k]), 2, p[k + 1:2]))
  p <- c(coef(fit), colMeans(risks(coef(fit))))
  slope <- apply(diag(1e-5, k + 2), 2, function(h) colSums(equations(p + h) - equations(p - h)) / 2e-5)
  v <- crossprod(rowsum(equations(p), cluster) %*% t(solve(slope)))[k + 1:2, k + 1:2]
  r <- unname(p[k + 1:2]); log_ratio <- c(-1, 1) / r
  c(exp(wald(log(r[2] / r[1]), c(log_ratio %*% v %*% log_ratio))), wald(r[2] - r[1], v[1, 1] + v[2, 2] - 2 * v[1, 2]))
}
out$adjusted <- each(groups, function(g) adjusted(g, seq_len(nrow(complete))))
out$adjusted_clustered <- each(groups, function(g) adjusted(g, complete$patient))
# The same by marginaleffects, which holds the covariates fixed: rr, low, high
out$marginaleffects <- each(groups, function(g) {
  complete$inside <- as.numeric(complete$group == g)
  complete$group <- NULL
  fit <- glm(event ~ inside + age + sex + site, binomial, complete, epsilon = 1e-14)
  m <- avg_comparisons(fit, newdata = complete, variables = "inside", comparison = "lnratioavg", vcov = "HC0")
  exp(c(m$estimate, m$conf.low, m$conf.high))
})

# Curves of group b at each event: days, at risk, estimate, low, high
b <- d[d$group == "b", ]
km <- survfit(Surv(days, event) ~ 1, b, conf.type = "log-log")
out$kaplan_meier <- with(km, cbind(time, n.risk, surv, lower, upper)[n.event > 0, ])
aj <- survfit(Surv(days, factor(status, c("open", "outcome", "competing"))) ~ 1, b, conf.type = "log-log")
out$aalen_johansen <- with(aj, cbind(time, n.risk[, 1], pstate[, 2], lower[, 2], upper[, 2])[n.event[, 2] > 0, ])
out$medians <- unname(summary(survfit(Surv(days, event) ~ group, d))$table[, "median"])
out$log_rank <- with(survdiff(Surv(days, event) ~ group, d), c(chisq, 3, pvalue))

# Cox: hr, low, high, p by coefficient; cox.zph: chi-squared, df, p by term, then for all
hazards <- function(fit) with(summary(fit), unname(cbind(conf.int[, -2], coefficients[, "Pr(>|z|)"])))
crude <- coxph(Surv(days, event) ~ group, d, eps = 1e-11)
full <- coxph(Surv(days, event) ~ group + age + sex + site, d, eps = 1e-11)
robust <- coxph(Surv(days, event) ~ group, d, cluster = patient, eps = 1e-11)
out$cox <- hazards(crude)
out$cox_adjusted <- hazards(full)
out$cox_clustered <- hazards(update(full, cluster = patient))
out$wald_clustered <- c(robust$wald.test)
out$zph <- unname(cox.zph(full)$table)
none <- transform(d, event = event & group != "d" & site != "west")
out$cox_no_events <- hazards(suppressWarnings(coxph(Surv(days, event) ~ group + site, none, eps = 1e-11, iter.max = 50)))

# Ranks
m <- d[!is.na(d$marker), ]
pairs <- combn(groups, 2, simplify = FALSE)
out$kruskal <- with(kruskal.test(marker ~ group, m), unname(c(statistic, parameter, p.value)))
wilcoxon <- function(m) {
  w <- each(pairs, function(p) with(wilcox.test(marker ~ group, m[m$group %in% p, ]), unname(c(statistic, p.value))))
  cbind(w, p.adjust(w[, 2], "holm"))
}
out$wilcoxon <- wilcoxon(m)
out$wilcoxon_exact <- wilcoxon(transform(m, marker = marker + seq_along(marker) / 1000)[1:70, ])
# Dunn (1964), with the correction for ties: z, p, Holm's p
n <- nrow(m); ties <- table(m$marker); mean_rank <- tapply(rank(m$marker), m$group, mean); size <- table(m$group)
z <- sapply(pairs, function(p) -diff(mean_rank[p]) / sqrt((n * (n + 1) / 12 - sum(ties^3 - ties) / (12 * (n - 1))) * sum(1 / size[p])))
out$dunn <- unname(cbind(z, 2 * pnorm(-abs(z)), p.adjust(2 * pnorm(-abs(z)), "holm")))

# Descriptives: missing, mean, sd, median, q1, q3, smd of age; share and smd of site "west"
out$age <- each(groups, function(g) {
  x <- na.omit(d$age[d$group == g]); y <- na.omit(d$age[d$group != g])
  unname(c(sum(d$group == g) - length(x), mean(x), sd(x), quantile(x, c(.5, .25, .75)), (mean(x) - mean(y)) / sqrt((var(x) + var(y)) / 2)))
})
out$west <- each(groups, function(g) {
  p <- tapply(d$site == "west", d$group != g, mean)
  unname(c(p[1], -diff(p) / sqrt(mean(p * (1 - p)))))
})
jsonlite::write_json(out, "expected.json", digits = 12, pretty = TRUE, na = "null")
