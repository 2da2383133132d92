PYTHON ?= python3
BIN := .venv/bin
# The public recordings, for the benchmarks and the shipped model.
DATA ?= $(or $(ROTORWATCH_DATA),../shared/data)

.PHONY: demo test lint model

demo: .venv/has-offline
	$(BIN)/rotorwatch demo

test: .venv/has-test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

model: .venv/has-offline
	$(BIN)/python edge_models/rebuild.py $(foreach set,uestc cwru hit-sm,"$(DATA)/$(set)/manifest.csv")

extras_offline := offline
extras_test := offline,formats,dask,test
extras_lint := $(extras_test),lint
extras_bench := $(extras_test),bench

.venv/has-%: pyproject.toml | .venv
	$(BIN)/pip install --quiet --editable '.[$(extras_$*)]'
	touch $@

.venv:
	$(PYTHON) -m venv .venv
