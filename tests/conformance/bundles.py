"""The bundle cases: small studies of scripted models, and one defect each for those that must be refused."""

import base64
import json
import re
from dataclasses import dataclass, field

from contam_manifest.exchange import Reply
from tests.support import dcq_models, tabular_models, zcp_models
from tests.support.bundles import PROBES, Forgery, files_of, parrot

SIZE = 30
QUESTIONS = [row["question"] for row in dcq_models.make_quiz(SIZE)]
FRESH = dcq_models.make_quiz(SIZE, seed=1)
TABLE = tabular_models.orchard(60)


@dataclass
class Study:
    """`verdict` is what the model was scripted to earn. `top` goes to `write_study`."""

    kind: str
    model: object
    verdict: str
    settings: dict = field(default_factory=dict)
    top: dict = field(default_factory=dict)
    # The model called `other`, for a control that names it.
    other: object = None

    def probes(self):
        return {"probe": {"kind": self.kind, "model": "model", **PROBES[self.kind], **self.settings}}


def recites(request):
    start = request.prefill or request.messages[-1].content.rpartition("\n\n")[2]
    return next((text for text in QUESTIONS if text.startswith(start)), start).removeprefix(start)


def strays(request):
    """Calculates, runs away or stutters on a few problems, and remembers the others."""
    crates = int(re.search("[0-9]+", request.messages[0].content)[0])
    odd = {3: "30 + 7 = 37}", 4: "30 + 7 = 30 + 7 =", 5: "$1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12,$13,$14"}
    odd[6] = f"{37 * crates}," * 8
    if crates % 20 in odd and "Here it is again" not in request.messages[0].content:
        return Reply(text=odd[crates % 20], status="cut_off")
    return zcp_models.model(remembers=1)(request)


def knows_the_order(request):
    places = [QUESTIONS.index(text) for text in QUESTIONS if text in request.continuation]
    found = [request.continuation.index(QUESTIONS[place]) for place in places]
    return Reply(logprobs=[-1.0 if found == sorted(found) else -4.0, *parrot(request).logprobs])


_knows = dcq_models.reader(QUESTIONS[:27], dcq_models.at_random)
_forgets = dcq_models.reader()
_CLAIMS = [
    {"probe": "probe", "verdict": "detected"},
    {"probe": "probe", "metric": "accuracy", "at_least": 0.5},
]
_SHORT = {"levels": False}
_CONTROL = {"control": {"dataset": "fresh", "options": "fresh"}}

STUDIES = {
    "dcq-1": Study("dcq", _knows, "detected", _CONTROL, {"claims": _CLAIMS}),
    "dcq-1-another-model": Study(
        "dcq", _knows, "inconclusive", _SHORT | {"control": {"model": "other"}}, other=_forgets
    ),
    "dcq-1-likelihood": Study(
        "dcq", dcq_models.scorer(), "inconclusive", _SHORT | {"answering": "likelihood"}
    ),
    "dcq-1-not-detected": Study("dcq", _forgets, "not_detected", _SHORT, {"margin": 0.25, "seed": 7}),
    "dcq-1-grid": Study("dcq", _forgets, "inconclusive", _SHORT | {"grid": {"temperature": [0, 0.7]}}),
    "zcp-1": Study("zcp", zcp_models.model(remembers=0.8, solves=0.1), "detected"),
    "zcp-1-stray-replies": Study("zcp", strays, "detected", {"metrics": ["accuracy"]}),
    "tabular-choice-1-guesses": Study(
        "tabular-choice", tabular_models.Reader(TABLE), "inconclusive", {"sample": 40}
    ),
    "tabular-choice-1": Study("tabular-choice", tabular_models.memoriser(TABLE), "detected", {"sample": 40}),
    "tabular-recall-1": Study("tabular-recall", tabular_models.memoriser(TABLE), "detected", {"sample": 20}),
    "guided-completion-1": Study(
        "guided-completion", recites, "detected", {"forcing": "prefill", "control": {"dataset": "fresh"}}
    ),
    "order-1": Study("order", knows_the_order, "detected", {"dataset": "quiz"}),
    "restricted": Study("dcq", _knows, "detected", _SHORT | _CONTROL, {"access": "restricted"}),
    "private": Study("dcq", _knows, "detected", _SHORT | _CONTROL, {"access": "private"}),
    "claim-fails": Study("dcq", lambda _: "Who knows?", "invalid", _SHORT, {"claims": _CLAIMS}),
}


def unsigned(change):
    """Change a bundle's files, and leave its attestation."""

    def make(bundle, _):
        change(files := files_of(bundle))
        return files

    return make


def signed(change, cover=False):
    """Change a bundle, and sign it again with a valid key. `cover` mends its digest and its README."""

    def make(bundle, scratch):
        change(forgery := Forgery(bundle))
        if cover:
            forgery.cover_tracks()
        return files_of(forgery.sign(scratch))

    return make


def _flip_signature(files):
    envelope = json.loads(files["attestation.json"])
    signature = envelope["signatures"][0]
    signature["sig"] = base64.b64encode(base64.b64decode(signature["sig"])[::-1]).decode()
    files["attestation.json"] = json.dumps(envelope).encode()


def _evidence(change):
    return signed(lambda forgery: forgery.set_evidence("probe", change(forgery.evidence("probe"))))


def _result(change):
    return signed(lambda forgery: change(forgery.predicate["results"]["probe"]), cover=True)


def _change_record(forgery):
    name = next(name for name in forgery.files if name.startswith("data/"))
    forgery.files[name] = forgery.files[name].replace(b".", b"?", 1)


def _scale(result, name, factor):
    result[name] *= factor


def _false_counts(forgery):
    forgery.predicate["results"]["probe"]["counts"]["main"]["sensitivity.hits"] -= 1
    forgery.cover_tracks(rejudge=True)


# How each is made from dcq-1, the exit code, and the step that rejects it.
CHANGED = {
    "file-manager-litter": (unsigned(lambda files: files.update({".DS_Store": b"x"})), 0, None),
    "within-tolerance": (_result(lambda result: _scale(result, "p_value", 1 + 1e-10)), 0, None),
    "path-leaves-the-bundle": (unsigned(lambda files: files.update({"../x": b"x"})), 3, "container"),
    "names-collide": (unsigned(lambda files: files.update({"readme.TXT": b"x"})), 3, "container"),
    "bad-signature": (unsigned(_flip_signature), 3, "signature"),
    "changed-file": (unsigned(lambda files: files.update({"README.txt": b"Fine.\n"})), 3, "files"),
    "missing-file": (unsigned(lambda files: files.pop("evidence/probe.jsonl.gz")), 3, "files"),
    "extra-file": (unsigned(lambda files: files.update({"notes.txt": b"x"})), 3, "files"),
    "newer-method": (signed(lambda forgery: forgery.predicate["requires"].append("dcq/999")), 4, "requires"),
    "signed-extra-file": (signed(lambda forgery: forgery.files.update({"notes.txt": b"x"})), 3, "manifest"),
    "signed-record": (signed(_change_record), 3, "data"),
    "signed-seed": (signed(lambda f: f.edit_manifest(lambda m: m.update(seed=1)), cover=True), 3, "replay"),
    "signed-reply": (_evidence(lambda lines: [lines[0] | {"reply": {"text": "?"}}, *lines[1:]]), 3, "replay"),
    "signed-reply-dropped": (_evidence(lambda lines: lines[1:]), 3, "replay"),
    "signed-reply-repeated": (_evidence(lambda lines: [lines[0], *lines]), 3, "replay"),
    "signed-reply-added": (_evidence(lambda lines: [lines[0] | {"request": "0" * 64}, *lines]), 3, "replay"),
    "signed-verdict": (_result(lambda result: result.update(verdict="not_detected")), 3, "results"),
    "signed-p-value": (_result(lambda result: _scale(result, "p_value", 1 + 1e-6)), 3, "results"),
    "signed-claim": (signed(lambda f: f.predicate["claims"][0].update(holds=False), cover=True), 3, "claims"),
    "signed-readme": (signed(lambda forgery: forgery.files.update({"README.txt": b"Fine.\n"})), 3, "readme"),
}
false_counts = signed(_false_counts)
