"""Writes the reference tables: `python conformance/generator/generate.py PATTERN`.

Each module of `families` yields its tables from `tables()`, and each module of `corners` lists `CORNERS`.
Those of `constraints.py` are named as in `simplex_constrain`, `simplex_log_jacobian` and `simplex_unconstrain`,
and those of `combinators.py` as their ops are, such as `truncated_normal_lpdf`.
"""

import argparse
import importlib
import itertools
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from archive import archive
from combinators import combinator_tables
from constraints import constraint_tables
from corner import pinned
from hessian import hessian_tables
from table import Table

HERE = Path(__file__).resolve().parent


def all_tables() -> Iterator[Table]:
    for path in sorted(HERE.glob("families/[!_]*.py")):
        yield from importlib.import_module(f"families.{path.stem}").tables()


def corner_tables(tables: Mapping[str, Table]) -> Iterator[tuple[str, Table]]:
    """Each with its folder."""
    for path in sorted(HERE.glob("corners/[!_]*.py")):
        corners = importlib.import_module(f"corners.{path.stem}").CORNERS
        for op in dict.fromkeys(corner.op for corner in corners):
            yield f"corners/{path.stem}", pinned(tables[op], [corner for corner in corners if corner.op == op])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", help="a regular expression for whole op names")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--corners", action="store_true", help="write the ops' corners, not their sampled tables")
    kind.add_argument("--hessian", action="store_true", help="write the tables of their second derivatives")
    parser.add_argument("--points", type=int, help="per region and type: by default 24, or 10 with --hessian")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=HERE.parent / "tables", help="the folder to write to")
    args = parser.parse_args()
    tables = {table.op: table for table in all_tables()}
    placed: Iterator[tuple[str, Table]]
    if args.corners:
        placed = corner_tables(tables)
    elif args.hessian:
        placed = (("hessian", table) for table in hessian_tables(tables.values()))
    else:
        placed = itertools.chain(
            (("", table) for table in tables.values()),
            (("constraints", table) for table in constraint_tables()),
            (("combinators", table) for table in combinator_tables()),
        )
    points = args.points or (10 if args.hessian else 24)
    chosen = [(args.out / folder, table) for folder, table in placed if re.fullmatch(args.pattern, table.op)]
    if not chosen:
        parser.error(f"no op matches {args.pattern}")
    np.seterr(over="ignore", under="ignore")
    for folder, table in chosen:
        start = time.process_time()
        folder.mkdir(parents=True, exist_ok=True)
        size = (folder / f"{table.op}.npz").write_bytes(archive(table, points, args.seed))
        print(f"{table.op}: {size / 1000:.1f} kB in {time.process_time() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main()
