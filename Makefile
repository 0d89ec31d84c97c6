PYTHON ?= python3
BIN := .venv/bin
# Modules are compiled when first imported, not when installed, so the result must be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint wheel oldest bench calibrate

demo: .venv/.base
	mkdir -p build
	$(BIN)/noisyrank example drinks --out build/drinks-simulated.csv
	$(BIN)/noisyrank compare build/drinks-simulated.csv
	$(BIN)/noisyrank report build/drinks-simulated.csv --out report.html

# Workers take separate stretches of the tests, so they seldom compile the same kernel at once,
# and their idle BLAS threads sleep instead of spinning.
PYTEST = OPENBLAS_THREAD_TIMEOUT=4 $(1)/pytest --numprocesses auto --dist worksteal

test: .venv/.test
	$(call PYTEST,$(BIN))

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel:
	PYTHON=$(PYTHON) bash .ci/check-install

oldest: .venv-oldest/.test
	$(call PYTEST,.venv-oldest/bin)

bench: .venv-bench/.peers .venv-arena/.peers
	.venv-bench/bin/python benchmarks/run.py

calibrate: .venv/.test
	$(BIN)/python benchmarks/calibrate.py $(ROWS)
	$(if $(ROWS),,$(BIN)/pytest benchmarks/test_levels.py)

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

.venv/.test: .venv/.base
	$(BIN)/pip install --quiet --no-compile --editable ".[test,lint]"
	touch $@

.venv-bench/.peers: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable ".[serve]" --requirement benchmarks/requirements.txt
	touch $@

# arena-rank pins NumPy and JAX, so it gets an environment of its own.
.venv-arena/.peers:
	$(PYTHON) -m venv .venv-arena
	.venv-arena/bin/pip install --quiet arena-rank==0.1.1
	touch $@

.venv-oldest/.test: pyproject.toml
	$(PYTHON) -m venv .venv-oldest
	grep -oE '"[a-z0-9-]+(\[[a-z]+\])?>=[0-9.]+"' pyproject.toml | tr -d '"' \
		| sed -E 's/\[.*\]//; s/>=/==/' > .venv-oldest/bounds.txt
	.venv-oldest/bin/pip install --quiet --constraint .venv-oldest/bounds.txt --editable ".[test]"
	touch $@
