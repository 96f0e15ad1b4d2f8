PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup test lint docs demo

setup: .venv/installed
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m muster.building

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt torch==2.13.0 -e ".[dev]"
	touch $@

test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python -m muster.worlds.column_reference > docs/columns.md
	$(BIN)/muster dispatch --schema > docs/dispatch.schema.json
	$(BIN)/muster dispatch --scenario examples/field-service/day.yaml --schema > docs/live-day.schema.json

demo: setup
	$(BIN)/muster train --world delivery --minutes 3 --output runs/demo --force
	$(BIN)/muster evaluate runs/demo dispatch nearest random --scenarios data/delivery/standard \
		--output runs/demo-evaluation --force
