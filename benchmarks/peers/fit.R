# The R peers of the fit suite. Each gets its matrix ready, and skips what it can of its own extras.

base_glm <- function(task) {
  frame <- read_frame(task)
  x <- design(frame)
  family <- task_family(task)
  if (task$family == "gaussian") {
    return(peer(.lm.fit = function(tol) .lm.fit(x, frame$y)))
  }
  peer(glm.fit = function(tol) glm.fit(x, frame$y, family = family, control = list(epsilon = tol, maxit = 100)))
}

fastglm <- function(task) {
  fit <- fastglm::fastglmPure
  frame <- read_frame(task)
  family <- task_family(task)
  if (task$factors > 0) {
    x <- Matrix::sparse.model.matrix(y ~ ., frame, row.names = FALSE)
    fit <- fastglm::fastglm
  } else {
    x <- design(frame)
  }
  by_method <- function(method) function(tol) fit(x, frame$y, family, method = method, tol = tol)
  peer(LLT = by_method(2), LDLT = by_method(3))
}

fixest_fit <- function(task, family, threads, tol, ...) {
  if (task$family == "gaussian") {
    return(fixest::feols.fit(..., nthreads = threads, only.coef = task$factors == 0))
  }
  fixest::feglm.fit(..., family = family, nthreads = threads, only.coef = task$factors == 0, glm.tol = tol,
                    glm.iter = 100, fixef.tol = min(max(tol, 1e-11), 1e-2),
                    fixef.rm = "infinite_coef", notes = FALSE, warn = FALSE)
}

# treatment_coef turns fixed effects into an intercept and differences from each first level.
treatment_coef <- function(model, factors) {
  effects <- fixest::fixef(model, notes = FALSE, fixef.tol = 1e-10)
  effects <- Map(function(name, column) effects[[name]][levels(column)], names(factors), factors)
  c(sum(sapply(effects, `[`, 1)), coef(model), unlist(lapply(effects, function(e) e[-1] - e[1])))
}

fixest <- function(task) {
  loadNamespace("fixest")
  frame <- read_frame(task)
  family <- task_family(task)
  factors <- Filter(is.factor, frame)
  if (task$factors == 0) {
    x <- design(frame)
    fit <- function(...) fixest_fit(task, family, y = frame$y, X = x, ...)
    answer <- identity
  } else {
    x <- if (task$numeric > 0) as.matrix(Filter(is.numeric, frame[-1]))
    fit <- function(...) fixest_fit(task, family, y = frame$y, X = x, fixef_df = factors, ...)
    answer <- function(model) treatment_coef(model, factors)
  }
  on_threads <- function(threads) function(tol) fit(threads = threads, tol = tol)
  peer(`all threads` = on_threads(cores), `one thread` = on_threads(1), answer = answer)
}

# from_csv reads the file inside the timed call. The intercept takes the response's column.
from_csv <- function(task, fit, answer) {
  peer(function(tol) {
    columns <- data.table::fread(file.path(task$dir, "data.csv"), nThread = cores, data.table = FALSE)
    y <- as.double(columns$y)
    columns$y <- 1
    fit(do.call(cbind, columns), y, task_family(task), tol)
  }, answer = answer, collect = FALSE)
}

csv_fastglm <- function(task) {
  from_csv(task, function(x, y, family, tol) fastglm::fastglmPure(x, y, family, method = 2, tol = tol), coef)
}

csv_fixest <- function(task) {
  from_csv(task, function(x, y, family, tol) fixest_fit(task, family, cores, tol, y = y, X = x), identity)
}
