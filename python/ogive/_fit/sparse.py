"""How SciPy's sparse arrays are cut, so that each chunk is small when it is made dense."""

from . import tables
from .data import Data
from .grid import Grid


def grid(data: Data, *, splits_responses: bool = True) -> Grid:
    x = data.arrays["x"]
    rows = max(1, tables.BLOCK // x.shape[1] if tables.is_sparse(x) else data.rows)
    return Grid(data, _edges(data.rows, rows), response_edges(data, rows) if splits_responses else [0, data.responses])


def response_edges(data: Data, rows: int) -> list[int]:
    """For chunks with so many rows."""
    is_sparse = any(tables.is_sparse(own) and data.axes(name)[1] for name, own in data.arrays.items())
    return _edges(data.responses, tables.BLOCK // max(rows, 1) if is_sparse else data.responses)


def _edges(length: int, step: int) -> list[int]:
    return [*range(0, max(length, 1), max(step, 1)), length]
