PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test: .venv/.base
	$(BIN)/pip install --quiet --editable ".[test,lint]"
	touch $@

test: .venv/.test
	$(BIN)/pytest --numprocesses auto

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
