# Shared by the scripts that make the expected values. Run them from this folder.
suppressMessages(library(jsonlite))
options(warn = -1)

loglog <- structure(list(
  linkfun = function(mu) -log(-log(mu)), linkinv = function(eta) exp(-exp(-eta)),
  mu.eta = function(eta) exp(-eta - exp(-eta)), valideta = function(eta) TRUE, name = "loglog"), class = "link-glm")

family_of <- function(family, link) {
  link <- switch(link, loglog = loglog, "power(0.25)" = power(0.25), "inverse-squared" = make.link("1/mu^2"), make.link(link))
  get(switch(family, gamma = "Gamma", "inverse-gaussian" = "inverse.gaussian", family))(link)
}

# glm() takes its weights from the step before the last, so it is run again from its own answer.
converged_glm <- function(formula, family, data, weights = NULL) {
  args <- list(as.formula(formula), family, data, weights = weights, control = list(epsilon = 1e-15, maxit = 200))
  fit <- do.call(glm, args)
  for (i in 1:20) fit <- do.call(glm, c(args, list(start = coef(fit))))
  fit
}

save_json <- function(value, path) writeLines(toJSON(value, digits = I(13), auto_unbox = TRUE, na = "null"), path)
