BIN := .venv/bin

.PHONY: setup test lint

$(BIN)/python:
	python3 -m venv .venv
	$(BIN)/pip install -qU setuptools wheel Cython pytest hypothesis ruff mypy types-PyYAML filterpy
	$(BIN)/pip install -q --no-build-isolation -e .

setup: $(BIN)/python
	$(BIN)/python setup.py -q build_ext --inplace

test: setup
	$(BIN)/python -m pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
