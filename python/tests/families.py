"""Every family with some parameters, beside the distribution that the docs say is the same."""

import inspect
import re
from pathlib import Path

import numpy as np
import scipy.special
import scipy.stats

from ogive import _native, dist

ROOT = Path(__file__).parents[2]
FAMILIES = [getattr(dist, name) for name in dist.__all__ if name not in ("Distribution", "Regression")]
REGRESSIONS = [family for family in FAMILIES if hasattr(family, "glm")]
SAME_IN_SCIPY = dict(re.findall(r"(?m)^\| `(\w+)` \| `(\w+\(.*?\))` \|", (ROOT / "docs/densities.md").read_text()))
FACTOR = np.array([[1.2, 0, 0], [0.3, 0.9, 0], [-0.4, 0.2, 1.1]])


def _value(arg, index):
    """One for each of two distributions, which rises with the argument's position, as the ends of `Uniform` must."""
    if arg["row_axes"] == 2:
        return FACTOR
    if arg["row_axes"] == 1:
        return np.array([[0.2, 0.3, 0.5], [0.1, 0.25, 0.65]])
    if arg["discrete"]:
        return np.array([7, 12])
    if tuple(arg["ends"]) == (0, 1):
        return np.array([0.3, 0.6])
    return np.array([2.6, 4.5]) + 3 * index if arg["ends"][0] == 0 or index else np.array([-0.4, 0.8])


def parameters(family):
    """Valid arguments of the family, by name."""
    args = _native.describe(family._density)["args"][1:]
    values = {name: _value(args[index], index) for index, name in enumerate(family._names)}
    return {"dim": 3} | values if "dim" in inspect.signature(family).parameters else values


def regression(family, rows=6):
    """Valid arguments of the family's `glm`, by name."""
    random, names = np.random.default_rng(0), list(inspect.signature(family.glm).parameters)[:-1]
    classes = (4,) if family is dist.CategoricalLogit else ()
    known = {"x": random.normal(size=(rows, 3)), "beta": random.normal(size=(3, *classes)) / 3, "n": np.array(9)}
    known |= {"alpha": random.normal(size=classes) / 3, "c": np.array([-0.5, 0.3, 1.0])}
    return {name: known.get(name, np.array(2.5)) for name in names}


def in_scipy(family, values):
    scope = vars(np) | vars(scipy.special)
    name, arguments = re.sub(r"\blambda\b", "lambda_", SAME_IN_SCIPY[family._family]).split("(", 1)
    return eval(f"law({arguments}", scope | values | {"law": getattr(scipy.stats, name)})
