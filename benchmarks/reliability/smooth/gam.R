# Reads a problem and goglm's smoothing parameters from each line of JSON. Writes mgcv's REML criterion at its own
# optimum and at goglm's. The argument, unless it is empty, is a folder that keeps the optima.
suppressMessages({library(mgcv); library(jsonlite)})
cache <- c(commandArgs(TRUE), "")[1]

family_of <- function(name, theta = NULL) switch(name, gaussian = gaussian(), logit = binomial(),
  probit = binomial("probit"), poisson = poisson(), gamma = Gamma("log"), negbin = nb(theta))

# What turns a multiplier of the integrated squared derivative into mgcv's sp, for each penalty of a smooth.
# mgcv scales each penalty, and before that each margin of a tensor product to a largest eigenvalue of one.
units_of <- function(smooth, data) {
  largest <- function(margin) {
    own <- do.call(s, list(as.name(margin$term), bs = "cr", k = margin$bs.dim))
    max(eigen(smoothCon(own, data, scale.penalty = FALSE)[[1]]$S[[1]], symmetric = TRUE)$values)
  }
  smooth$S.scale * if (is.null(smooth$margin)) 1 else vapply(smooth$margin, largest, 0)
}

optimum <- function(q, data) {
  path <- file.path(cache, paste0(q$seed, ".rds"))
  if (nzchar(cache) && file.exists(path)) return(readRDS(path))
  fit <- gam(as.formula(q$formula), family_of(q$family), data, method = "REML")
  found <- list(criterion = unname(fit$gcv.ubre), units = unlist(lapply(fit$smooth, units_of, data)))
  if (nzchar(cache)) saveRDS(found, path)
  found
}

for (line in readLines(file("stdin"))) {
  q <- fromJSON(line)
  data <- transform(as.data.frame(q$columns), g = factor(g))
  verdict <- list(EDF = 0)
  try(silent = TRUE, suppressWarnings({
    theirs <- optimum(q, data)
    verdict$Theirs <- theirs$criterion
    stopifnot(!is.null(q$lambda))
    fit <- gam(as.formula(q$formula), family_of(q$family, q$theta), data, method = "REML", sp = q$lambda * theirs$units,
               control = gam.control(epsilon = 1e-10))
    verdict$Ours <- unname(fit$gcv.ubre)
    verdict$EDF <- sum(fit$edf)
  }))
  cat(toJSON(verdict, auto_unbox = TRUE, digits = NA), "\n")
}
