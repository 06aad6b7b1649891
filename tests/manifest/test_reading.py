from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contam_manifest.errors import ContamError, InputError, UnsupportedError
from contam_manifest.manifest.loading import parse
from tests.support.common import cli

VALID = """\
spec: contam-manifest/v1
datasets:
  table: {path: table.csv}
  remote:
    hub: {id: a/b, split: test}
models:
  small: {id: a/model}
probes:
  rows:
    kind: tabular-choice
    model: small
    dataset: table
    sample: 100
claims:
  - {probe: rows, verdict: not_detected}
"""


def read(text):
    return parse(text.encode(), Path("study.yaml"))


def faults(text):
    with pytest.raises(InputError) as error:
        read(text)
    return str(error.value)


def test_scalars_take_their_fields_type():
    digest = "1" * 31 + "e" + "2" * 32
    text = VALID.replace("split: test", "split: no, revision: 0123456") + "alpha: 1e-3\ntitle: 2024\n"
    text = text.replace(
        "table.csv", f"table.csv, pin: {{records: 1, sha256: {digest}, merkle_root: {digest}}}"
    )
    manifest = read(text)
    hub = manifest.datasets["remote"].hub
    assert (manifest.alpha, manifest.title, hub.split, hub.revision) == (0.001, "2024", "no", "0123456")
    assert manifest.datasets["table"].pin.merkle_root == digest


def test_free_json_follows_yaml_1_2():
    model = "{backend: openai, id: m, extra_body: {a: [no, true, 1e-3, '7', null, 7]}}"
    assert read(VALID.replace("{id: a/model}", model)).models["small"].extra_body == {
        "a": ["no", True, 0.001, "7", None, 7]
    }


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("sample: 100", "sample: 100\n    sample: 5", 14, "already set on line 13"),
        ("sample:", "sampel:", 13, "Did you mean 'sample'?"),
        ("    sample", "\tsample", 13, "tab. Use spaces"),
        ("model: small", "model: smal", 11, "no model 'smal'. Did you mean 'small'?"),
        ("dataset: table", "dataset: tabel", 12, "Did you mean 'table'?"),
        ("tabular-choice", "tabular_choice", 10, "Did you mean 'tabular-choice'?"),
        ("    kind: tabular-choice\n", "", 9, "`kind` is missing"),
        ("    model: small\n", "", 9, "`model` is missing"),
        ("sample: 100", "sample: many", 13, "expected a whole number, found 'many'"),
        ("sample: 100", "sample: 0", 13, "greater than or equal to 1"),
        ("sample: 100", "control: {sample: 5}", 13, "another `model` or another `dataset`"),
        ("sample: 100", "control: small", 13, "the fields to replace"),
        ("sample: 100", "grid: {model: small}", 13, "a list of values"),
        ("sample: 100", "grid: {temperature: [1, 1.0]}", 13, "same value twice"),
        ("sample: 100", "<<: {sample: 1}", 13, "merge keys"),
        ("sample: 100", "sample: !!python/object/apply:os.getcwd []", 13, "tags"),
        ("sample: 100", "sample: *nowhere", 13, "anchor"),
        ("probe: rows", "probe: row", 15, "Did you mean 'rows'?"),
        ("verdict: not_detected", "verdict: clean", 15, "'not_detected'"),
        ("verdict: not_detected", "metric: efect, at_most: 1", 15, "Did you mean 'effect'?"),
        ("verdict: not_detected", "metric: effect", 15, "`at_most` or `at_least`"),
        ("claims:", "alpha: 0.5\nclaims:", 14, "less than or equal to 0.05"),
        ("claims:", "margin: 0.9\nclaims:", 14, "less than or equal to 0.25"),
        ("claims:", "---\nclaims:", 14, "second YAML document"),
        ("{id: a/model}", "{id: a/model, endpoint: 'http://localhost'}", 7, "unknown field 'endpoint'"),
    ],
)
def test_a_fault_is_named_with_its_line_and_fix(old, new, line, words):
    assert any(
        f.startswith(f"study.yaml:{line}: ") and words in f
        for f in faults(VALID.replace(old, new)).split("\n")
    )


def test_all_faults_come_at_once():
    text = (
        VALID.replace("sample:", "sampel:")
        .replace("model: small", "model: x")
        .replace("probe: rows", "probe: y")
    )
    lines = [fault.split(":")[1] for fault in faults(text + "alpha: 2\n").split("\n")]
    assert lines == ["11", "13", "15", "16"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("- a", "YAML mapping"),
        (
            "a: &a0 [x]\n" + "".join(f"k{i}: &a{i + 1} [{f'*a{i}, ' * 10}]\n" for i in range(9)),
            "aliases expanded",
        ),
        (f"a: &a {'x' * 500_000}\nb: [{'*a, ' * 1000}]", "aliases expanded"),
        ("a: " + "[" * 100_000, "nest"),
        ("a: " + "[" * 33 + "]" * 33, "32 levels"),
        ("a: &a0 x\n" + "".join(f"k{i}: &a{i + 1} [*a{i}]\n" for i in range(2000)), "32 levels"),
        ("a: &a [*a]", "anchor"),
        ("#" * (2**20 + 1), "bytes at most"),
        (VALID + "seed: 99999999999999999999", "smaller number"),
    ],
    ids=lambda text: text[:20],
)
def test_limits(text, words):
    assert words in faults(text)


@pytest.mark.parametrize(("old", "new"), [("/v1", "/v2"), ("sample: 100", "method: 999")])
def test_a_newer_format_asks_for_an_upgrade(old, new):
    with pytest.raises(UnsupportedError, match="Upgrade"):
        read(VALID.replace(old, new))


def test_identity_ignores_layout_but_not_a_default_that_is_written_out():
    first, rest = VALID.split("\n", 1)
    assert read(f"\ufeff# Note\n{rest}{first}\n".replace("\n", "\r\n")).digest == read(VALID).digest
    assert read(VALID + "seed: 0").digest != read(VALID).digest


PIECES = [
    "[",
    "]",
    "{",
    "}",
    ": ",
    "\n",
    "- ",
    "&a ",
    "*a",
    "~",
    "1e999",
    "\\ud800",
    '"',
    "grid: ",
    "control: ",
]


@settings(max_examples=400)
@given(
    st.lists(st.tuples(st.integers(0, len(VALID)), st.integers(0, 12), st.sampled_from(PIECES)), max_size=3)
)
def test_a_damaged_manifest_is_read_or_refused_by_name(edits):
    text = VALID
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    try:
        assert len(read(text).digest) == 64
    except ContamError as error:
        assert str(error).startswith("study.yaml")


@pytest.mark.parametrize("value", ["[]", "{}", "~", "[[a]]", "{a: [b]}", "[{a: b}]", "true", "-1", "''"])
@pytest.mark.parametrize(
    "place",
    [
        "kind",
        "method",
        "model",
        "dataset",
        "control",
        "grid",
        "grid: {dataset",
        "grid: {control",
        "control: {model",
    ],
)
def test_no_shape_of_a_probes_field_escapes_the_checks(place, value):
    field = f"{place}: {value}{'}' * place.count('{')}"
    kept = [line for line in VALID.split("\n") if not line.startswith(f"    {place}:")]
    try:
        assert read("\n".join(kept).replace("sample: 100", field)).cells
    except InputError as error:
        assert str(error).startswith("study.yaml:")


def test_validate(tmp_path):
    path = tmp_path / "study.yaml"
    assert cli("validate", path).returncode == 2
    path.write_text(VALID)
    done = cli("validate", path)
    assert (done.returncode, done.stderr) == (0, f"Next: contam-manifest pin {path}\n")
    assert read(VALID).digest in done.stdout
