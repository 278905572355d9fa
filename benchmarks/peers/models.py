"""The Python peers of the models suite are those of the fit suite."""

from fit import glum, sklearn_cholesky, sklearn_lbfgs

__all__ = ["glum", "sklearn_cholesky", "sklearn_lbfgs"]
