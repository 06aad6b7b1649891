PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint schema

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/with-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	touch $@

demo: $(VENV)/with-transformers
	rm -rf out/demo
	$(BIN)/contam-manifest run examples/quickstart/manifest.yaml --out out/demo > /dev/null
	$(BIN)/contam-manifest verify out/demo
	@cat examples/quickstart/meaning.txt

test: lint
	$(BIN)/pytest --numprocesses auto

lint: $(VENV)/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schema: $(VENV)/with-dev
	$(BIN)/contam-manifest schema > spec/manifest.schema.json
