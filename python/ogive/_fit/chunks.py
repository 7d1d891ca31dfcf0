"""Fits a grid of chunks. Functions that take a chunk run where it is, and return only sums or results."""

from collections.abc import Callable, Mapping
from functools import partial, reduce
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .grid import Grid
from .progress import Reporter
from .tables import dense

Plain: TypeAlias = dict[str, Any]
Sums: TypeAlias = tuple[int, NDArray[np.float64]]

_MERGED_AT_ONCE = 8


def fit(options: Plain, grid: Grid, report: Reporter) -> _native.Fits:
    if len(grid.row_edges) > 2:
        return _native.fit_in_chunks(options, _Source(options, grid), grid.data.is_matrix, report)
    count = len(grid.response_edges) - 1

    def parts(count_fitted: int, report: Reporter | None, is_partial: bool) -> Any:
        fitted = grid.map(partial(_fit_responses, options, report), [is_partial] * count)
        return grid.compute([fitted(0, at) for at in range(count_fitted)])

    states, passes = zip(*parts(count, report if grid.is_local else None, True), strict=True)
    fits = _native.Fits(states)
    if (fits.result("status", {}) == _native.status_names().index("invalid data")).all():
        # Taken as the whole, the first part raises the error that names the bad value.
        parts(1, None, False)
    report(len(fits), sum(passes))
    return fits


def _fit_responses(
    options: Plain, report: Reporter | None, _: int, is_partial: bool, chunk: Plain
) -> tuple[Plain, int]:
    """The state of the fits, and the number of passes."""
    total, forward = 0, report and report.next_part()

    def count(finished: int, passes: int) -> None:
        nonlocal total
        total = passes
        if forward:
            forward(finished, passes)

    return _native.fit_in_memory(options, made_dense(chunk), is_partial, count).state(), total


def made_dense(chunk: Plain) -> Plain:
    return {name: dense(block) for name, block in chunk.items()}


class _Source:
    """Answers the driver's questions about all rows."""

    _survey: Plain

    def __init__(self, options: Plain, grid: Grid) -> None:
        self._options, self._grid = options, grid

    def survey(self) -> Plain:
        """It is of the design, so the first responses serve for all."""
        (self._survey,) = self._merged(_native.survey_chunk, {0: ()}, partial(_native.merge_surveys, self._options))
        return self._survey_of(self._grid.data.responses)

    def sums(self, kind: int, responses: NDArray[np.uintp], parameters: NDArray[np.float64]) -> Sums:
        edges, points, questions = self._grid.response_edges, parameters.reshape(len(responses), -1), {}
        for at, (first, last) in enumerate(pairwise(np.searchsorted(responses, edges))):
            if first < last:
                survey, own = self._survey_of(edges[at + 1] - edges[at]), responses[first:last] - np.uintp(edges[at])
                questions[at] = survey, kind, own, points[first:last].ravel()
        rows, sums = zip(*self._merged(_sums, questions, _add), strict=True)
        return min(rows), np.concatenate(sums)

    def explain(self) -> None:
        """No response is valid, so the first ones show why."""
        self._merged(_native.explain_chunk, {0: (self._survey,)}, _neither)

    def _survey_of(self, responses: int) -> Plain:
        return self._survey | {"shape": self._survey["shape"] | {"responses": responses}}

    def _merged(self, ask: Callable[..., Any], questions: Mapping[int, Any], merge: Callable[[Any, Any], Any]) -> Any:
        """For some chunks of responses, the answers of all rows. They merge in a tree that the grid alone decides."""
        grid = self._grid
        each = [questions.get(at) for at in range(len(grid.response_edges) - 1)]
        answer, merge_all = grid.map(partial(_answer, ask, self._options), each), grid.task(partial(reduce, merge))

        def tree(rows: range, responses: int) -> Any:
            if len(rows) == 1:
                return answer(rows[0], responses)
            step = -(-len(rows) // _MERGED_AT_ONCE)
            return merge_all([tree(rows[start : start + step], responses) for start in range(0, len(rows), step)])

        return grid.compute([tree(range(len(grid.row_edges) - 1), at) for at in questions])


def _answer(ask: Callable[..., Any], options: Plain, first_row: int, question: tuple[Any, ...], chunk: Plain) -> Any:
    try:
        return ask(options, *question, made_dense(chunk))
    except ValueError as error:
        raise ValueError(f"{options['op']}: in the chunk that starts at row {first_row}: {error}") from None


def _sums(options: Plain, survey: Plain, kind: int, responses: Any, parameters: Any, chunk: Plain) -> Sums:
    # An array that has come over a network may lie at any address.
    responses, parameters = (np.require(own, requirements="A") for own in (responses, parameters))
    return _native.sum_chunk(options, survey, kind, responses, parameters, chunk)


def _add(first: Sums, second: Sums) -> Sums:
    # Infinite sums are the driver's to judge.
    with np.errstate(all="ignore"):
        return first[0] + second[0], first[1] + second[1]


def _neither(first: None, second: None) -> None:
    return None
