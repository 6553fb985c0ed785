PYTHON ?= python3
BIN = .venv/bin
PYTEST = $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: setup demo test test-slow test-servers lint lock bench-survey bench-stalled

setup: .venv/installed

.venv/installed: pyproject.toml requirements/base.txt requirements/dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements/dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

demo: setup
	$(BIN)/hacal demo

test: setup
	$(PYTEST) -m "not slow"

test-slow: setup
	$(PYTEST) -m slow

# The database and job tests again, on a throw-away PostgreSQL and Redis.
test-servers: setup
	$(BIN)/python -m tests.support.processes $(PYTEST) -m "postgres or not (slow or browser)" tests/hacal_site/http/test_health.py tests/studies tests/workers tests/system/upgrade

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: setup
	$(BIN)/python requirements/lock.py

bench-survey: setup
	$(BIN)/python -m benchmarks.survey

bench-stalled: setup
	$(BIN)/python -m benchmarks.stalled
