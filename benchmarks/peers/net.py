"""The Python peer of the net suite. Scaling the columns and choosing the penalties are not timed."""

from typing import Any

import numpy as np
from glum import GeneralizedLinearRegressor

from fit import in_each_layout
from task import Peer, Task


def glum(task: Task) -> Peer:
    x, y = task.x(), task.y()
    scales = x.std(axis=0)
    x = (x - x.mean(axis=0)) / scales
    largest = np.abs(x.T @ y).max() / task.rows
    penalties = np.geomspace(largest, 1e-4 * largest, 100).tolist()

    def fit(stored: Any, tol: float) -> Any:
        return GeneralizedLinearRegressor(
            family="binomial",
            l1_ratio=1,
            alpha=penalties,
            alpha_search=True,
            gradient_tol=tol,
            force_all_finite=False,
        ).fit(stored, y)

    return Peer(in_each_layout(fit, x), lambda model: (model.coef_path_ / scales).ravel())
