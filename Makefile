PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup test lint demo

setup: .venv/installed .venv/kernels

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt torch==2.13.0 -e ".[dev]"
	touch $@

# Numba notices a change to a kernel's own file, but not to the files that it calls into.
.venv/kernels: .venv/installed $(shell find src/muster/worlds src/muster/planning -name '*.py')
	find src -name '*.nb[ci]' -delete
	touch $@

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: setup
	$(BIN)/muster train --world delivery --minutes 3 --output runs/demo --force
	$(BIN)/muster evaluate runs/demo dispatch nearest random --scenarios data/delivery/standard \
		--output runs/demo-evaluation --force
