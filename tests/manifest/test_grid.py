import json

import jsonschema
import pytest

from contam_manifest.manifest.schema import schema
from tests.manifest.test_reading import faults, read
from tests.support.common import ROOT, cli

GRID = """\
spec: contam-manifest/v1
datasets: {one: {path: one.csv}, two: {path: two.csv}, fresh: {path: fresh.csv}}
models:
  a: {id: org/a, answering: likelihood}
  b: {id: org/b, temperature: 0.3}
probes:
  rows:
    kind: tabular-choice
    sample: 50
    control: {dataset: fresh}
    grid:
      dataset: [one, {dataset: two, task: existence}]
      model: [a, b]
"""


def test_cells_take_companions_and_their_models_defaults():
    cells = read(GRID).cells
    assert [(c.name, c.spec.task, c.spec.answering, c.spec.temperature) for c in cells] == [
        ("rows[model=a,dataset=one]", "completion", "likelihood", 0),
        ("rows[model=a,dataset=two]", "existence", "likelihood", 0),
        ("rows[model=b,dataset=one]", "completion", "generate", 0.3),
        ("rows[model=b,dataset=two]", "existence", "generate", 0.3),
    ]


def test_a_probes_own_setting_wins_over_its_models():
    assert {cell.spec.temperature for cell in read(GRID + "    temperature: 0\n").cells} == {0}


def test_a_control_on_other_data_resets_the_sample():
    cell = read(GRID).cells[1]
    assert (cell.spec.sample, cell.control.sample, cell.control.task) == (50, None, "existence")


def test_a_control_on_another_model_keeps_the_sample_and_takes_that_models_defaults():
    (cell, _) = read(GRID.replace("{dataset: fresh}", "{model: b}").replace("[a, b]", "[a]")).cells
    assert (cell.control.sample, cell.control.answering) == (50, "generate")


def test_a_fault_in_a_grid_points_at_the_grid():
    assert faults(GRID.replace("existence", "exists")).startswith(
        "study.yaml:12: probes.rows.grid.dataset.1.task"
    )


def test_a_huge_grid_is_refused_before_it_is_expanded():
    assert "1000 cells" in faults(GRID + f"      sample: {list(range(1, 2000))}\n")


def test_the_published_schema_is_current():
    published = (ROOT / "spec/manifest.schema.json").read_text(encoding="utf-8")
    assert json.loads(cli("schema").stdout) == json.loads(published), "run: make schema"


def test_the_schema_accepts_a_grid_and_refuses_a_misspelling():
    jsonschema.Draft202012Validator.check_schema(schema())
    written = read(GRID).written
    jsonschema.validate(written, schema())
    for old, new in [("task", "tusk"), ("existence", "exists"), ('"rows"', '"two words"')]:
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(json.loads(json.dumps(written).replace(old, new)), schema())
