PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup test lint coverage docs site pictures demo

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

coverage: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile --cov --cov-report json:build/coverage.json
	$(BIN)/python scripts/coverage_by_folder.py build/coverage.json

docs: .venv/installed
	$(BIN)/python scripts/reference.py
	$(MAKE) site

site: .venv/installed
	$(BIN)/mkdocs build --strict

pictures: setup
	$(BIN)/python scripts/tutorials.py
	$(BIN)/python scripts/architecture.py
	$(BIN)/muster plan examples/utility/scenario.yaml --seconds 5 --output build/day.json --force
	$(BIN)/muster show examples/utility/scenario.yaml build/day.json --output docs/pictures/utility-day.png --force

demo: setup
	$(BIN)/muster train --world delivery --minutes 3 --output runs/demo --force
	$(BIN)/muster evaluate runs/demo dispatch nearest random --scenarios data/delivery/standard \
		--output runs/demo-evaluation --force
