"""The file of one table, which `src/table/file.rs` reads.

`index` is JSON: the arguments, the outputs, and for each type its regions. The other arrays are flat, and run through
the regions, then the arguments or outputs, then the points:

- `TYPE_inputs`;
- `TYPE_nearest`, the true results rounded to the type;
- `TYPE_remainder`, what that rounding left, in 128ths of epsilon times the result;
- `TYPE_sensitivity`, 16 times its base-2 logarithm, or one of the codes below.
"""

import io
import json
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
from draw import Draw
from hessian import WIDE_SUFFIX, second_truths
from mpmath import mp
from table import Edge, SignedZero, Table
from truth import Truth, truths

UNCHECKED, SIGNED, INSENSITIVE = -32768, -32767, -32766

Entry = tuple[float, int, int]


def entry(truth: Truth | None, draw: Draw) -> Entry:
    if truth is None:
        return 0.0, 0, UNCHECKED
    value, sensitivity = truth
    nearest = float(draw.rounded(float(value)))
    remainder = round(float((value - nearest) / abs(nearest)) / draw.eps * 128) if normal(nearest, draw) else 0
    code = float(16 * mp.log(sensitivity, 2)) if sensitivity else INSENSITIVE
    return nearest, remainder, round(min(max(code, INSENSITIVE), 32767))


def normal(x: float, draw: Draw) -> bool:
    return draw.min <= abs(x) <= draw.max


def stated(edge: Edge, output: str, size: int) -> list[Entry]:
    if output not in edge.outputs:
        return [(0.0, 0, UNCHECKED)] * size
    values = np.ravel(np.array(edge.outputs[output], object))
    return [(float(x), 0, SIGNED if isinstance(x, SignedZero) else INSENSITIVE) for x in np.broadcast_to(values, size)]


class Section:
    """The regions of one type."""

    def __init__(self, table: Table) -> None:
        self.real = [i for i, name in enumerate(table.args) if name not in table.whole]
        self.table = table
        if table.moved:
            self.outputs = [f"hv_{name}" for name in table.moved]
        elif table.hessian:
            self.outputs = table.second_derivatives
        else:
            self.outputs = ["value", *(f"d_{table.args[i]}" for i in self.real)]
        self.regions: list[dict[str, Any]] = []
        self.inputs: list[float] = []
        self.entries: list[Entry] = []

    def sizes(self, point: Sequence[Any]) -> list[int]:
        if self.table.moved:
            return [np.size(point[self.table.args.index(name)]) for name in self.table.moved]
        return [1] * len(self.outputs) if self.table.hessian else [1, *(np.size(point[i]) for i in self.real)]

    def add(self, name: str, kind: str, points: Sequence[Sequence[Any]], rows: Sequence[list[Entry]]) -> None:
        shapes = [np.shape(arg) for arg in points[0]]
        self.regions.append({"name": name, "kind": kind, "points": len(points), "shapes": shapes})
        self.inputs += [x for column in zip(*points, strict=True) for x in np.ravel(column)]
        start = 0
        for size in self.sizes(points[0]):
            self.entries += [entry for row in rows for entry in row[start : start + size]]
            start += size


def section(table: Table, dtype: str, n: int, seed: int) -> Section:
    result = Section(table)
    for region in table.regions:
        if dtype not in region.dtypes:
            continue
        draw = Draw(dtype, n, seed, f"{table.seed_name or table.op} {region.name.removesuffix(WIDE_SUFFIX)}")
        sample = region.sample(draw)
        if set(sample) != set(table.args):
            raise ValueError(f"{table.op}, {region.name}: gives {list(sample)}, but the reference takes {table.args}")
        columns = [np.atleast_1d(draw.rounded(sample[name])) for name in table.args]
        (count,) = np.broadcast_shapes(*(column.shape[:1] for column in columns))
        points = list(zip(*(np.broadcast_to(c, (count, *c.shape[1:])) for c in columns), strict=True))
        if not points:
            raise ValueError(f"{table.op}, {region.name}: gives no point in {dtype}")
        found = (second_truths(table, region, p, draw) if table.hessian else truths(table, p, draw) for p in points)
        # A product is the first gradients of its reference, which follow the value.
        rows = [[entry(truth, draw) for truth in row[1 if table.moved else 0 :]] for row in found]
        result.add(region.name, "strict" if region.strict else "sampled", points, rows)
        if region.ceilings:
            if not set(region.ceilings) <= set(result.outputs):
                raise ValueError(f"{table.op}: the ceilings {region.ceilings} do not fit {result.outputs}")
            result.regions[-1]["ceilings"] = region.ceilings

    draw = Draw(dtype, n, seed, f"{table.op} edges")
    by_shapes: dict[Any, list[Edge]] = {}
    for edge in table.edges(draw) if callable(table.edges) else table.edges:
        if len(edge.args) != len(table.args) or not set(edge.outputs) <= {"value", *result.outputs}:
            raise ValueError(f"{table.op}: the edge {edge.args} does not fit {table.args} and {result.outputs}")
        by_shapes.setdefault(tuple(np.shape(arg) for arg in edge.args), []).append(edge)
    for edges in by_shapes.values():
        outputs = list(zip(result.outputs, result.sizes(edges[0].args), strict=True))
        rows = [[entry for output, size in outputs for entry in stated(edge, output, size)] for edge in edges]
        result.add("edges", "edges", [edge.args for edge in edges], rows)
    return result


def archive(table: Table, n: int, seed: int) -> bytes:
    """The .npz file, with the same bytes on every run."""
    index: dict[str, Any] = {"args": table.args, "outputs": Section(table).outputs, "regions": {}}
    arrays = {}
    for dtype, numpy_type in ("f64", "<f8"), ("f32", "<f4"):
        found = section(table, dtype, n, seed)
        nearest, remainder, sensitivity = ([entry[i] for entry in found.entries] for i in range(3))
        index["regions"][dtype] = found.regions
        arrays[f"{dtype}_inputs"] = np.array(found.inputs, numpy_type)
        arrays[f"{dtype}_nearest"] = np.array(nearest, numpy_type)
        arrays[f"{dtype}_remainder"] = np.array(remainder, "i1")
        arrays[f"{dtype}_sensitivity"] = np.array(sensitivity, "<i2")
    arrays["index"] = np.frombuffer(json.dumps(index, separators=(",", ":")).encode(), "u1")

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        for name, array in arrays.items():
            member = io.BytesIO()
            np.save(member, array)
            # A `ZipInfo` has a fixed date, where `np.savez` would write today's.
            file.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()
