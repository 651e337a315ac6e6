# Every target sets up what it needs in .venv.
PYTHON ?= python3.15
PEERS_PYTHON ?= python3.14
BIN := .venv/bin

# Two processes share the cores, so the libraries' own threads would only wait for one another.
IN_PARALLEL := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1

.PHONY: demo test lint docs bench studies results paper

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q compare_auc
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

demo: .venv/has-base
	@$(BIN)/compare-auc demo

# Spark's tests need Java, and its package is large, so it is installed only beside Java.
test: .venv/has-test $(if $(shell command -v java),.venv/has-spark)
	$(IN_PARALLEL) $(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a searchable site, in build/docs. Any warning fails the build.
docs: .venv/has-docs
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet docs build/docs

# scors and rapidstats have no build for Python 3.15, so they are timed in an environment of their own.
.venv-peers/has-peers:
	$(PEERS_PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet scors rapidstats pandas pyarrow scipy
	touch $@

bench: .venv/has-bench .venv-peers/has-peers
	$(BIN)/python benchmarks/speed.py

studies: .venv/has-base
	$(BIN)/python benchmarks/coverage_study.py
	$(BIN)/python benchmarks/calibration_study.py
	$(BIN)/python benchmarks/survival_study.py
	$(BIN)/python benchmarks/class_study.py
	$(BIN)/python benchmarks/repetition_study.py
	$(BIN)/python benchmarks/detection_study.py coverage --output benchmarks/results/coverage_detection.csv
	$(BIN)/python validation/refusals.py
	PYTHONPATH=benchmarks $(BIN)/python validation/defaults_resampled.py
	$(BIN)/python benchmarks/power_study.py

# All the stored output behind the paper and docs/evidence.md.
results: studies bench
	$(BIN)/python benchmarks/engines.py
	$(BIN)/python benchmarks/detection_study.py speed --output benchmarks/results/speed_detection.csv
	$(BIN)/python benchmarks/agreement.py
	$(BIN)/python benchmarks/summary.py

paper: .venv/has-paper
	$(BIN)/python paper/build.py
