"""Writes the reference tables: `python conformance/generator/generate.py PATTERN`.

Each module of `families` yields its tables from `tables()`.
"""

import argparse
import importlib
import re
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from archive import archive
from table import Table

HERE = Path(__file__).resolve().parent


def all_tables() -> Iterator[Table]:
    for path in sorted(HERE.glob("families/[!_]*.py")):
        yield from importlib.import_module(f"families.{path.stem}").tables()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", help="a regular expression for whole op names")
    parser.add_argument("--points", type=int, default=24, help="per region and type")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=HERE.parent / "tables", help="the folder to write to")
    args = parser.parse_args()
    tables = [table for table in all_tables() if re.fullmatch(args.pattern, table.op)]
    if not tables:
        parser.error(f"no op matches {args.pattern}")
    args.out.mkdir(parents=True, exist_ok=True)
    np.seterr(over="ignore", under="ignore")
    for table in tables:
        start = time.process_time()
        size = (args.out / f"{table.op}.npz").write_bytes(archive(table, args.points, args.seed))
        print(f"{table.op}: {size / 1000:.1f} kB in {time.process_time() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main()
