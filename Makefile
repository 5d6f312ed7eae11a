PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/pip install --quiet --constraint deploy/constraints.txt --editable
PARALLEL = --numprocesses auto --dist loadfile

.PHONY: run test deep lowest lint speed chaos

# The demo. For another port: make run ARGS="--port 8080"
run: $(VENV)/.run
	$(BIN)/facebench serve --demo $(ARGS)

# For the quick tests only: make test ARGS='-m "not slow"'
test: $(VENV)/.dev
	$(BIN)/pytest $(PARALLEL) $(ARGS)

# Installs PyTorch, and trains each network for a few steps. Without PyTorch, `make test` skips these tests.
deep: $(VENV)/.deep
	$(BIN)/python -c 'import torch'
	$(BIN)/pytest tests/facebench/methods/networks $(ARGS)

# The quick tests, and those of sign-in and of the cluster, on the lowest versions that pyproject.toml allows.
lowest: $(VENV)/lowest/.installed
	$(VENV)/lowest/bin/pytest $(PARALLEL) -m "not slow" $(ARGS)
	$(VENV)/lowest/bin/pytest $(PARALLEL) tests/services/test_signing_in.py tests/services/test_cluster.py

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

$(VENV)/.deep: $(VENV)/.dev
	$(INSTALL) '.[deep]'
	@touch $@

$(VENV)/lowest/.installed: pyproject.toml | $(BIN)/pip
	$(PYTHON) -m venv --clear $(VENV)/lowest
	$(PYTHON) tests/lowest_versions.py > $(VENV)/lowest/constraints.txt
	$(VENV)/lowest/bin/pip install --quiet --constraint $(VENV)/lowest/constraints.txt --editable '.[dev]'
	@touch $@
