"""One argument of a fit as numbers, with any labels that it had. No other library is imported to tell its kind."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._arrays import require_same_index

Label: TypeAlias = str | int

BLOCK = 1 << 22
"""About the most elements of a sparse array that are dense at one time."""


@dataclass
class Table:
    name: str
    values: Any
    """A Python number, or an array of NumPy or Dask, or a large sparse matrix."""
    index: Any = None
    """That of pandas, for the first axis."""
    columns: list[Label] | None = None
    marks_missing: bool = False
    """Whether it came in a form where NaN means that a value is missing."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(getattr(self.values, "shape", ()))

    def place(self, column: int) -> str:
        """A column, in words."""
        if self.columns is None and len(self.shape) < 2:
            return self.name
        return _place(self.name, column if self.columns is None else self.columns[column])

    def rename(self, names: Iterable[object]) -> None:
        self.columns = [names] if isinstance(names, str) else _labels(names)
        self.marks_missing = isinstance(self.values, np.ndarray)
        if len(self.shape) == 2 and len(self.columns) != self.shape[1]:
            raise ValueError(f"there are {len(self.columns)} names, but {self.name} has {self.shape[1]} columns")
        _positions(self.name, self.columns, list(map(str, self.columns)))

    def refuse_ones(self, column: int, advice: str) -> None:
        values = self.values.tocsc()[:, [column]] if is_sparse(self.values) else self.values[:, column]
        if values.min() == 1 and values.max() == 1:
            raise ValueError(f"{self.place(column)} is all ones, but the model has an intercept of its own: {advice}")


def _is_a(value: object, module: str, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def is_dask(value: object) -> bool:
    return _is_a(value, "dask.array", "Array")


def is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def dense(value: Any) -> Any:
    return value.toarray() if is_sparse(value) else value


def read(name: str, value: Any, wanted: Sequence[str] | None = None) -> Table:
    """Of a value with named columns, only the `wanted` ones are read, in that order."""
    if type(value) in (int, float) or (type(value) is np.ndarray and value.dtype.kind in "biuf"):
        return Table(name, value)
    if _is_a(value, "pandas", "DataFrame"):
        return _frame(name, value if wanted is None else value.iloc[:, _positions(name, value.columns, wanted)])
    if _is_a(value, "pandas", "Series"):
        columns = None if value.name is None else _labels([value.name])
        values = _series(_place(name, columns[0]) if columns else name, value)
        return Table(name, values, value.index, columns, marks_missing=True)
    # One of SciPy's sparse formats is a dictionary.
    if _is_a(value, "polars", "DataFrame"):
        value = value.to_dict()
    if isinstance(value, Mapping) and not is_sparse(value):
        labels = list(value) if wanted is None else [list(value)[at] for at in _positions(name, value, wanted)]
        return _side_by_side(name, _labels(labels), [read(_place(name, own), value[own]) for own in labels])
    if is_dask(value) or is_sparse(value):
        if value.dtype.kind not in "biuf":
            raise ValueError(f"{name} holds {value.dtype}, but must hold real numbers")
        if np.isnan(value.shape).any():
            raise ValueError(f"the chunks of {name} have unknown sizes: call its `compute_chunk_sizes()` first")
        return Table(name, dense(value) if value.ndim != 2 or math.prod(value.shape) <= BLOCK else value)
    if hasattr(value, "__dask_graph__"):
        raise TypeError(f"{name} is a Dask collection, but no array: for a frame, pass `to_dask_array(lengths=True)`")
    return _array(name, _on_host(name, value))


def read_design(value: Any, wanted: Sequence[str] | None = None) -> Table:
    table = read("x", value, wanted)
    if len(table.shape) == 1:
        # Dask does not fuse indexing with the steps around it.
        own = table.values
        table.values = own.map_blocks(np.expand_dims, 1, new_axis=1, dtype=own.dtype) if is_dask(own) else own[:, None]
    if table.columns is not None:
        _positions("x", table.columns, list(map(str, table.columns)) if wanted is None else wanted)
    return table


def _place(name: str, column: object) -> str:
    return f"the column {column!r} of {name}"


def _labels(labels: Iterable[Any]) -> list[Label]:
    """Labels that a pickle can hold plainly."""
    listed = labels.tolist() if hasattr(labels, "tolist") else list(labels)
    return listed if set(map(type, listed)) <= {str, int} else list(map(str, listed))


def _positions(name: str, labels: Iterable[object], wanted: Sequence[str]) -> list[int]:
    found: dict[str, list[int]] = {}
    for at, label in enumerate(labels):
        found.setdefault(str(label), []).append(at)
    for label in wanted:
        if len(found.get(label, ())) != 1:
            raise ValueError(f"{name} has {len(found.get(label, ())) or 'no'} columns called {label!r}, but needs one")
    return [found[label][0] for label in wanted]


def _frame(name: str, frame: Any) -> Table:
    labels, dtypes = _labels(frame.columns), set(frame.dtypes.tolist())
    if not all(dtype.kind in "biuf" for dtype in dtypes):
        columns = zip(labels, frame.items(), strict=True)
        values = np.column_stack([_series(_place(name, label), column) for label, (_, column) in columns])
    elif all(isinstance(dtype, np.dtype) for dtype in dtypes):
        values = frame.to_numpy(np.result_type(bool, *dtypes))
    else:
        values = frame.to_numpy(np.float64, na_value=np.nan)
    return Table(name, values, frame.index, labels, marks_missing=True)


def _series(place: str, series: Any) -> Any:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _numbers(place, series.to_numpy())
    if dtype.kind in "biuf":
        return series.to_numpy(np.float64, na_value=np.nan)
    if dtype.name == "category":
        raise ValueError(f"{place} is categorical: make it numbers, as by `pandas.get_dummies` or `.cat.codes`")
    raise ValueError(f"{place} holds {'text' if dtype.type is str else dtype}, but must hold real numbers")


def _side_by_side(name: str, labels: list[Label], columns: list[Table]) -> Table:
    if not columns:
        raise ValueError(f"{name} has no columns, so its number of rows is unknown")
    indexed = [column for column in columns if column.index is not None]
    for column in columns:
        if not isinstance(column.values, np.ndarray) or column.shape != columns[0].shape[:1]:
            raise ValueError(f"{column.name} must be a vector in memory, as long as the others")
    for column in indexed[1:]:
        require_same_index(indexed[0], column, f"{indexed[0].name} and {column.name}")
    values = np.column_stack([column.values for column in columns])
    return Table(name, values, indexed[0].index if indexed else None, labels, marks_missing=True)


def _on_host(name: str, value: Any) -> Any:
    """Any array of PyTorch or JAX as NumPy's. That has no bfloat16."""
    is_tensor = _is_a(value, "torch", "Tensor")
    if not is_tensor and not _is_a(value, "jax", "Array"):
        return value
    devices = {value.device.type} if is_tensor else {device.platform for device in value.devices()}
    if devices != {"cpu"}:
        raise ValueError(f"{name} is on the device {min(devices)}, but a fit runs on the CPU: copy it there first")
    if str(value.dtype).endswith("bfloat16"):
        value = value.float() if is_tensor else value.astype(np.float32)
    return value.numpy(force=True) if is_tensor else value


def _array(name: str, value: Any) -> Table:
    if np.ma.isMaskedArray(value):
        values = _numbers(name, value.data)
        return Table(name, np.where(np.ma.getmaskarray(value), np.nan, values), marks_missing=True)
    array = np.asarray(value)
    if array.dtype == object and array.ndim == 2 and array.size:
        columns = [_numbers(_place(name, at), column) for at, column in enumerate(array.T)]
        return Table(name, np.column_stack(columns), marks_missing=True)
    return Table(name, _numbers(name, array), marks_missing=array.dtype == object)


def _numbers(place: str, array: NDArray[Any]) -> NDArray[Any]:
    """With NaN for what is missing."""
    if array.dtype.kind in "biuf":
        return array
    blanks = (type(None), type(getattr(sys.modules.get("pandas"), "NA", None)))
    kinds = set(map(type, array.flat)) if array.dtype == object else {array.dtype.type}
    for kind in kinds:
        if not issubclass(kind, (Real, Decimal, np.bool_, *blanks)) or kind is np.timedelta64:
            held = "text" if issubclass(kind, str | bytes) else kind.__name__
            raise ValueError(f"{place} holds {held}, but must hold real numbers")
    numbers = [np.nan if isinstance(element, blanks) else element for element in array.flat]
    return np.array(numbers, np.float64).reshape(array.shape)
