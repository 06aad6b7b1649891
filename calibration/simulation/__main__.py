"""Run every scenario, and write the results and the page. Exits 1 if a rule errs more often than alpha."""

import sys

from calibration.simulation import dcq, guided, order, page, tabular_choice, tabular_recall, zcp
from calibration.simulation.scenario import COUNTED, simulate

PROBES = (dcq, zcp, tabular_choice, tabular_recall, guided, order)


def main() -> int:
    results = []
    for probe in PROBES:
        for rates in map(simulate, probe.scenarios()):
            results.append(rates)
            found = f"{rates.count} {COUNTED[rates.table]}" + (", MISSED" if rates.breaks_promise else "")
            print(f"{rates.table}: {rates.rule}: {rates.model}, n = {rates.size}: {found}", flush=True)
    page.RESULTS.parent.mkdir(exist_ok=True)
    page.RESULTS.write_text(page.as_json(results), "utf-8")
    page.PAGE.write_text(page.with_tables(page.PAGE.read_text("utf-8"), results), "utf-8")
    return any(rates.breaks_promise for rates in results)


if __name__ == "__main__":
    sys.exit(main())
