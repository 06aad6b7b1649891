"""How often each verdict falls to scripted models, over seeds.

Run `python -m tests.tabular.simulate [STUDIES] [CSV...]`.
"""

import sys
from collections import Counter
from pathlib import Path

from contam_manifest.probes.observe import observe
from contam_manifest.stats.verdicts import decide
from tests.support import tabular_models as models
from tests.support.scripted import asker
from tests.tabular.helpers import planned

ALPHA, MARGIN, MOST_ROWS = 0.01, 0.10, 600
# Each model's way of guessing, and the share of the rows that it remembers.
MODELS = [
    (models.Reader, 0),
    (models.Commonest, 0),
    (models.Regressor, 0),
    (models.Bayesian, 0),
    (models.Reader, MARGIN),
    (models.Rarest, MARGIN),
    (models.Reader, 0.5),
]


def simulate(kind, text, studies):
    dataset = models.table(text)
    sample = MOST_ROWS if len(dataset.records) > MOST_ROWS else None
    subjects = [guesser(text) for guesser, _ in MODELS]
    verdicts = [Counter() for _ in MODELS]
    for seed in range(studies):
        probe, plan = planned(
            kind, dataset, seed, sample=sample, **({"forcing": "instruction"} if kind == "recall" else {})
        )
        for subject, (_, share), seen in zip(subjects, MODELS, verdicts, strict=True):
            subject.remember(share, seed)
            finding = probe.judge(observe(probe, plan, asker(subject)).counts, None, ALPHA)
            seen[decide([finding], ALPHA, MARGIN)[0].verdict] += 1
    return verdicts


def main(studies="100", *paths):
    tables = {Path(path).name: Path(path).read_text() for path in paths} or {"generated": models.orchard()}
    for name, text in tables.items():
        for kind in ("choice", "recall"):
            for (guesser, share), seen in zip(MODELS, simulate(kind, text, int(studies)), strict=True):
                print(f"{name} {kind} {guesser.__name__} remembering {share:.0%}: {dict(seen)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
