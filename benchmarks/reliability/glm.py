"""Fits each problem on standard input with statsmodels' defaults. See main.go for the format."""

import sys
import warnings

import numpy as np
import statsmodels.api as sm
from statsmodels.tools.sm_exceptions import DomainWarning

links = sm.families.links
LINKS = {
    "identity": links.Identity(),
    "log": links.Log(),
    "logit": links.Logit(),
    "probit": links.Probit(),
    "cloglog": links.CLogLog(),
    "loglog": links.LogLog(),
    "cauchit": links.Cauchy(),
    "inverse": links.InversePower(),
    "inverse-squared": links.InverseSquared(),
    "sqrt": links.Sqrt(),
    "power(0.25)": links.Power(0.25),
}
FAMILIES = {
    "gaussian": sm.families.Gaussian,
    "binomial": sm.families.Binomial,
    "poisson": sm.families.Poisson,
    "gamma": sm.families.Gamma,
    "inverse-gaussian": sm.families.InverseGaussian,
}


def answer(words: list[str]) -> str:
    """Returns the status of one fit, and its coefficients."""
    d = np.array(words[3:], dtype=float).reshape(-1, int(words[2])).T
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", DomainWarning)  # it is about the link, whatever the data
        try:
            family = FAMILIES[words[0].removeprefix("quasi")](LINKS[words[1]], check_link=False)
            fit = sm.GLM(d[:, 0], d[:, 3:], family, offset=d[:, 2], var_weights=d[:, 1]).fit()
        except (ValueError, np.linalg.LinAlgError):
            return "error"
    status = "warned" if caught or not fit.converged else "quiet"
    return " ".join([status, *(repr(float(b)) for b in fit.params)])


for line in sys.stdin:
    print(answer(line.split()))
