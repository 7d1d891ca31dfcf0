"""A fitted model at new rows."""

from typing import Any

import numpy as np

from .. import _native
from . import families, sparse
from .chunks import made_dense
from .data import Data
from .inference import Prediction
from .tables import Label, is_dask, read_design


def new_rows(fits: _native.Fits, labels: list[Label] | None, x: Any, arguments: dict[str, Any]) -> Data:
    glm = families.find(fits.options["op"])
    tables = {"x": read_design(x, fits.options["names"]), **glm.read_arguments(**arguments)}
    if "y" in tables:
        raise TypeError("new rows take no y")
    if any(is_dask(table.values) for table in tables.values()):
        raise TypeError("new rows must be in memory: compute them, or predict for each chunk with `map_blocks`")
    rows = tables["x"].shape[:1]
    return Data(glm, tables, (*rows, len(fits)) if fits.is_matrix else rows, labels)


def at(fits: _native.Fits, rows: Data) -> Prediction:
    grid = sparse.grid(rows, splits_responses=False)
    predicted = grid.map(lambda _row, _question, chunk: fits.predict(made_dense(chunk)), [None])
    parts = [predicted(place, 0) for place in range(len(grid.row_edges) - 1)]
    fields = zip(*parts, strict=True)
    return Prediction(*(own[0] if len(own) == 1 or own[0] is None else np.concatenate(own) for own in fields))
