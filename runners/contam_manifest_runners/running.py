"""Running a manifest: from its data and its models to a signed bundle."""

import hashlib
import logging
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from contam_manifest.bundle.keys import fingerprint, load_signing_key
from contam_manifest.bundle.layout import datasets_needed
from contam_manifest.bundle.writing import check_destination, write_bundle
from contam_manifest.data.dataset import Dataset
from contam_manifest.errors import ContamError, InputError, RunError, suggest
from contam_manifest.exchange import Request
from contam_manifest.manifest.document import Cell, Manifest
from contam_manifest.probes.observe import Observation, observe
from contam_manifest.study import Arm, Conclusions, plan_cell
from contam_manifest_runners.engine import Engine, MissingRepliesError
from contam_manifest_runners.journal import StoppedError, make_folder
from contam_manifest_runners.options import RunOptions
from contam_manifest_runners.sources import fetch_datasets

logger = logging.getLogger(__name__)

# By cell, then by arm.
Observations = dict[str, dict[str, Observation]]


@dataclass(frozen=True)
class Run:
    """A signed study or, after a partial run, the cells that a bundle still waits for."""

    conclusions: Conclusions | None = None
    signer: str | None = None
    runner: Mapping[str, Any] | None = None
    waiting: Sequence[str] = ()

    @property
    def exit_code(self) -> int:
        return 10 if self.conclusions and not all(claim.holds for claim in self.conclusions.claims) else 0


def run_study(
    manifest: Manifest,
    out: Path,
    options: RunOptions,
    *,
    key: Path | None = None,
    data: Mapping[str, Dataset] | None = None,
    only: Collection[str] = (),
    data_paths: Mapping[str, Path] | None = None,
    allow_local_url: bool = False,
    journal_folder: Path | None = None,
) -> Run:
    """Ask for what the journal lacks and, once every cell is there, write the bundle to `out`.

    `data` holds datasets that are loaded already, and `data_paths` the user's own copies. All that can be
    checked is checked before the first request. RunError means that the same call resumes.
    """
    chosen = select(manifest, only)
    partial = len(chosen) < sum(len(cell.arms) for cell in manifest.cells)
    loaded = dict(data or {})

    def plan(cells: Sequence[Cell], names: Collection[str]) -> list[Arm]:
        if lacking := sorted(set(names) - loaded.keys()):
            loaded.update(
                fetch_datasets(manifest, lacking, overrides=data_paths or {}, allow_local_url=allow_local_url)
            )
        return [arm for cell in cells for arm in plan_cell(manifest, cell, loaded)]

    with Engine(manifest, options, journal_folder) as engine:
        check_destination(out)
        cells = [cell for cell in manifest.cells if any((cell.name, role) in chosen for role in cell.arms)]
        arms = plan(
            cells, {n for c in cells for n in c.dataset_names} if partial else datasets_needed(manifest)
        )
        # A node that only fills a journal has no use for a key, and should not make one.
        signing_key = None if partial and key is None else load_signing_key(key)
        with nullcontext() if partial else _claim(engine.folder, out):
            seen = observe_arms(engine, [arm for arm in arms if (arm.cell.name, arm.role) in chosen])
            if partial:
                try:
                    arms += plan(
                        [cell for cell in manifest.cells if cell not in cells], datasets_needed(manifest)
                    )
                    _recall(engine, [arm for arm in arms if (arm.cell.name, arm.role) not in chosen], seen)
                except ContamError as error:
                    logger.info("no bundle can be made here yet: %s", error)
                waiting = [
                    cell.name for cell in manifest.cells if len(seen.get(cell.name, ())) < len(cell.arms)
                ]
                if waiting:
                    engine.suspend()
                    return Run(waiting=waiting)
            signing_key = signing_key or load_signing_key(key)
            runner = engine.describe()
            conclusions = write_bundle(out, manifest, loaded, seen, runner, signing_key)
        engine.finish()
    return Run(conclusions, fingerprint(signing_key.public_key()), runner)


def select(manifest: Manifest, only: Collection[str]) -> set[tuple[str, str]]:
    """Return the cell and the role of each arm that `only` names, or of all arms if it is empty."""
    by_selector: dict[str, set[tuple[str, str]]] = {}
    for cell in manifest.cells:
        for role, spec in cell.arms.items():
            # A control may ask another model than its cell's label says, perhaps on another machine.
            settings = {"dataset": cell.spec.dataset, **cell.labels, "model": spec.model}
            for selector in (
                cell.probe,
                cell.name,
                *(f"{field}={value}" for field, value in settings.items()),
            ):
                by_selector.setdefault(selector, set()).add((cell.name, role))
    for selector in only:
        if selector not in by_selector:
            raise InputError(f"--only '{selector}' selects nothing. {suggest(selector, by_selector)}")
    return {arm for selector in only or by_selector for arm in by_selector[selector]}


def observe_arms(engine: Engine, arms: Sequence[Arm]) -> Observations:
    """Observe every arm, model by model. One that fails does not stop the others; RunError names it after."""
    seen: Observations = {}
    unfinished = _recall(engine, arms, seen)
    models = list(dict.fromkeys(arm.probe.spec.model for arm in arms))
    unfinished.sort(key=lambda entry: models.index(entry[0].probe.spec.model))
    for arm, _ in unfinished:
        with _blaming(arm):
            engine.admit(arm.probe.spec.model, arm.probe.needs(), _datasets(arm))
    failures = _Failures()
    ready = []
    for arm, requests in unfinished:
        with failures.catching(arm), _blaming(arm):
            engine.prepare(arm.probe.spec.model, requests, arm.probe.needs(), _datasets(arm))
            ready.append(arm)
    del unfinished
    for position, arm in enumerate(ready, 1):
        label = f"[{position}/{len(ready)}] {_name(arm)}"
        ask = engine.ask(arm.probe.spec.model, label=label, needs=arm.probe.needs(), datasets=_datasets(arm))
        with failures.catching(arm), _blaming(arm):
            seen.setdefault(arm.cell.name, {})[arm.role] = observe(arm.probe, arm.plan, ask)
    failures.raise_any()
    return seen


def _recall(engine: Engine, arms: Sequence[Arm], seen: Observations) -> list[tuple[Arm, Sequence[Request]]]:
    """Observe the arms that the journal has whole. Return the others, with a sample of what each lacks."""
    unfinished: list[tuple[Arm, Sequence[Request]]] = []
    for arm in arms:
        try:
            observation = observe(arm.probe, arm.plan, engine.recall(arm.probe.spec.model))
            seen.setdefault(arm.cell.name, {})[arm.role] = observation
        except MissingRepliesError as missing:
            unfinished.append((arm, list({(r.needs, not r.messages): r for r in missing.requests}.values())))
    return unfinished


class _Failures:
    """The arms that failed, by their error."""

    def __init__(self) -> None:
        self._arms: dict[str, list[str]] = {}

    @contextmanager
    def catching(self, arm: Arm) -> Iterator[None]:
        try:
            yield
        except RunError as error:
            first = str(error) not in self._arms
            self._arms.setdefault(str(error), []).append(_name(arm))
            if isinstance(error, StoppedError):
                self.raise_any()
            if first:
                logger.warning("%s failed: %s", _name(arm), error)

    def raise_any(self) -> None:
        if self._arms:
            lines = [f"  {', '.join(names)}: {error}" for error, names in self._arms.items()]
            raise RunError(
                "\n".join(["the study is not finished, so no bundle was written.", *lines])
                + "\nThe replies so far are in the journal, and the same command resumes."
            )


@contextmanager
def _blaming(arm: Arm) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"probe '{_name(arm)}': {error}") from None


def _name(arm: Arm) -> str:
    return arm.cell.name if arm.role == "main" else f"{arm.cell.name} (control)"


def _datasets(arm: Arm) -> set[str]:
    return set(arm.probe.spec.dataset_names().values())


@contextmanager
def _claim(folder: Path, out: Path) -> Iterator[None]:
    """Keep a second run from paying for a bundle whose place this one will take. A kill frees the lock."""
    make_folder(folder)
    name = hashlib.sha256(os.fsencode(out.resolve())).hexdigest()[:16]
    lock = FileLock(folder / f".out-{name}.lock", mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing to {out}. Wait for it, or name another --out.") from None
    try:
        yield
    finally:
        lock.release()
