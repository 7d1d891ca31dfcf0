"""Dask's arrays as a grid. Its tasks run on whatever scheduler is current."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from itertools import accumulate, pairwise
from typing import Any
from uuid import uuid4

import numpy as np

from . import sparse
from .data import Data
from .grid import Ask, Grid, cut
from .tables import is_dask


class Cluster(Grid):
    is_local = False

    def __init__(self, data: Data) -> None:
        self._dask, self._arrays = import_module("dask"), import_module("dask.array")
        rows = _edges(data, 0) or [0, data.rows]
        responses = _edges(data, 1) or sparse.response_edges(data, int(max(np.diff(rows))))
        self.data, self.row_edges, self.response_edges = data, rows, responses
        self._operands = {name: self._operand(name) for name in data.arrays}

    def map(self, ask: Ask, questions: Sequence[Any]) -> Callable[[int, int], Any]:
        # Dask fuses a blockwise step with those that read its arrays, so that no chunk leaves the worker that read it.
        operands = [
            (self._each(self.row_edges[:-1]), ["rows"]),
            (self._each(questions), ["responses"]),
            *self._operands.values(),
        ]
        axes = list(dict.fromkeys(axis for _, own in operands for axis in own or ()))
        answers = self._arrays.blockwise(
            partial(_answer, ask, list(self._operands)),
            axes,
            *(part for operand in operands for part in operand),
            name=_key(),
            align_arrays=False,
            meta=np.empty([0] * len(axes), object),
        )
        delayed = answers.to_delayed().reshape(answers.numblocks[:2])
        return lambda rows, responses: delayed[rows, responses]

    def task(self, function: Callable[..., Any]) -> Any:
        return self._dask.delayed(function)

    def compute(self, results: list[Any]) -> Any:
        return self.task(list)(results).compute()

    def _operand(self, name: str) -> tuple[Any, list[str] | None]:
        """An array in the grid's chunks, with a name for each axis."""
        array = self.data.arrays[name]
        if isinstance(array, int | float):
            return array, None
        axes, chunks = [f"{name} {axis}" for axis in range(array.ndim)], [[length] for length in array.shape]
        directions = {"rows": self.row_edges, "responses": self.response_edges}
        for axis, (direction, edges) in zip(self.data.axes(name), directions.items(), strict=True):
            if axis is not None:
                axes[axis], chunks[axis] = direction, [end - start for start, end in pairwise(edges)]
        if is_dask(array):
            return array.rechunk(tuple(map(tuple, chunks))), axes
        blocks = cut(self.data, name, self.row_edges, self.response_edges)
        array = self._from_blocks([block for row in zip(*blocks, strict=True) for block in row], chunks, array.dtype)
        # Where there are several passes, it should travel only once.
        return array.persist() if len(self.row_edges) > 2 else array, axes

    def _each(self, values: Sequence[Any]) -> Any:
        """A vector with one value in each chunk."""
        return self._from_blocks([np.fromiter([own], object) for own in values], [[1] * len(values)], object)

    def _from_blocks(self, blocks: list[Any], chunks: list[list[int]], dtype: Any) -> Any:
        name = _key()
        graph = {(name, *place): block for place, block in zip(np.ndindex(*map(len, chunks)), blocks, strict=True)}
        return self._arrays.Array(graph, name, tuple(map(tuple, chunks)), meta=np.empty([0] * len(chunks), dtype))


def _answer(ask: Ask, names: list[str], first_row: Any, question: Any, *blocks: Any) -> Any:
    return ask(first_row[0], question[0], dict(zip(names, blocks, strict=True)))


def _key() -> str:
    return f"ogive-{uuid4().hex}"


def _edges(data: Data, direction: int) -> list[int]:
    """Along the rows (0) or the responses (1), those of the largest Dask array, which then need not move."""
    lazy = [(own, data.axes(name)[direction]) for name, own in data.arrays.items() if is_dask(own)]
    chunked = [(own.nbytes, own.chunks[axis]) for own, axis in lazy if axis is not None and own.shape[axis]]
    if not chunked:
        return []
    _, lengths = max(chunked, key=lambda own: own[0])
    return [0, *accumulate(filter(None, lengths))]
