import json
import os
import shlex
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from contam_manifest.manifest.loading import load, parse
from contam_manifest.planning.draft import Draft, Entry
from tests.authoring.test_plan import obstacles, plan, says
from tests.build.support import reword, varied
from tests.data import test_hub, web
from tests.data.test_parquet import parquet
from tests.support import dcq_models, zcp_models
from tests.support.common import COMMAND, cli, reference_data, write_jsonl
from tests.support.server import serve
from tests.support.tabular_models import orchard
from tests.tabular.helpers import noise

SERVED = ("--backend", "openai", "--model", "mine")
TEXTS = [row["question"] for row in dcq_models.make_quiz(30)]


@pytest.fixture(autouse=True)
def study_folder(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    monkeypatch.chdir(tmp_path / "study")


def init(*arguments):
    done = cli("init", *arguments)
    assert done.returncode == 0, done.stderr
    return load("manifest.yaml")


def kinds(manifest):
    return {cell.spec.kind: cell for cell in manifest.cells}


def follow(data, model, *flags):
    """Run `init`, then each command that the last one names. Return the commands and the last output."""
    done, commands = cli("init", data, *flags), ["init"]
    with serve(model) as server:
        while commands[-1] != "verify":
            assert done.returncode == 0, done.stderr
            words = shlex.split(done.stderr.rpartition("Next: contam-manifest ")[2])
            commands.append(words[0])
            done = cli(*words, "--json" if words[0] == "verify" else f"--endpoint=subject={server.url}")
    assert done.returncode == 0, done.stderr
    return commands, json.loads(done.stdout)["results"]


def test_from_wine_to_a_verified_bundle():
    commands, results = follow(reference_data("tables/uci-wine.csv"), says("1"), *SERVED)
    assert (commands, set(results)) == (["init", "run", "verify"], {"choice", "recall"})


def test_from_worked_problems_through_a_build_to_a_verified_bundle():
    write_jsonl(Path("test.jsonl"), [varied(number) for number in range(24)])

    def model(request):
        return reword(request) if "<text>" in request.messages[0].content else "E"

    commands, results = follow("test.jsonl", model, *SERVED)
    assert commands == ["init", "build", "run", "verify"]
    assert set(results) == {"wording", "shortcut", "completion"}


def test_from_a_ready_quiz_and_its_control_to_a_detection():
    rows = dcq_models.make_quiz(60)
    write_jsonl(Path("quiz.jsonl"), rows)
    write_jsonl(Path("../quiz.jsonl"), dcq_models.make_quiz(60, seed=1))
    memoriser = dcq_models.reader(row["question"] for row in rows)

    def model(request):
        return memoriser(request) if "None of these" in request.messages[0].content else "some words"

    _, results = follow("quiz.jsonl", model, *SERVED, "--control", "../quiz.jsonl")
    assert results["wording"]["verdict"] == "detected"


def test_gsm8k_gets_builds_that_need_no_api_and_a_sample_that_can_clear_it():
    manifest = init(reference_data("gsm8k/test.jsonl"), "--no-pin")
    cells = kinds(manifest)
    assert set(cells) == {"dcq", "zcp", "order"}
    assert (cells["dcq"].spec.answering, cells["zcp"].spec.solves) == ("likelihood", False)
    assert manifest.datasets["quiz"].build.masked_model and manifest.datasets["twins"].build.model is None
    assert 400 < manifest.datasets["twins"].build.sample < 700
    assert "With no control it cannot give `detected` or" in manifest.source.decode()
    hint = manifest.source.decode().splitlines()[0].partition("$schema=")[2]
    jsonschema.validate(yaml.safe_load(manifest.source), json.loads(Path(hint).read_text()))


def test_a_large_table_gets_a_sample_that_reaches_not_detected():
    Path("trees.csv").write_text(orchard(300))
    assert kinds(init("trees.csv", "--no-pin"))["tabular-recall"].spec.sample == 50
    assert not obstacles(plan("manifest.yaml")["probes"]["recall"])


def test_a_probe_that_needs_thousands_of_items_does_not_get_them_unasked():
    Path("noise.csv").write_text(noise(900))
    probes = kinds(init("noise.csv", "--no-pin", "--backend=openai", "--model=m"))
    assert probes["tabular-choice"].spec.sample == 500


@pytest.mark.parametrize(
    ("benchmark", "field", "others"),
    [
        ("GSM8K", "question", {"answer": zcp_models.problem(3, 4)["answer"]}),
        ("MATH", "problem", {"solution": "So $\\boxed{2}$.", "level": "Level 1"}),
        ("MMLU", "question", {"subject": "law", "choices": list("wxyz"), "answer": 1}),
        ("HumanEval", "prompt", {"entry_point": "f", "canonical_solution": "pass", "test": ""}),
        ("GPQA", "Question", {"Correct Answer": "x", "Incorrect Answer 1": "y"}),
        ("my-dev", "a: [b", {"id": 7}),
    ],
)
def test_it_knows_the_shapes(benchmark, field, others):
    write_jsonl(Path("my-dev.jsonl"), [{field: text, **others} for text in TEXTS])
    manifest = init("my-dev.jsonl", *SERVED)
    spec = kinds(manifest)["dcq"].spec
    assert (spec.benchmark, spec.split, spec.fields) == (benchmark, "dev", [field])
    assert ("zcp" in kinds(manifest)) == (benchmark == "GSM8K")
    assert {d.access for d in manifest.datasets.values()} == {
        "restricted" if benchmark == "GPQA" else "public"
    }
    assert manifest.datasets["benchmark"].pin.records == len(TEXTS)


def test_a_url_is_pinned_where_it_is():
    with web.serve(lambda path: (200, {}, orchard(30).encode())) as server:
        url = f"http://127.0.0.1:{server.port}/trees.csv?raw=1"
        manifest = init(url, *SERVED, "--allow-local-url")
    spec = manifest.datasets["benchmark"]
    assert (spec.url, spec.pin.records, manifest.cells[0].spec.benchmark) == (url, 30, "trees")


def test_a_hub_id_is_pinned_to_its_commit(tmp_path, monkeypatch):
    monkeypatch.setattr(test_hub, "PARQUET", parquet(text=TEXTS))
    with web.serve(test_hub.hub_answer) as server:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.port}",
            "HF_HOME": str(tmp_path / "hf"),
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "*",
        }
        done = subprocess.run(
            [*COMMAND, "init", "owner/bench", *SERVED], env=environment, capture_output=True
        )
    assert done.returncode == 0, done.stderr
    spec = load("manifest.yaml").datasets["benchmark"]
    assert (spec.hub.revision, spec.hub.split, spec.pin.records) == (test_hub.COMMIT, "test", len(TEXTS))


def test_a_probe_whose_premise_is_broken_is_left_out_with_the_reason():
    write_jsonl(Path("sorted.jsonl"), [{"text": text} for text in sorted(TEXTS)])
    manifest = init("sorted.jsonl", "--no-pin")
    assert set(kinds(manifest)) == {"dcq"}
    assert b"# order is left out: The file is sorted" in manifest.source


def test_outside_data_is_copied_and_nothing_is_replaced():
    write_jsonl(Path("../parts/a.jsonl"), [{"text": text} for text in TEXTS[:15]])
    write_jsonl(Path("../parts/more/b.jsonl"), [{"text": text} for text in TEXTS[15:]])
    mine = write_jsonl(Path("data/parts/a.jsonl"), [{"mine": 1}])
    manifest = init("../parts", *SERVED, "--access", "private")
    spec = manifest.datasets["benchmark"]
    assert (spec.path, spec.pin.records, mine.read_text()) == ("data1/parts", 30, '{"mine": 1}\n')
    assert Path("data1/parts/a.jsonl").stat().st_mode & 0o077 == 0
    again = cli("init", "../parts", *SERVED)
    assert (again.returncode, Path("manifest.yaml").read_bytes()) == (2, manifest.source)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.jsonl"], "no such file or folder"),
        ([""], "DATA"),
        (["words.jsonl"], "no probe fits"),
        (["."], "would lie inside"),
        (["texts.jsonl", "--backend", "opnai"], "Did you mean 'openai'?"),
        (["texts.jsonl", "--backend", "openai"], "needs --model"),
        (["texts.jsonl", "--access", "secret"], "--access"),
        (["texts.jsonl", "--config", "main"], "for a Hub dataset"),
        (["texts.jsonl", "--control", "texts.jsonl"], "shares 30 records"),
        (["texts.jsonl", "--backend", "google", "--model", "x", "--small"], "cannot score"),
    ],
)
def test_bad_input_writes_nothing(arguments, words):
    write_jsonl(Path("texts.jsonl"), [{"text": text} for text in TEXTS])
    write_jsonl(Path("words.jsonl"), [{"word": "one"}, {"word": "two"}])
    done = cli("init", *arguments, "--no-pin")
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert len(list(Path().iterdir())) == 2


@given(
    st.text(min_size=1) | st.sampled_from(["null", "no", "1e3", "a\nseed: 1", "x]}", "*a", "a #b", "\x85"])
)
def test_no_value_or_remark_can_inject_yaml(text):
    probe = {"kind": "order", "model": "m", "dataset": "d", "fields": [text]}
    sections = {"datasets": {"d": {"path": text}}, "models": {"m": {"id": text}}, "probes": {"p": probe}}
    entries = ({name: Entry(fields, [text]) for name, fields in one.items()} for one in sections.values())
    written = parse(Draft(text, *entries, [text]).text().encode(), Path("m.yaml")).written
    assert written == {"spec": "contam-manifest/v1", "title": text, **sections}
