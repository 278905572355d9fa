# Writes plots.csv, a made-up survey, and fits.json, which has R's fits to it.
source("common.R")
set.seed(11)
n <- 90
d <- data.frame(rain = round(rnorm(n, 800, 120)), slope = round(runif(n, 0, 3), 2), soil = sample(c("clay", "loam", "sand"), n, TRUE),
                area = round(runif(n, 0.5, 4), 1), copies = sample(1:3, n, TRUE), site = sample(1:12, n, TRUE), seeds = sample(4:20, n, TRUE))
signal <- with(d, (rain - 800) / 400 - 0.15 * slope + 0.3 * (soil == "loam"))
d$growth <- round(6 + 2 * signal + rnorm(n), 2)
d$mass <- round(rgamma(n, 15, 15 / (3 + exp(signal))), 3)
d$plants <- rpois(n, 3 + 3 * exp(signal))
d$sprouted <- rbinom(n, d$seeds, exp(-1.1 + 0.4 * signal))
d$grazed <- rbinom(n, 1, plogis(2 * signal))
write.csv(d, "plots.csv", row.names = FALSE, quote = FALSE)

case <- function(response, family, link, weights = "", rest = "rain + slope + soil") {
  formula <- paste(response, "~", rest)
  fit <- converged_glm(formula, family_of(family, link), d, if (weights != "") d[[weights]])
  s <- summary(fit)
  p <- predict(fit, d[1:3, ], type = "response", se.fit = TRUE)
  list(formula = formula, family = family, link = link, weights = weights, names = names(coef(fit)),
       coef = unname(coef(fit)), stdErr = unname(s$coefficients[, 2]), p = unname(s$coefficients[, 4]), cov = unname(vcov(fit)[2, ]),
       statistics = c(deviance(fit), fit$null.deviance, s$dispersion, fit$df.residual, fit$df.null, logLik(fit), AIC(fit), BIC(fit)),
       predicted = unname(c(p$fit, p$se.fit)),
       residuals = sapply(c("deviance", "pearson", "working", "response"), function(type) unname(resid(fit, type)[1:3]), simplify = FALSE))
}
shares <- "cbind(sprouted, seeds - sprouted)"
over <- function(response, family, ...) lapply(c(...), function(link) case(response, family, link))
save_json(c(
  over("growth", "gaussian", "identity", "log", "inverse", "sqrt"),
  over("grazed", "binomial", "logit", "probit", "cloglog", "loglog", "cauchit"),
  over(shares, "binomial", "logit", "probit", "cloglog", "loglog", "cauchit", "log", "identity"),
  over(shares, "quasibinomial", "logit", "probit"),
  over("plants", "poisson", "log", "identity", "sqrt", "power(0.25)"),
  over("plants", "quasipoisson", "log", "sqrt"),
  over("mass", "gamma", "inverse", "log", "identity", "power(0.25)"),
  over("mass", "inverse-gaussian", "inverse-squared", "inverse", "log", "identity"),
  list(case("growth", "gaussian", "identity", "area"), case("plants", "poisson", "log", "area"), case(shares, "binomial", "logit", "copies"),
       case("I(sprouted / seeds)", "binomial", "probit", "seeds"), case("plants", "poisson", "log", rest = "slope * soil + offset(log(area))"),
       case("plants", "poisson", "log", rest = "0 + soil + rain:soil"), case("growth", "gaussian", "identity", rest = "factor(site) * slope"))
), "fits.json")
