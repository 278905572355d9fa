# Makes net.json: elastic net paths and their cross-validation, by glmnet.
source("common.R")
suppressMessages(library(glmnet))
glmnet.control(epsnr = 1e-15, mxitnr = 500, fdev = 0, devmax = 1)
plots <- read.csv("plots.csv", stringsAsFactors = TRUE)
terms <- "rain + slope * soil"
x <- model.matrix(as.formula(paste("~", terms)), plots)[, -1]

path <- function(name, response, family, link, alpha, y = plots[[response]], offset = NULL, weights = NULL, ...) {
  fam <- switch(family, multinomial = family, negbin = MASS::negative.binomial(3), family_of(family, link))
  net <- function(...) glmnet(x, y, fam, weights, offset, alpha, thresh = 1e-22, maxit = 1e8, ...)
  lambda <- net(nlambda = 6, lambda.min.ratio = 0.01, ...)$lambda
  fit <- net(lambda = lambda, ...)
  list(name = name, formula = paste(response, "~", terms, if (!is.null(offset)) "+ offset(log(area))"),
       family = family, link = link, alpha = alpha, lambda = lambda, explained = fit$dev.ratio,
       coef = t(as.matrix(coef(fit))))
}

# Its path over all classes, as differences from the first.
classes <- function(alpha) {
  x <- model.matrix(~ rain + slope + growth + seeds, plots)[, -1]
  fit <- glmnet(x, plots$soil, "multinomial", alpha = alpha, nlambda = 6, lambda.min.ratio = 0.01, thresh = 1e-22, maxit = 1e8)
  each <- lapply(coef(fit), as.matrix)
  list(name = paste("multinomial", alpha), formula = "soil ~ rain + slope + growth + seeds", family = "multinomial", link = "logit",
       alpha = alpha, lambda = fit$lambda, explained = fit$dev.ratio,
       coef = t(do.call(rbind, lapply(each[-1], function(b) b - each[[1]]))))
}

soil <- grepl("^soil", colnames(x))
save_json(list(
  path("lasso", "growth", "gaussian", "identity", 1),
  path("weights", "growth", "gaussian", "identity", 0.5, weights = plots$copies),
  path("logit", "grazed", "binomial", "logit", 1),
  path("ridge", "grazed", "binomial", "logit", 0),
  path("probit", "grazed", "binomial", "probit", 0.7),
  path("rate", "seeds", "poisson", "log", 0.5, offset = log(plots$area)),
  path("root", "seeds", "poisson", "sqrt", 1),
  path("gamma", "mass", "gamma", "log", 0.9),
  path("negbin", "seeds", "negbin", "log", 1),
  path("factors", "seeds", "poisson", "log", 0.8, penalty.factor = ifelse(colnames(x) == "rain", 0, ifelse(soil, 3, 1))),
  path("bounds", "growth", "gaussian", "identity", 1,
       lower.limits = ifelse(colnames(x) == "slope", -0.05, -Inf), upper.limits = ifelse(colnames(x) == "rain", 0.001, Inf)),
  classes(1), classes(0.5)
), "net.json")
