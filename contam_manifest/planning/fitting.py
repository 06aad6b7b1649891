"""Trying a draft on its data: a probe that cannot work is dropped, and each other one gets its sample."""

import math
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from contam_manifest.errors import InputError
from contam_manifest.manifest.loading import parse
from contam_manifest.planning.draft import Draft, Entry
from contam_manifest.planning.forecast import out_of_reach
from contam_manifest.planning.power import MOST_ITEMS, Outlook
from contam_manifest.planning.proposal import MODEL
from contam_manifest.planning.stand_ins import with_stand_ins
from contam_manifest.probes.base import Counts, Data
from contam_manifest.study import Arm, plan_cell

# The sample of a first look, and of a probe that cannot give `not_detected` however large it is.
_MODEST = 150
# Room for the error of the simulation, and for items that a probe skips.
_HEADROOM = 1.1
_STEP = 25


def fit(draft: Draft, path: Path, data: Data) -> None:
    """Change the draft until its every probe can run on this data. Raises InputError if none can."""
    faults = []
    for name in list(draft.probes):
        try:
            _fit_probe(draft, name, path, data)
        except InputError as error:
            reason = str(error).removeprefix(f"{path}: ").removeprefix(f"probe '{name}': ")
            faults.append(f"{draft.probes.pop(name).fields['kind']} is left out: {reason}")
    if not draft.probes:
        raise InputError("\n  ".join(["no probe fits this data, so nothing was written.", *faults]))
    draft.remarks += faults
    manifest = parse(draft.text().encode(), path)
    used = {name for cell in manifest.cells for name in cell.dataset_names}
    draft.datasets = {name: entry for name, entry in draft.datasets.items() if name in used}
    builds = [build for name in used if (build := manifest.datasets[name].build)]
    asked = {MODEL, *(model for build in builds for model in build.model_names().values())}
    draft.models = {name: entry for name, entry in draft.models.items() if name in asked}


def _fit_probe(draft: Draft, name: str, path: Path, data: Data) -> None:
    trial = deepcopy(draft)
    _set_samples(trial, name, [_MODEST] * len(_arms(trial.probes[name])))
    try:
        arms, outlook = _look(trial, name, path, data)
    except InputError:
        # There may be fewer usable items than that.
        arms, outlook = _look(draft, name, path, data)
    usable = _usable(arms[0].plan.counts)
    needed = outlook.items_needed(outlook.habits[:1], min(usable, MOST_ITEMS))
    if needed:
        wanted = _STEP * math.ceil(_HEADROOM * needed / _STEP)
    else:
        wanted = usable if outlook.clears(outlook.habits[:1], MOST_ITEMS) else _MODEST
    # Where few would be left over, all are probed: that leaves the author one choice less to defend.
    _set_samples(draft, name, [wanted if 1.25 * wanted < _usable(arm.plan.counts) else None for arm in arms])

    arms, outlook = _look(draft, name, path, data)
    remarks = draft.probes[name].remarks
    obstacles = list(out_of_reach(arms[0].cell, outlook))
    uncontrolled = [f"`{obstacle.verdict}`" for obstacle in obstacles if obstacle.code == "no_control"]
    if uncontrolled:
        remarks.append(
            f"With no control it cannot give {' or '.join(uncontrolled)}. `init --control DATA` adds one: "
            "data of the same form that the model cannot have seen."
        )
    remarks += [f"`{o.verdict}` is out of reach. {o.text}" for o in obstacles if o.code != "no_control"]
    if needed and all(obstacle.verdict != "not_detected" for obstacle in obstacles):
        remarks.append(f"`not_detected` takes about {needed} items if the model {outlook.habits[0].words}.")


def _look(draft: Draft, name: str, path: Path, data: Data) -> tuple[list[Arm], Outlook]:
    manifest = parse(draft.text().encode(), path)
    (cell,) = manifest.cells_named(name)
    whole = with_stand_ins(manifest, data, cell.dataset_names)
    arms = plan_cell(manifest, cell, whole)
    outlook = Outlook(manifest, arms, whole.keys() - data.keys())
    if premise := outlook.broken_premise():
        raise InputError(premise.text)
    return arms, outlook


def _arms(probe: Entry) -> list[dict[str, Any]]:
    return [probe.fields, *([probe.fields["control"]] if "control" in probe.fields else [])]


def _usable(counts: Counts) -> int:
    return int(counts["records"] - counts["duplicates"] - counts.get("too_short", 0))


def _set_samples(draft: Draft, name: str, samples: Sequence[int | None]) -> None:
    """Where an arm has a build, that takes the sample: the probe then runs however many it rejects."""
    for arm, sample in zip(_arms(draft.probes[name]), samples, strict=True):
        partner = draft.datasets.get(str(arm.get("options") or arm.get("reference")))
        if sample:
            (partner.fields.get("build", arm) if partner else arm)["sample"] = sample
