"""The Python peers of the fit suite. None is asked for standard errors that it can skip."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from sklearn import linear_model

from task import Floats, Peer, Task

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


def design(task: Task) -> Any:
    """Return the predictors without an intercept: dense if all are numeric, else sparse."""
    if not task.factors:
        return task.x()
    ones, rows = np.ones(task.rows), np.arange(task.rows, dtype=np.int32)
    dummies = [sparse.csc_matrix((ones, (rows, codes)))[:, 1:] for codes in task.codes()]
    return sparse.hstack([sparse.csc_matrix(task.x()), *dummies], format="csc")


def with_intercept(x: Any) -> Floats:
    dense = np.ones((x.shape[0], 1 + x.shape[1]), order="F")
    dense[:, 1:] = x.toarray() if sparse.issparse(x) else x
    return dense


def layouts(x: Any) -> dict[str, Any]:
    if sparse.issparse(x):
        return {"CSR": x.tocsr(), "CSC": x.tocsc()}
    return {"Fortran order": np.asfortranarray(x), "C order": np.ascontiguousarray(x)}


def in_each_layout(fit: Any, x: Any) -> dict[str, Any]:
    return {name: partial(fit, stored) for name, stored in layouts(x).items()}


def against_first_class(intercepts: Any, slopes: Floats) -> Floats:
    """Return the intercept and slopes or, with a row for each class, each one's less the first's."""
    rows = np.column_stack([intercepts, np.atleast_2d(slopes)])
    return rows[0] if len(rows) == 1 else (rows[1:] - rows[0]).ravel()


def coefficients(model: Any) -> Floats:
    return against_first_class(model.intercept_, model.coef_)


def statsmodels(task: Task) -> Peer:
    import statsmodels.api as sm

    x, y = with_intercept(design(task)), task.y()
    links = {name.lower(): link for name, link in vars(sm.families.links).items() if name[0].isupper()}
    family = getattr(sm.families, task.family.title())(links[task.link]())

    def fit(tol: float) -> Any:
        if task.family == "gaussian":
            return sm.OLS(y, x, hasconst=True).fit(method="qr")
        return sm.GLM(y, x, family, hasconst=True).fit(atol=0, rtol=tol)

    return Peer({"Fortran order": fit}, lambda result: result.params, try_fewer_threads=False)


def glum_fit(task: Task) -> Callable[[Floats, Any, float], Any]:
    from glum import GeneralizedLinearRegressor

    family = f"tweedie ({task.parameter})" if task.family == "tweedie" else task.family

    def fit(y: Floats, x: Any, tol: float) -> Any:
        return GeneralizedLinearRegressor(
            alpha=0, family=family, link=task.link, gradient_tol=tol, force_all_finite=False
        ).fit(x, y)

    return fit


def glum(task: Task) -> Peer:
    import tabmat

    fit = partial(glum_fit(task), task.y())
    if not task.factors:
        return Peer(in_each_layout(fit, task.x()), coefficients)
    blocks = [tabmat.DenseMatrix(task.x())] if task.numeric else []
    blocks += [tabmat.CategoricalMatrix(codes, drop_first=True) for codes in task.codes()]
    return Peer({"tabmat": partial(fit, tabmat.SplitMatrix(blocks))}, coefficients)


def sklearn_variants(task: Task, x: Any, solver: str) -> dict[str, Any]:
    y = task.y()
    logistic = partial(linear_model.LogisticRegression, C=np.inf)
    estimator = {
        "binomial": logistic,
        "multinomial": logistic,
        "poisson": partial(linear_model.PoissonRegressor, alpha=0),
        "gamma": partial(linear_model.GammaRegressor, alpha=0),
    }[task.family]

    def fit(x: Any, tol: float) -> Any:
        return estimator(solver=solver, tol=tol, max_iter=10_000).fit(x, y)

    return in_each_layout(fit, x)


def sklearn_cholesky(task: Task) -> Peer:
    if task.family != "gaussian":
        return Peer(sklearn_variants(task, design(task), "newton-cholesky"), coefficients)
    y = task.y()

    # A column of ones spares Ridge from copying and centring the matrix.
    def fit(x: Floats, _: float) -> Any:
        return linear_model.Ridge(alpha=0, solver="cholesky", fit_intercept=False, copy_X=False).fit(x, y)

    return Peer(in_each_layout(fit, with_intercept(design(task))), lambda model: model.coef_)


def sklearn_lbfgs(task: Task) -> Peer:
    """Fit standardised columns. Sparse ones are only scaled, which keeps them sparse."""
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler(with_mean=not task.factors)
    x = scaler.fit_transform(design(task))

    def unscaled(model: Any) -> Floats:
        slopes = model.coef_ / scaler.scale_
        shift = slopes @ scaler.mean_ if scaler.with_mean else 0
        return against_first_class(model.intercept_ - shift, slopes)

    return Peer(sklearn_variants(task, x, "lbfgs"), unscaled)
