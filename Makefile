PYTHON ?= python3
BIN := .venv/bin
RUNNABLE := .venv/.runnable
INSTALLED := .venv/.installed
PIP_INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt
PYTEST := $(BIN)/pytest --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-slow test-all run dev install lint dictionary bench

demo: $(RUNNABLE)
	$(BIN)/rki-assets demo

test: $(INSTALLED)
	$(PYTEST) -n 2 -m 'not slow'

# The third worker uses the time in which another waits for a server.
test-slow: $(INSTALLED)
	$(PYTEST) -n 3 -m slow

test-all: $(INSTALLED)
	$(PYTEST) -n 3

run: $(RUNNABLE)
	$(BIN)/rki-assets run

dev: $(RUNNABLE)
	$(BIN)/rki-assets ui

install: $(INSTALLED)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	DENO_NO_UPDATE_CHECK=1 $(BIN)/deno lint
	DENO_NO_UPDATE_CHECK=1 $(BIN)/deno fmt --check

dictionary: $(INSTALLED)
	$(BIN)/python tools/dictionary.py > docs/tables.md

bench: $(INSTALLED)
	$(BIN)/python tools/bench.py $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

$(RUNNABLE): pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP_INSTALL) -e .
	@touch $@

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP_INSTALL) -e '.[dev,cluster]'
	@touch $@ $(RUNNABLE)
