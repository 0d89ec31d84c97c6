PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint wheel bench

demo: .venv/.base
	mkdir -p build
	$(BIN)/noisyrank example drinks --out build/simulated-drinks.csv
	$(BIN)/noisyrank compare build/simulated-drinks.csv
	$(BIN)/noisyrank report build/simulated-drinks.csv --out report.html

test: .venv/.test
	$(BIN)/pytest --numprocesses auto

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel:
	PYTHON=$(PYTHON) bash .ci/check-install

bench: .venv-bench/.peers
	.venv-bench/bin/python benchmarks/run.py

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test: .venv/.base
	$(BIN)/pip install --quiet --editable ".[test,lint]"
	touch $@

.venv-bench/.peers: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable . --requirement benchmarks/requirements.txt
	touch $@
