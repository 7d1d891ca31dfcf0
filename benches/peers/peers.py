"""Each peer turns a workload into a call that returns the value, or None if it lacks the op."""

import ctypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jax
import numpy as np
import scipy.special
import torch
from workloads import Arrays, Workload, parameters

jax.config.update("jax_enable_x64", True)  # type: ignore[no-untyped-call]
Call = Callable[[], Any] | None
Peer = Callable[[Workload, Arrays], Call]


def likelihoods(m: Any) -> dict[str, Callable[..., Any]]:
    """The textbook log densities, which is how both frameworks compute them, on the functions in `m`."""
    half_ln_tau = np.log(2 * np.pi).item() / 2

    def ways(y: Any, n: Any) -> Any:
        return m.lgamma(n + 1) - m.lgamma(y + 1) - m.lgamma(n - y + 1)

    def normal(y: Any, mu: Any, sigma: Any) -> Any:
        return -(((y - mu) / sigma) ** 2) / 2 - m.log(sigma) - half_ln_tau

    def student_t(y: Any, nu: Any, mu: Any, sigma: Any) -> Any:
        height = m.lgamma((nu + 1) / 2) - m.lgamma(nu / 2) - m.log(nu * np.pi * sigma**2) / 2
        return height - (nu + 1) / 2 * m.log1p(((y - mu) / sigma) ** 2 / nu)

    def beta(y: Any, a: Any, b: Any) -> Any:
        return (a - 1) * m.log(y) + (b - 1) * m.log1p(-y) + m.lgamma(a + b) - m.lgamma(a) - m.lgamma(b)

    def neg_binomial(y: Any, eta: Any, phi: Any) -> Any:
        logit = eta - m.log(phi)
        return ways(y, y + phi - 1) + y * logit - (y + phi) * m.softplus(logit)

    def ordered(y: Any, eta: Any, c: Any) -> Any:
        cuts = m.concatenate([c[:1] - 1e3, c, c[-1:] + 1e3])
        return m.log(m.sigmoid(eta - cuts[m.index(y)]) - m.sigmoid(eta - cuts[m.index(y) + 1]))

    def multi_normal(y: Any, mu: Any, factor: Any) -> Any:
        z = m.solve_lower(factor, (y - mu).T)
        return -(z * z).sum(0) / 2 - m.log(factor.diagonal()).sum() - len(mu) * half_ln_tau

    def with_predictor(density: Callable[..., Any]) -> Callable[..., Any]:
        return lambda y, x, alpha, beta, *rest: density(y, alpha + x @ beta, *rest)

    def logit(y: Any, eta: Any, n: Any = 1) -> Any:
        return y * eta - n * m.softplus(eta)

    return {
        "normal_lpdf": normal,
        "student_t_lpdf": student_t,
        "gamma_lpdf": lambda y, a, b: a * m.log(b) + (a - 1) * m.log(y) - b * y - m.lgamma(a),
        "beta_lpdf": beta,
        "poisson_lpmf": lambda y, rate: y * m.log(rate) - rate - m.lgamma(y + 1),
        "binomial_lpmf": lambda y, n, p: ways(y, n) + y * m.log(p) + (n - y) * m.log1p(-p),
        "neg_binomial_2_log_lpmf": neg_binomial,
        "neg_binomial_2_log_glm_lpmf": with_predictor(neg_binomial),
        "poisson_log_glm_lpmf": with_predictor(lambda y, eta: y * eta - m.exp(eta) - m.lgamma(y + 1)),
        "bernoulli_logit_glm_lpmf": with_predictor(logit),
        "binomial_logit_glm_lpmf": lambda y, n, x, alpha, beta: ways(y, n) + logit(y, alpha + x @ beta, n),
        "normal_id_glm_lpdf": with_predictor(normal),
        "categorical_logit_glm_lpmf": with_predictor(
            lambda y, eta: m.pick(m.log_softmax(eta, 1), m.index(y)[:, None], 1)
        ),
        "ordered_logistic_lpmf": ordered,
        "ordered_logistic_glm_lpmf": lambda y, x, beta, c: ordered(y, x @ beta, c),
        "multi_normal_cholesky_lpdf": multi_normal,
    }


def as_floats(arrays: Arrays) -> list[Any]:
    """Counts are converted before the timing starts, in the peers' favour."""
    dtype = next(array.dtype for array in arrays.values() if array.dtype.kind == "f")
    return [array.astype(dtype) for array in arrays.values()]


def with_scipy(work: Workload, arrays: Arrays) -> Call:
    """SciPy and NumPy have no gradients, so they sit out the likelihoods."""
    if work.is_likelihood:
        return None
    if work.family:
        rng = np.random.default_rng(1)
        if work.family == "gamma":
            return partial(rng.gamma, arrays["alpha"], 1 / arrays["beta"])
        return partial(getattr(rng, work.family), *arrays.values())
    function = getattr(np, work.op, None) or getattr(scipy.special, work.op.replace("lgamma", "gammaln"))
    options = {} if work.axis is None else {"axis": work.axis}
    return lambda: function(*arrays.values(), **options)


def with_jax(work: Workload, arrays: Arrays) -> Call:
    jnp, special = jax.numpy, jax.scipy.special
    if work.is_likelihood:
        m = SimpleNamespace(
            **{name: getattr(jnp, name) for name in ("log", "log1p", "exp", "concatenate")},
            **{name: getattr(jax.nn, name) for name in ("softplus", "sigmoid", "log_softmax")},
            lgamma=special.gammaln,
            pick=jnp.take_along_axis,
            solve_lower=partial(jax.scipy.linalg.solve_triangular, lower=True),
            index=lambda y: y.astype(np.int32),
        )
        terms, wanted = likelihoods(m)[work.op], [list(arrays).index(name) for name in parameters(arrays)]
        both, args = jax.jit(jax.value_and_grad(lambda *a: terms(*a).sum(), wanted)), jax.device_put(as_floats(arrays))
        return lambda: jax.block_until_ready(both(*args))[0]  # type: ignore[no-untyped-call]
    if work.family == "normal":
        draw = jax.jit(lambda key, mu, sigma: mu + sigma * jax.random.normal(key, mu.shape, mu.dtype))
        args = jax.device_put([jax.random.key(1), *arrays.values()])
        return lambda: draw(*args).block_until_ready()
    if work.family or work.op in ("sort", "argsort", "quantile"):  # Many times slower than NumPy's.
        return None
    function = getattr(jnp, work.op, None) or getattr(special, work.op.replace("lgamma", "gammaln"))
    options = {} if work.axis is None else {"axis": work.axis}
    jitted, args = jax.jit(lambda *a: function(*a, **options)), jax.device_put(list(arrays.values()))
    return lambda: jitted(*args).block_until_ready()


def with_torch(work: Workload, arrays: Arrays) -> Call:
    tensors = [torch.from_numpy(array) for array in as_floats(arrays)]
    if work.is_likelihood:
        names = "log", "log1p", "exp", "lgamma", "sigmoid", "log_softmax", "concatenate"
        m = SimpleNamespace(
            **{name: getattr(torch, name) for name in names},
            softplus=torch.nn.functional.softplus,
            pick=torch.take_along_dim,
            solve_lower=partial(torch.linalg.solve_triangular, upper=False),
            index=torch.Tensor.long,
        )
        terms = likelihoods(m)[work.op]
        wanted = [tensors[list(arrays).index(name)].requires_grad_() for name in parameters(arrays)]

        def call() -> Any:
            total = terms(*tensors).sum()
            torch.autograd.grad(total, wanted)
            return total.detach()

        return call
    if work.family:
        law = getattr(torch.distributions, work.family.title())(*tensors, validate_args=False)
        return partial(law.sample)
    function = getattr(torch, work.op, None) or getattr(torch.special, work.op, None)
    args: Any = [int(arrays["n"]), tensors[1]] if work.op == "polygamma" else tensors
    options: Any = {} if work.axis is None else {"dim": work.axis}
    if work.op == "sort":
        return lambda: torch.sort(*args, **options).values
    return (lambda: function(*args, **options)) if function else None


def with_stan(library: Path) -> Peer:
    """Stan Math has f64 only. `stan.cpp` wraps the negative binomial GLM, its most tuned function here."""

    def peer(work: Workload, arrays: Arrays) -> Call:
        if work.op != "neg_binomial_2_log_glm_lpmf" or arrays["x"].dtype != np.float64:
            return None
        function = ctypes.CDLL(str(library)).log_likelihood
        function.restype = ctypes.c_double
        point = np.hstack([arrays[name] for name in parameters(arrays)])
        pointers = [
            a.ctypes.data_as(ctypes.c_void_p)
            for a in (arrays["y"], np.asfortranarray(arrays["x"]), point, point.copy())
        ]
        return lambda: function(*arrays["x"].shape, *pointers)

    return peer
