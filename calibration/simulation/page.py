"""The results as a JSON file, and as the tables of docs/simulation.md."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from calibration.pages import fill, markdown
from calibration.simulation.scenario import COUNTED, Rates, Table

_ROOT = Path(__file__).parents[2]
RESULTS = _ROOT / "calibration/results/simulation.json"
PAGE = _ROOT / "docs/simulation.md"


def as_json(results: Sequence[Rates]) -> str:
    return "[\n" + ",\n".join(f"  {json.dumps(asdict(rates))}" for rates in results) + "\n]\n"


def with_tables(page: str, results: Sequence[Rates]) -> str:
    tables: dict[str, str] = {name: _table(name, [r for r in results if r.table == name]) for name in COUNTED}
    return fill(page, tables)


def _table(name: Table, results: Sequence[Rates]) -> str:
    head = ["rule", "the model", "n", f"`{COUNTED[name]}`", "95% interval", "paper"]
    width = len(head) if any(map(_paper, results)) else len(head) - 1
    rows = [head, ["---", "---", *["--:"] * 4], *map(_row, results)]
    return markdown(row[:width] for row in rows)


def _row(rates: Rates) -> list[str]:
    low, high = rates.interval
    return [
        rates.rule,
        rates.model,
        f"{rates.size:,}" + (f" + {rates.control_size:,}" if rates.control_size else ""),
        f"{rates.count / rates.studies:.2%}" + (" **missed**" if rates.breaks_promise else ""),
        f"{100 * low:.2f} to {100 * high:.2f}",
        _paper(rates),
    ]


def _paper(rates: Rates) -> str:
    if rates.paper_flags is not None:
        return f"{rates.paper_flags / rates.studies:.1%}"
    return "" if rates.paper_level is None else f"level {rates.paper_level:.2f}"
