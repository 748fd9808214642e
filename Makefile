PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint tutorials

demo: .venv/.runtime
	$(BIN)/botorch-galvanic demo

test: lint
	$(BIN)/pytest -n 2 --dist worksteal

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

tutorials: .venv/.development
	PATH="$(CURDIR)/$(BIN):$$PATH" jupytext --to ipynb --set-kernel python3 --execute \
		--update-metadata '{"jupytext": {"notebook_metadata_filter": "-all"}}' tutorials/*.py

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e .
	touch $@

.venv/.development: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e ".[dev]"
	touch $@ .venv/.runtime

$(BIN)/python:
	$(PYTHON) -m venv .venv
