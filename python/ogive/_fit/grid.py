"""A fit's arrays, cut into chunks of rows by chunks of responses."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

from .data import Data
from .tables import is_sparse

Ask: TypeAlias = Callable[[int, Any, dict[str, Any]], Any]
"""Takes a chunk's first row, the question for its responses, and its arrays."""


class Grid:
    """In this process, where a task is a plain call."""

    is_local = True

    def __init__(self, data: Data, row_edges: list[int], response_edges: list[int]) -> None:
        self.data, self.row_edges, self.response_edges = data, row_edges, response_edges
        self._blocks = {name: cut(data, name, row_edges, response_edges) for name in data.arrays}

    def map(self, ask: Ask, questions: Sequence[Any]) -> Callable[[int, int], Any]:
        """Gives the answer at a place in the grid, as a task would. Each chunk of responses has its own question."""

        def answer(rows: int, responses: int) -> Any:
            chunk = {name: own[responses % len(own)][rows % len(own[0])] for name, own in self._blocks.items()}
            return ask(self.row_edges[rows], questions[responses], chunk)

        return answer

    def task(self, function: Callable[..., Any]) -> Any:
        """Makes a function take what tasks return."""
        return function

    def compute(self, results: list[Any]) -> Any:
        """The values of what tasks have returned."""
        return results


def cut(data: Data, name: str, row_edges: list[int], response_edges: list[int]) -> list[list[Any]]:
    """For each chunk of responses, the blocks of rows of an array in memory. Where it broadcasts, there is just one."""
    row_axis, response_axis = data.axes(name)
    return [_split(part, row_axis, row_edges) for part in _split(data.arrays[name], response_axis, response_edges)]


def _split(array: Any, axis: int | None, edges: list[int]) -> list[Any]:
    if axis is None or len(edges) <= 2:
        return [array]
    if is_sparse(array):
        # In any other format, each slice would take the time of the whole.
        array = array.tocsc() if axis else array.tocsr()
    return [array[:, start:end] if axis else array[start:end] for start, end in pairwise(edges)]
