"""Functions of float arrays, each with a point, for PyTorch and JAX to differentiate, batch and compile."""

import numpy as np
from families import parameters, regression

from ogive import dist, special, stats

RANDOM = np.random.default_rng(1)
X, COUNTS = RANDOM.normal(size=(3, 4)), np.array([[0, 3, 1], [7, 2, 4]])
WEIGHTS, POSITIVE = np.array([0.5, 1, 2]), np.array([0.7, 1.6, 3.2])
# A small step in one element would take these arguments out of their domains.
ON_A_SURFACE = {
    dist.Dirichlet: ["y"],
    dist.LkjCorrCholesky: ["y"],
    dist.Multinomial: ["theta"],
    dist.MultiNormalCholesky: ["L"],
}


def likelihood(family, method, is_regression=False, **options):
    """A method of the family, as a function of its real parameters, and of its outcome and weights if it can be."""
    make, values = (family.glm, regression(family)) if is_regression else (family, parameters(family))
    if is_regression:
        values["offset"] = np.full(np.shape(values["x"] @ values["beta"]), 0.1)
    y = make(**values).distribution().sample(seed=0) if is_regression else make(**values).sample(3, seed=0)
    values = {"y": y} | values
    if method == "log_likelihood":
        values["weights"] = RANDOM.uniform(
            0.5, 2, np.shape(make(**{k: v for k, v in values.items() if k != "y"}).log_prob(y))
        )
    fixed = ON_A_SURFACE.get(family, ())
    names = [name for name, value in values.items() if np.asarray(value).dtype.kind == "f" and name not in fixed]

    def function(*args):
        given = values | dict(zip(names, args, strict=True))
        y, weights = given.pop("y"), {"weights": given.pop("weights")} if "weights" in given else {}
        return getattr(make(**given), method)(y, **weights, **options)

    return function, [values[name] for name in names]


def many_responses(x, alpha, beta, phi):
    return dist.NegBinomial2Log.glm(x, alpha, beta, phi).log_likelihood(COUNTS.T, 0)


SECOND_ORDER = {
    "betainc": (special.betainc, [POSITIVE, np.array([[2.5], [1.5]]), np.array(0.4)]),
    "log_prob": likelihood(dist.Gamma, "log_prob"),
    "total": likelihood(dist.NegBinomial2Log, "log_likelihood", keepdims=True),
    "sums": likelihood(dist.Gamma, "log_likelihood", axis=0),
    "cdf": likelihood(dist.Normal, "cdf"),
    "rows": likelihood(dist.MultiNormalCholesky, "log_likelihood"),
    "regression": likelihood(dist.NegBinomial2Log, "log_likelihood", True),
}
# These have no second derivatives by forward mode twice.
TERMS_OF_ROWS = {
    "terms of rows": likelihood(dist.OrderedLogistic, "log_prob"),
    "many responses": (many_responses, [X, np.array([0.1, 0.2]), X.T[:, :2] / 3, np.array([2.0, 3.0])]),
}
REVERSE_ONLY = {
    "draws": (lambda a, b: dist.Normal(a, b).rsample(2, seed=1), [X[0, :3], np.array(1.5)]),
    "quantiles": (lambda x: stats.quantile(x, [0.2, 0.7], -1), [X]),
    "weighted variance": (lambda x, weights: stats.var(x, 0, weights=weights), [X, WEIGHTS]),
    "logsumexp": (stats.logsumexp, [X]),
    "topk": (lambda x: stats.topk(x, 2)[0], [X]),
}
ALL = SECOND_ORDER | TERMS_OF_ROWS | REVERSE_ONLY
