"""Writes the measured errors into the docs.

    ogive conform --check table --json report.json
    python scripts/accuracy.py report.json

In each page of docs/, the lines between `<!-- accuracy: PATTERN -->` and `<!-- /accuracy -->` become a table of the
ops whose whole name matches the regular expression, and those after `<!-- accuracy devices -->` a list of the devices.
"""

import argparse
import json
import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

PLACE = re.compile(r"(<!-- accuracy(?:: (?P<pattern>.+?)| devices) -->\n)(?s:.*?)(<!-- /accuracy -->)")
TYPES = ("f64", "f32")

Worst = dict[str, dict[tuple[str, str], dict[bool, float]]]
"""By op, then by backend and type: the worst error of the value (False) and of any gradient (True)."""


def worst_errors(reports: list[dict[str, Any]]) -> Worst:
    worst: Worst = defaultdict(dict)
    for report in reports:
        for outcome in report["outcomes"]:
            for measure in outcome["measures"] if outcome["check"] == "table" else []:
                errors = worst[outcome["op"]].setdefault((report["backend"], outcome["dtype"]), {})
                error = math.inf if measure["error"] is None else measure["error"]
                is_gradient = measure["output"].startswith("d_")
                errors[is_gradient] = max(errors.get(is_gradient, 0.0), error)
    return worst


def table(worst: Worst, backends: list[str], pattern: str) -> str:
    columns = [(backend, dtype) for backend in backends for dtype in TYPES]
    ops = [op for op in worst if re.fullmatch(pattern, op)]
    if not ops:
        raise SystemExit(f"the report has no op that matches {pattern}")
    rows = [["Op", *(" ".join(column) for column in columns)], ["---", *["--:"] * len(columns)]]
    for op in ops:
        found = (sorted(worst[op].get(column, {}).items()) for column in columns)
        rows.append([f"`{op}`", *(" / ".join(f"{error:.1f}" for _, error in cell) or "not run" for cell in found)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("report", type=Path, help="what `ogive conform --json` wrote")
    parser.add_argument("--docs", type=Path, default=Path(__file__).resolve().parents[1] / "docs")
    args = parser.parse_args()
    reports = json.loads(args.report.read_text())["reports"]
    worst, backends = worst_errors(reports), list(dict.fromkeys(report["backend"] for report in reports))
    devices = "".join(f"- {report['backend']}: {report['device']}\n" for report in reports)

    def fill(place: re.Match[str]) -> str:
        return place[1] + (table(worst, backends, place["pattern"]) if place["pattern"] else devices) + place[3]

    pages = {path: PLACE.subn(fill, path.read_text()) for path in sorted(args.docs.glob("*.md"))}
    for path, (text, places) in pages.items():
        if places:
            path.write_text(text)
            print(f"{path.name}: {places} places")


if __name__ == "__main__":
    main()
