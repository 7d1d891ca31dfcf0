"""The results of a fit. All numbers come from the native fits, for every response at once."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import import_module
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import _native, dist
from .._arrays import Array
from . import families, predict, state
from .data import Data
from .inference import Estimate, Prediction, Test
from .tables import Label, dense

Contrast: TypeAlias = str | Mapping[str, float] | ArrayLike


class ConvergenceWarning(RuntimeWarning):
    """Some response of a fit has no maximum, or did not reach it. `Fit.status` says why."""

    __module__ = "ogive"


class _Text(str):
    """It shows as it prints, at a prompt and in a notebook."""

    def __repr__(self) -> str:
        return str(self)


class Fit:
    """A fitted GLM, which `ogive.fit` makes. It pickles.

    With `y` of `(N, G)`, every result has a last axis of G, and `fit[g]` is the fit of one response. Results are in
    float64 and read-only. What a `status` leaves undefined is NaN.

    Attributes
    ----------
    alpha, beta, phi, sigma, c, ... : each parameter of the family, in the shape that its GLM takes
    se_alpha, se_beta, se_phi, ... : their standard errors, which are 0 for what is held fixed
    covariance, p_value : `(P, P)` and `(P,)`, for the P parameters in the order of `names`
    log_likelihood, aic : with every constant
    deviance : as in R, not divided by the scale
    iterations : the number of Newton steps
    """

    # Pickles name the class, so it must not depend on where its source lies.
    __module__ = "ogive"

    def __init__(self, fits: _native.Fits, labels: list[Label] | None, fixed: dict[str, Any]) -> None:
        self._fits, self._labels = fits, labels
        self._fixed = {name: fits.result(name, {name: values}) for name, values in fixed.items()}

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_") or name not in self._fits.result_names(self._fixed):
            raise AttributeError(f"this fit has no {name!r}", name=name, obj=self)
        return vars(self).setdefault(name, _frozen(self._fits.result(name, self._fixed)))

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fits.result_names(self._fixed)})

    @property
    def family(self) -> str:
        """The name of the GLM."""
        return self._glm.name

    @property
    def names(self) -> list[str]:
        """The name of each fitted parameter: `alpha`, the columns of `x`, then any others."""
        return self._fits.parameter_names()

    @property
    def responses(self) -> list[Label] | None:
        """The name of each response, if `y` had names."""
        return None if self._labels is None else list(self._labels)

    @cached_property
    def converged(self) -> Array:
        """Whether the search ended at a maximum."""
        flags = self._fits.result("converged", {})
        return _frozen(flags.astype(bool)) if self._fits.is_matrix else bool(flags)

    @cached_property
    def status(self) -> Array:
        """How the search ended, in words such as "converged", "separated" or "all zero"."""
        names = np.array(_native.status_names())[self._fits.result("status", {})]
        return _frozen(names) if self._fits.is_matrix else str(names)

    @cached_property
    def parameters(self) -> Estimate:
        """Every parameter with its test and its interval, in the order of `names`."""
        return Estimate(*map(_frozen, self._fits.parameters()))

    @cached_property
    def observations(self) -> Array:
        """The number of rows, or their total weight."""
        return _frozen(self._fits.sizes()[0])

    @cached_property
    def residual_degrees_of_freedom(self) -> Array:
        """The observations less the effective number of coefficients."""
        return _frozen(self._fits.sizes()[1])

    def estimate(self, name: str) -> Estimate:
        """The parameter with one of the `names`."""
        return Estimate(*self._fits.estimate(name))

    def contrast(self, weights: Contrast) -> Estimate:
        """A weighted sum of parameters, such as `{"b": 1, "a": -1}`. A list follows `names`, and may end early."""
        return Estimate(*self._fits.contrast(self._weights(weights)))

    def wald_test(self, contrasts: Sequence[Any] | Contrast) -> Test:
        """The test that all of some contrasts are 0. A name stands for its own parameter."""
        rows: Any = contrasts
        if isinstance(rows, str) or hasattr(rows, "items") or any(isinstance(row, Real) for row in rows):
            rows = rows.to_dict("records") if hasattr(rows, "columns") else [rows]
        return Test(*self._fits.wald_test([self._weights(row) for row in rows]))

    def likelihood_ratio(self, reduced: "Fit") -> Test:
        """The test of a `reduced` model, which must be nested in this one and fitted to the same rows.

        It is NaN for a response whose likelihood reached no maximum or limit, or is higher in the reduced model.
        """
        if not isinstance(reduced, Fit):
            raise TypeError(f"the reduced model must be a Fit, but is {type(reduced).__name__}")
        if self._labels and reduced._labels and self._labels != reduced._labels:
            raise ValueError("the fits have other responses, or have them in another order")
        return Test(*self._fits.likelihood_ratio(reduced._fits))

    def predict(self, x: Any, offset: Any = None, **given: Any) -> Prediction:
        """The model at new rows. Named columns are matched by name, and others by position.

        The rows need any `offset` and `n` that the fit had, and any fixed parameter that varied by row.
        """
        return predict.at(self._fits, self._new_rows(x, offset, given))

    def distribution(self, x: Any, offset: Any = None, **given: Any) -> dist.Distribution:
        """The fitted distribution at new rows, which are as for `predict`."""
        if self._glm.has_classes and self._fits.is_matrix:
            return self[0].distribution(x, offset, **given)
        rows, parameters = self._new_rows(x, offset, given), []
        for name, role in self._glm.roles.items():
            if role == "Design":
                parameters.append(predict.at(self._fits, rows).predictor)
            elif role in ("Data", "Parameter") and name in rows.arrays:
                shape = rows.matrices[name]
                parameters.append(np.reshape(dense(rows.arrays[name]), shape if rows.is_matrix else shape[0]))
            elif role == "Parameter":
                parameters.append(getattr(self, name, None))
        return self._glm.distribution()(*parameters)

    def summary(self, responses: int = 3) -> str:
        """The table of estimates. For a matrix `y`, a count by status and the tables of the first few `responses`."""
        count = len(self._fits)
        shown = range(min(count, responses) if self._fits.is_matrix else 1)
        tables = [self._heading(at) + self._fits.table(at) for at in shown]
        if self._fits.is_matrix:
            counts = self._fits.counts(None if self._labels is None else tuple(self._labels))
            tables.insert(0, f"{self.family}: {count} responses\n{counts}")
        if len(shown) < count:
            tables.append(f"and {count - len(shown)} more, which `fit[response].summary()` and `to_frame()` show")
        return _Text("\n\n".join(tables))

    def to_frame(self, level: float = 0.95) -> Any:
        """A pandas frame with a row for each parameter, or for a matrix `y`, for each response and parameter."""
        pandas, own = import_module("pandas"), self.parameters
        index = pandas.Index(self.names, name="parameter")
        if self._fits.is_matrix:
            responses = self._labels or range(len(self._fits))
            index = pandas.MultiIndex.from_product([responses, index], names=["response", index.name])
        fields = own.value, own.standard_error, own.statistic, own.p_value, *own.interval(level)
        headings = "estimate", "standard_error", "statistic", "p_value", "lower", "upper"
        columns = {heading: field.T.ravel() for heading, field in zip(headings, fields, strict=True)}
        codes = np.repeat(self._fits.result("status", {}), len(self.names))
        return pandas.DataFrame(
            columns | {"status": pandas.Categorical.from_codes(codes, _native.status_names())}, index
        )

    def __getitem__(self, responses: Any) -> "Fit":
        """The fit of one response, by its name or its position; or of several, by a list, a slice or a mask."""
        if not self._fits.is_matrix:
            raise TypeError("y was a vector, so the fit has no responses to select from")
        if self._labels and hasattr(responses, "reindex") and getattr(responses, "dtype", None) == "bool":
            # A mask of pandas has its own order.
            responses = responses.loc[self._labels]
        if isinstance(responses, str):
            responses = self._position(responses)
        elif isinstance(responses, list) or np.asarray(responses).dtype.kind in "OUT" and np.ndim(responses) == 1:
            responses = [self._position(own) if isinstance(own, str) else own for own in responses]
        chosen = self._positions[responses]
        positions = chosen.ravel().tolist()
        labels = self._labels and [self._labels[at] for at in positions]
        fixed = {name: values[positions] for name, values in self._fixed.items()}
        return Fit(self._fits.select(positions, chosen.ndim > 0), labels, fixed)

    def __contains__(self, label: object) -> bool:
        return label in self._by_label

    def __repr__(self) -> str:
        if self._fits.is_matrix:
            converged = f"{self.converged.sum()} of {len(self._fits)} responses converged"
            return f"<ogive.Fit {self.family}: {converged}; {_some(self.names)}>"
        estimates = [f"{name}={value:.6g}" for name, value in zip(self.names, self.parameters.value, strict=True)]
        return f"<ogive.Fit {self.family}: {self._fits.diagnosis(0)}; {_some(estimates)}>"

    def __getstate__(self) -> dict[str, Any]:
        return state.save(self._fits, self._labels, self._fixed)

    def __setstate__(self, stored: Any) -> None:
        self._fits, self._labels, self._fixed = state.load(stored)

    @cached_property
    def _glm(self) -> families.Glm:
        return families.find(self._fits.options["op"])

    @cached_property
    def _positions(self) -> Array:
        return np.arange(len(self._fits))

    @cached_property
    def _by_label(self) -> dict[Label, int | None]:
        """A label that several responses share has no position."""
        found: dict[Label, int | None] = {}
        for at, label in enumerate(self._labels or ()):
            found[label] = None if label in found else at
        return found

    def _position(self, label: str) -> int:
        if (at := self._by_label.get(label)) is None:
            raise KeyError(f"{'several responses are' if label in self._by_label else 'no response is'} called {label}")
        return at

    def _heading(self, at: int) -> str:
        if self._labels is None and not self._fits.is_matrix:
            return ""
        return f"response {at if self._labels is None else self._labels[at]!r}\n"

    def _weights(self, contrast: Any) -> list[float]:
        if isinstance(contrast, str):
            contrast = {contrast: 1.0}
        if hasattr(contrast, "items"):
            weights = np.zeros(len(self.names))
            for name, weight in contrast.items():
                weights[self._fits.position(str(name))] += weight
        else:
            weights = np.asarray(contrast, np.float64)
        if weights.ndim != 1:
            raise ValueError(f"a contrast has the shape {weights.shape}, but must be a list of weights")
        return list(weights)

    def _new_rows(self, x: Any, offset: Any, given: dict[str, Any]) -> Data:
        return predict.new_rows(self._fits, self._labels, x, {"offset": offset, **self._fixed, **given})

    def _complaint(self) -> str | None:
        if not self._fits.is_matrix:
            return None if self.converged else f"{self.family}: {self._fits.diagnosis(0)}"
        if not (failed := np.flatnonzero(~self.converged)).size:
            return None
        counts = zip(*np.unique(self.status[failed], return_counts=True), strict=True)
        return (
            f"{self.family}: {failed.size} of {len(self._fits)} responses did not converge "
            f"({', '.join(f'{status}: {count}' for status, count in counts)}), so look at `converged`. "
            f"The first is {self._heading(int(failed[0])).strip()}: {self._fits.diagnosis(int(failed[0]))}"
        )


def _frozen(value: Any) -> Any:
    """A result is kept, so a change to it would seem to be one to the fit."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    return value


def _some(items: list[str]) -> str:
    return ", ".join(items if len(items) <= 8 else [*items[:6], "...", items[-1]])
