# One timed clustering for clusters.py. usage: runners.R adist|traminer PATHWAYS LINKAGE
given <- commandArgs(trailingOnly = TRUE)
cases <- strsplit(readLines(given[2], warn = FALSE), "\t")

# As the paper does it: every case, one character a step.
adist_tree <- function() {
  steps <- unique(unlist(cases))
  texts <- vapply(cases, function(case) intToUtf8(32 + match(case, steps)), "")
  hclust(as.dist(adist(texts)), given[3])
}

# Optimal matching with unit costs is the Levenshtein distance.
traminer_tree <- function() {
  longest <- max(lengths(cases))
  data <- TraMineR::seqdef(t(vapply(cases, `[`, character(longest), seq_len(longest))))
  costs <- TraMineR::seqsubm(data, "CONSTANT", cval = 1)
  fastcluster::hclust(TraMineR::seqdist(data, "OM", indel = 1, sm = costs, full.matrix = FALSE), given[3])
}

if (given[1] == "traminer" && !all(sapply(c("TraMineR", "fastcluster"), requireNamespace, quietly = TRUE))) {
  quit(status = 3)
}
run <- if (given[1] == "adist") adist_tree else traminer_tree
cat(system.time(suppressMessages(run()))[["elapsed"]], "\n")
