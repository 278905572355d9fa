# Fits each problem on the standard input with pscl or betareg, and with glmmTMB. It writes the two log-likelihoods, or
# NA. Each is worked out again from the peer's coefficients with R's densities, since a peer's own can be rounding error.
# The argument, unless it is empty, is a folder that keeps the answers.
suppressWarnings(suppressMessages({library(pscl); library(betareg); library(glmmTMB)}))
cache <- c(commandArgs(TRUE), "")[1]

log_likelihood <- function(p, mean, zero, spread) {
  predictor <- function(side, coef) {
    x <- model.matrix(reformulate(side), p$data)
    drop(x %*% ifelse(is.na(coef), 0, coef))
  }
  eta <- predictor(p$mean, mean)
  s <- if (length(spread)) exp(predictor(p$dispersion, spread))
  density <- function(y) switch(p$family,
    poisson = dpois(y, exp(eta), log = TRUE), negbin = dnbinom(y, s, mu = exp(eta), log = TRUE),
    binomial = dbinom(y, p$data$trials, plogis(eta), log = TRUE), gamma = dgamma(y, s, s / exp(eta), log = TRUE),
    beta = dbeta(y, plogis(eta) * s, plogis(-eta) * s, log = TRUE), gaussian = dnorm(y, eta, s, log = TRUE))
  y <- p$data$y
  if (p$zeros == "none") return(sum(density(y)))
  zeta <- predictor(p$zero, zero)
  rest <- plogis(-zeta, log.p = TRUE) + density(y)
  if (p$zeros == "inflated") return(sum(ifelse(y == 0, log(plogis(zeta) + exp(rest)), rest)))
  if (p$family != "gamma") rest <- rest - log(-expm1(density(0 * y)))
  sum(ifelse(y == 0, plogis(zeta, log.p = TRUE), rest))
}

specialist <- function(p) {
  if (p$family == "beta") {
    m <- betareg(as.formula(paste("y ~", p$mean, "|", p$dispersion)), p$data, link.phi = "log")
    return(log_likelihood(p, m$coefficients$mean, NULL, m$coefficients$precision))
  }
  if (!p$family %in% c("poisson", "negbin") || p$dispersion != "1") return(NA)
  inflated <- p$zeros == "inflated"
  m <- (if (inflated) zeroinfl else hurdle)(as.formula(paste("y ~", p$mean, "|", p$zero)), p$data, dist = p$family)
  spread <- if (p$family == "negbin") log(m$theta)
  log_likelihood(p, m$coefficients$count, m$coefficients$zero * (if (inflated) 1 else -1), spread)
}

general <- function(p) {
  hurdle <- p$zeros == "hurdle"
  family <- switch(p$family,
    poisson = if (hurdle) truncated_poisson() else poisson(), negbin = if (hurdle) truncated_nbinom2() else nbinom2(),
    gamma = if (hurdle) ziGamma("log") else Gamma("log"), binomial = binomial(), beta = beta_family(), gaussian())
  response <- if (p$family == "binomial") "cbind(y, trials - y)" else "y"
  m <- glmmTMB(as.formula(paste(response, "~", p$mean)), p$data, family, se = FALSE,
               ziformula = reformulate(if (p$zeros == "none") "0" else p$zero), dispformula = reformulate(p$dispersion))
  coef <- split(m$fit$par, names(m$fit$par))
  log_likelihood(p, coef$beta, coef$betazi, c(coef$betadisp, coef$betad[is.null(coef$betadisp)]))
}

lines <- readLines("stdin")
for (k in seq_along(lines)) {
  path <- file.path(cache, paste0(k - 1, ".txt"))
  if (nzchar(cache) && file.exists(path)) {
    writeLines(readLines(path))
    next
  }
  fields <- strsplit(lines[k], ";")[[1]]
  columns <- strsplit(gsub("[][]", "", fields[6:10]), " ")
  p <- as.list(setNames(fields[1:5], c("family", "zeros", "mean", "zero", "dispersion")))
  p$data <- data.frame(setNames(lapply(columns[1:4], as.numeric), c("y", "trials", "x", "skewed")), level = columns[[5]])
  values <- sapply(c(specialist, general), function(peer) tryCatch(suppressWarnings(peer(p)), error = function(e) NA))
  text <- paste(format(values, digits = 15), collapse = " ")
  if (nzchar(cache)) writeLines(text, path)
  writeLines(text)
}
