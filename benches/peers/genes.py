"""Times negative binomial fits of simulated genes beside PyDESeq2 and statsmodels, and checks that they agree.

Each peer is set beside the fit of its own model. statsmodels maximises the likelihood. PyDESeq2's gene-wise step
maximises the Cox-Reid adjusted one, at means from a first guess; its later shrinkage is left out, as Ogive has none.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydeseq2.dds import DeseqDataSet
from statsmodels.discrete.discrete_model import NegativeBinomial

import ogive

SAMPLES = 48
AGREEING = 0.99
"""The share of genes that must agree. A peer's search can end early, or at a bound."""


@dataclass
class Genes:
    counts: pd.DataFrame
    design: pd.DataFrame
    ln_depth: pd.Series


@dataclass
class Comparison:
    peer: str
    peer_seconds: float
    ogive_seconds: float
    compared: int
    """The genes that both fitted with a finite dispersion."""
    median_gap: float
    """Of a gene's largest difference in `alpha`, `beta` and `1 / phi`, in standard errors."""


def simulate(genes: int) -> Genes:
    rng, samples = np.random.default_rng(2024), [f"sample{at}" for at in range(SAMPLES)]
    design = pd.DataFrame({"treated": np.arange(SAMPLES) % 2.0, "age": rng.normal(size=SAMPLES)}, samples)
    ln_depth, phi = rng.uniform(-0.5, 0.5, SAMPLES), rng.uniform(2, 20, genes)
    eta = rng.uniform(2, 7, genes) + design.to_numpy() @ rng.normal(0, 0.3, (2, genes)) + ln_depth[:, None]
    counts = pd.DataFrame(rng.poisson(rng.gamma(phi, np.exp(eta) / phi)), samples).add_prefix("gene")
    return Genes(counts, design, pd.Series(ln_depth, samples))


def with_ogive(data: Genes, cox_reid: bool) -> ogive.Fit:
    return ogive.fit("neg_binomial_2_log", data.counts, data.design, data.ln_depth, cox_reid=cox_reid, progress=False)


def with_statsmodels(data: Genes) -> Any:
    """`alpha`, `beta` and `1 / phi` of each gene, or NaN. It fits one gene at a time, on one core."""
    x, offset = np.column_stack([np.ones(SAMPLES), data.design]), data.ln_depth.to_numpy()
    fits = (NegativeBinomial(y, x, offset=offset).fit(disp=False, maxiter=100) for y in data.counts.to_numpy().T)
    return np.transpose([np.where(fit.mle_retvals["converged"], fit.params, np.nan) for fit in fits])


def with_pydeseq2(data: Genes) -> Any:
    """The same, on as many cores as Ogive has."""
    cores = ogive.get_num_threads()
    dds = DeseqDataSet(counts=data.counts, metadata=data.design, design="~treated + age", n_cpus=cores, quiet=True)
    dds.obs["size_factors"] = np.exp(data.ln_depth)
    dds.layers["normed_counts"] = dds.X / np.exp(data.ln_depth.to_numpy()[:, None])
    dds.fit_genewise_dispersions()
    dds.var["dispersions"] = dds.var["genewise_dispersions"]
    dds.fit_LFC()
    # For about 1% of genes its search stalls near its least dispersion, 1e-8, short of the maximum.
    return np.vstack([dds.varm["LFC"].T, dds.var["dispersions"].where(dds.var["dispersions"] > 1e-6)])


def timed(call: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(*args), time.perf_counter() - start


def compare(genes: int = 5000) -> list[Comparison]:
    """Each library fits a few genes to warm up, and then all of them once. It fails unless the estimates agree."""
    few, data, results = simulate(8), simulate(genes), []
    peers = [("statsmodels", with_statsmodels, False, 0.01), ("PyDESeq2", with_pydeseq2, True, 0.1)]
    for name, peer, cox_reid, tolerance in peers:
        with warnings.catch_warnings(action="ignore"):
            with_ogive(few, cox_reid)
            fit, ogive_seconds = timed(with_ogive, data, cox_reid)
            peer(few)
            theirs, peer_seconds = timed(peer, data)
        ours = np.vstack([fit.alpha, fit.beta, 1 / fit.phi])
        errors = np.vstack([fit.se_alpha, fit.se_beta, fit.se_phi / fit.phi**2])
        gaps = (abs(ours - theirs) / errors).max(0)
        gaps = gaps[np.isfinite(gaps)]
        if len(gaps) < genes / 2 or (gaps < tolerance).mean() < AGREEING:
            agreeing = (gaps < tolerance).sum()
            raise AssertionError(f"{name} agrees to {tolerance} standard errors on {agreeing} of {len(gaps)} genes")
        results.append(Comparison(name, peer_seconds, ogive_seconds, len(gaps), float(np.median(gaps))))
    return results


def report(comparisons: list[Comparison]) -> str:
    table = pd.DataFrame(comparisons)
    return str(table.assign(lead=table.peer_seconds / table.ogive_seconds).to_string(index=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=5000)
    print(report(compare(parser.parse_args().genes)))


if __name__ == "__main__":
    main()
