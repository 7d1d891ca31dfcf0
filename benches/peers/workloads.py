"""What is timed: each op with inputs of everyday sizes and ranges."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

Arrays = dict[str, Any]
N = 2_000_000


@dataclass
class Workload:
    op: str
    size: str
    draw: Callable[[], Arrays]
    axis: int | None = None

    @property
    def is_likelihood(self) -> bool:
        """Whether the job is the total with the gradients in the parameters."""
        return self.op.endswith(("_lpdf", "_lpmf"))

    @property
    def family(self) -> str | None:
        """The family, if the job is a draw for each element of the parameters."""
        return self.op.removesuffix("_rng") if self.op.endswith("_rng") else None


def parameters(arrays: Arrays) -> list[str]:
    return [name for name in arrays if name not in ("y", "n", "x")]


def workloads(dtype: type) -> Iterator[Workload]:
    rng = np.random.default_rng(2024)

    def flat(low: float, high: float, shape: Any = N) -> Any:
        return rng.uniform(low, high, shape).astype(dtype)

    def wide(low: float, high: float, shape: Any = N) -> Any:
        return np.exp(flat(np.log(low), np.log(high), shape))

    def normal(*shape: int) -> Any:
        return rng.normal(size=shape).astype(dtype)

    def observed(family: str, arrays: Arrays, eta: Any = None) -> Arrays:
        """The arrays, after an outcome drawn from the family."""
        eta = arrays.get("eta", eta)
        p = arrays | {"eta": eta}
        y = {
            "normal": lambda: rng.normal(p["mu"], p["sigma"]),
            "student_t": lambda: p["mu"] + p["sigma"] * rng.standard_t(p["nu"]),
            "gamma": lambda: rng.gamma(p["alpha"], 1 / p["beta"]) + 1e-6,
            "beta": lambda: np.clip(rng.beta(p["alpha"], p["beta"]), 1e-4, 1 - 1e-4),
            "poisson": lambda: rng.poisson(p["lambda"]),
            "binomial": lambda: rng.binomial(p["n"], p["theta"]),
            "neg_binomial_2_log": lambda: rng.negative_binomial(p["phi"], p["phi"] / (p["phi"] + np.exp(p["eta"]))),
            "poisson_log": lambda: rng.poisson(np.exp(eta)),
            "bernoulli_logit": lambda: rng.binomial(1, 1 / (1 + np.exp(-eta))),
            "binomial_logit": lambda: rng.binomial(p["n"], 1 / (1 + np.exp(-eta))),
            "normal_id": lambda: rng.normal(eta, p["sigma"]),
            "categorical_logit": lambda: (eta + rng.gumbel(size=eta.shape)).argmax(1),
            "ordered_logistic": lambda: np.searchsorted(p["c"], eta + rng.logistic(size=len(eta))),
        }[family]()  # type: ignore[no-untyped-call]
        return {"y": y.astype(dtype if y.dtype.kind == "f" else np.int32)} | arrays

    def density(op: str, draw: Callable[[], Arrays], size: str = "2M") -> Workload:
        return Workload(op, size, lambda: observed(op[:-5], draw()))

    def glm(op: str, rows: int, columns: int, size: str, classes: tuple[int, ...] = (), **others: Any) -> Workload:
        def draw() -> Arrays:
            x, beta = normal(rows, columns), normal(columns, *classes) / dtype(2 * np.sqrt(columns))
            trials = {"n": rng.integers(1, 60, rows, np.int32)} if op.startswith("binomial") else {}
            alpha: Arrays = {} if "c" in others else {"alpha": np.ones(classes, dtype)}
            arrays: Arrays = (
                trials | {"x": x} | alpha | {"beta": beta} | {k: np.array(v, dtype) for k, v in others.items()}
            )
            return observed(op[:-9], arrays, x @ beta + len(alpha))

        return Workload(op, size, draw)

    def ordered(rows: int, cuts: int, size: str) -> Workload:
        c: Any = np.linspace(-4, 4, cuts, dtype=dtype)
        return density("ordered_logistic_lpmf", lambda: {"eta": normal(rows), "c": c}, size)

    def multi_normal(rows: int, length: int, size: str) -> Workload:
        def draw() -> Arrays:
            factor = np.diag(wide(0.5, 2, length)) + np.tril(normal(length, length), -1) / dtype(length)
            mu = normal(length)
            return {"y": mu + normal(rows, length) @ factor.T, "mu": mu, "L": factor}

        return Workload("multi_normal_cholesky_lpdf", size, draw)

    yield Workload("lgamma", "2M", lambda: {"x": wide(0.02, 500)})
    yield Workload("digamma", "2M", lambda: {"x": wide(0.02, 500)})
    yield Workload("polygamma", "2M, n = 3", lambda: {"n": np.array(3, np.int32), "x": wide(0.02, 500)})
    yield Workload("log_ndtr", "2M", lambda: {"x": 4 * normal(N)})
    shape = N // 4
    yield Workload(
        "betainc", "500k", lambda: {"a": wide(0.5, 40, shape), "b": wide(0.5, 40, shape), "x": flat(0, 1, shape)}
    )
    yield Workload("gammainc", "500k", lambda: {"a": wide(0.5, 40, shape), "x": wide(0.2, 50, shape)})

    yield density("normal_lpdf", lambda: {"mu": normal(N), "sigma": wide(0.2, 5)})
    yield density("student_t_lpdf", lambda: {"nu": wide(2, 40), "mu": normal(N), "sigma": wide(0.2, 5)})
    yield density("gamma_lpdf", lambda: {"alpha": wide(0.5, 40), "beta": wide(0.2, 5)})
    yield density("beta_lpdf", lambda: {"alpha": wide(0.5, 40), "beta": wide(0.5, 40)})
    yield density("poisson_lpmf", lambda: {"lambda": wide(0.2, 100)})
    yield density("binomial_lpmf", lambda: {"n": rng.integers(1, 200, N, np.int32), "theta": flat(0.02, 0.98)})
    yield density("neg_binomial_2_log_lpmf", lambda: {"eta": flat(-2, 4), "phi": wide(0.2, 50)})
    yield density(
        "neg_binomial_2_log_lpmf",
        lambda: {"eta": flat(-4, 2, (2000, 1000)), "phi": wide(0.2, 50, (1, 1000))},
        "2k x 1k",
    )

    for rows, columns, size in (1000, 10, "1k x 10"), (1_000_000, 10, "1M x 10"), (200_000, 200, "200k x 200"):
        yield glm("neg_binomial_2_log_glm_lpmf", rows, columns, size, phi=3)
    for op in "poisson_log_glm_lpmf", "bernoulli_logit_glm_lpmf", "binomial_logit_glm_lpmf":
        yield glm(op, 1_000_000, 10, "1M x 10")
    yield glm("poisson_log_glm_lpmf", 2000, 20, "2k x 20, 1k responses", (1000,))
    yield glm("categorical_logit_glm_lpmf", 1_000_000, 10, "1M x 10, 5 classes", (5,))
    yield glm("categorical_logit_glm_lpmf", 50_000, 20, "50k x 20, 40 classes", (40,))
    yield glm("categorical_logit_glm_lpmf", 4000, 128, "4k x 128, 1k classes", (1000,))
    yield glm("normal_id_glm_lpdf", 2000, 3000, "2k x 3k", sigma=1.5)
    yield glm("normal_id_glm_lpdf", 1_000_000, 10, "1M x 10", sigma=1.5)
    yield glm("ordered_logistic_glm_lpmf", 1_000_000, 10, "1M x 10", c=[-1.5, -0.5, 0.5, 1.5])
    yield ordered(200_000, 40, "200k, 40 cut points")
    yield ordered(50_000, 1000, "50k, 1k cut points")
    yield multi_normal(200_000, 12, "200k x 12")
    yield multi_normal(5000, 200, "5k x 200")

    yield Workload("normal_rng", "2M", lambda: {"mu": normal(N), "sigma": wide(0.2, 5)})
    yield Workload("gamma_rng", "2M", lambda: {"alpha": wide(0.5, 40), "beta": wide(0.2, 5)})
    yield Workload("beta_rng", "2M", lambda: {"alpha": wide(0.5, 40), "beta": wide(0.5, 40)})
    yield Workload("poisson_rng", "2M", lambda: {"lambda": wide(0.2, 100)})
    yield Workload("binomial_rng", "2M", lambda: {"n": rng.integers(1, 200, N, np.int32), "theta": flat(0.02, 0.98)})

    yield Workload("sum", "20M", lambda: {"x": normal(20_000_000)})
    yield Workload("sum", "20k x 1k, axis 0", lambda: {"x": normal(20_000, 1000)}, 0)
    yield Workload("logsumexp", "4k x 1k, axis 1", lambda: {"x": normal(4000, 1000)}, 1)
    yield Workload("sort", "4M", lambda: {"x": normal(4_000_000)}, 0)
    yield Workload("sort", "4k x 1k, axis 1", lambda: {"x": normal(4000, 1000)}, 1)
    yield Workload("argsort", "4M", lambda: {"x": normal(4_000_000)}, 0)
    yield Workload("quantile", "10M", lambda: {"x": normal(10_000_000), "q": np.array(0.5)}, 0)
    yield Workload("quantile", "4k x 1k, axis 0", lambda: {"x": normal(4000, 1000), "q": np.array([0.1, 0.5, 0.9])}, 0)
