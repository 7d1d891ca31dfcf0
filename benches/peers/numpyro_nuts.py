"""Times NumPyro's NUTS on the RAND HIE negative binomial model, with Ogive's GLM and with its own distribution."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import numpyro
from numpyro import distributions
from numpyro.infer.hmc import hmc
from numpyro.infer.util import initialize_model

import ogive

DATA = Path(__file__).parents[2] / "ogive" / "examples" / "rand_hie" / "randhie.csv"
Likelihood = Callable[[Any, Any, Any, Any, Any], object]
LIKELIHOODS: dict[str, Likelihood] = {
    "NumPyro": lambda y, x, alpha, beta, phi: numpyro.sample(
        "y", distributions.NegativeBinomial2(jax.numpy.exp(alpha + x @ beta), phi), obs=y
    ),
    "Ogive, sample": lambda y, *args: numpyro.sample("y", ogive.dist.NegBinomial2Log.glm(*args), obs=y),
    "Ogive, factor": lambda y, *args: numpyro.factor("y", ogive.dist.NegBinomial2Log.glm(*args).log_likelihood(y)),
}


class Chain(NamedTuple):
    seconds: float
    cpu_seconds: float
    gradients: int
    draws: Any


def run_chain(likelihood: Likelihood, y: Any, x: Any, warmup: int, draws: int) -> Chain:
    """One chain, warm-up included. The times leave out XLA's compilation."""

    def model() -> None:
        alpha = numpyro.sample("alpha", distributions.Normal(0, 5))
        beta = numpyro.sample("beta", distributions.Normal(0, 2).expand([x.shape[1]]))
        likelihood(y, x, alpha, beta, numpyro.sample("phi", distributions.Exponential(1)))

    def chain(key: Any) -> Any:
        start, potential, *_ = initialize_model(key, model, init_strategy=numpyro.infer.init_to_feasible)
        initialise, step = hmc(potential)

        def advance(state: Any, _: None) -> Any:
            state = step(state)
            return state, (state.num_steps, jax.numpy.hstack(jax.tree.leaves(state.z)))

        return jax.lax.scan(advance, initialise(start, warmup, rng_key=key), length=warmup + draws)[1]

    key = jax.random.key(0)
    compiled = jax.jit(chain).lower(key).compile()
    start, cpu_start = time.perf_counter(), time.process_time()
    steps, points = map(np.asarray, compiled(key))
    return Chain(time.perf_counter() - start, time.process_time() - cpu_start, int(steps.sum()), points[warmup:])


def measure(warmup: int = 300, draws: int = 300) -> dict[str, Chain]:
    """A chain in f64 for each likelihood, on standardised columns. Their posterior means must agree."""
    table = np.loadtxt(DATA, delimiter=",", skiprows=1)
    y, x = table[:, 0].astype(np.int32), (table[:, 1:] - table[:, 1:].mean(0)) / table[:, 1:].std(0)
    with jax.enable_x64():
        chains = {name: run_chain(likelihood, y, x, warmup, draws) for name, likelihood in LIKELIHOODS.items()}
    theirs = chains["NumPyro"].draws
    for name, chain in chains.items():
        np.testing.assert_array_less(abs(chain.draws.mean(0) - theirs.mean(0)), theirs.std(0), err_msg=name)
    return chains


def report(chains: dict[str, Chain]) -> str:
    theirs = chains["NumPyro"].seconds
    return "\n".join(
        f"{name:<14}{seconds:6.1f} s {theirs / seconds:5.1f}x, {gradients} gradients at "
        f"{1e6 * seconds / gradients:.0f} µs, or {1e6 * cpu_seconds / gradients:.0f} µs of CPU time"
        for name, (seconds, cpu_seconds, gradients, _) in chains.items()
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warmup", type=int, default=300)
    parser.add_argument("--draws", type=int, default=300)
    print(report(measure(**vars(parser.parse_args()))))
