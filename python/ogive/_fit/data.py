"""The arrays of a fit or of a prediction together: their shapes, labels and missing values."""

from typing import Any

import numpy as np

from .. import _native
from .._arrays import require_same_index
from .families import Glm
from .tables import Label, Table, dense


class Data:
    """Tables that fit outcomes of this `shape`, whose responses may have `labels`."""

    def __init__(self, glm: Glm, tables: dict[str, Table], shape: tuple[int, ...], labels: list[Label] | None) -> None:
        self.glm, self.arrays = glm, {name: table.values for name, table in tables.items()}
        shapes = {name: table.shape for name, table in tables.items()} | {"y": shape}
        self.matrices = dict(_native.matrix_shapes(glm.op, list(shapes.items())))
        """The shape of each array but `x` as a matrix of rows by responses, whose axes of length 1 broadcast."""
        self.rows, self.responses = self.matrices["y"]
        self.is_matrix = len(shape) > 1
        self._require_aligned(list(tables.values()), labels)
        for table in tables.values():
            if table.marks_missing and table.values.dtype.kind == "f":
                self._require_present(table)

    def axes(self, name: str) -> tuple[int | None, int | None]:
        """An array's axis of rows, and that of responses. There is none where it broadcasts."""
        if name == "x":
            return 0, None
        rows, columns = self.matrices[name]
        # The columns of a categorical offset are not responses.
        by_response = columns > 1 and self.responses > 1
        return 0 if rows > 1 else None, len(self.arrays[name].shape) - 1 if by_response else None

    def shared_parameters(self) -> dict[str, Any]:
        """The fixed parameters that are the same in every row."""
        fixed = (name for name in self.arrays if self.glm.roles[name] == "Parameter" and self.axes(name)[0] is None)
        return {name: np.asarray(dense(self.arrays[name])) for name in fixed}

    def _require_aligned(self, tables: list[Table], labels: list[Label] | None) -> None:
        first = None
        for table in tables:
            row_axis, response_axis = self.axes(table.name)
            if row_axis is not None and table.index is not None:
                first = first or table
                require_same_index(first, table, f"{first.name} and {table.name}")
            own = table.columns if response_axis else table.index
            if response_axis is not None and own is not None and table.name != "y":
                labels = labels or list(own)
                if list(map(str, own)) != list(map(str, labels)):
                    raise ValueError(f"{table.name} has other responses than the fit, or has them in another order")

    def _require_present(self, table: Table) -> None:
        missing = np.isnan(table.values).reshape(self.matrices.get(table.name, table.shape))
        if not missing.any():
            return
        if "weights" in self.arrays:
            counted = np.asarray(dense(self.arrays["weights"])).reshape(self.matrices["weights"]) != 0
            for axis in 0, 1:
                if missing.shape[axis] == 1 or (axis == 1 and table.name == "x"):
                    counted = counted.any(axis, keepdims=True)
            missing &= counted
        if missing.any():
            row, column = map(int, np.unravel_index(missing.argmax(), missing.shape))
            if len(table.shape) < 2:
                row, column = max(row, column), 0
            label = row if table.index is None else table.index[row : row + 1].tolist()[0]
            raise ValueError(f"{table.place(column)} has a missing value at {label!r}: drop that row, or fill it in")
