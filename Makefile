PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/pip install --quiet --constraint deploy/constraints.txt --editable

.PHONY: run test lint speed chaos

# The demo. For another port: make run ARGS="--port 8080"
run: $(VENV)/.run
	$(BIN)/facebench serve --demo $(ARGS)

# For the quick tests only: make test ARGS='-m "not slow"'
test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings

speed: $(VENV)/.dev
	$(BIN)/python -m tests.speed $(ARGS)

chaos: $(VENV)/.dev
	$(BIN)/python -m tests.services.chaos $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "facebench needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml deploy/constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

$(VENV)/.dev: pyproject.toml deploy/constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@touch $@ $(VENV)/.run
