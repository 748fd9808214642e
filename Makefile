PYTHON ?= python3
NEWEST ?= python3.15
QUICK := tests/space tests/corrosion tests/io --ignore tests/io/test_spellings.py \
	tests/campaign/test_goals.py tests/ax/compat tests/ax/test_released.py \
	tests/study/test_format.py tests/study/test_protocol.py
BIN := .venv/bin

# Modules are compiled when first imported, and without their cache each process would start slowly.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-newest lint tutorials

demo: .venv/.runtime
	$(BIN)/botorch-galvanic demo

test: lint
	$(BIN)/pytest -n 2 --dist worksteal

# The demo and the quick tests on another Python, with the newest dependencies that it gets.
test-newest:
	$(NEWEST) -m venv --clear .venv-newest
	.venv-newest/bin/python -m pip install --quiet uv
	.venv-newest/bin/uv pip install --quiet --python .venv-newest ".[test]"
	.venv-newest/bin/botorch-galvanic demo --rounds 1 --out .venv-newest/demo
	.venv-newest/bin/pytest $(QUICK)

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
	$(BIN)/python -m pip install --no-compile -c constraints.txt -e ".[dev]"
	touch $@ .venv/.runtime

$(BIN)/python:
	$(PYTHON) -m venv .venv
