# Needs only Python 3.11 or newer: each target installs what it uses into .venv.
PYTHON ?= python3
PORT ?= 8000
TIMES ?= 10
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make lock" pyproject.toml

.PHONY: help demo test quick faults image-test lint bench docs lock

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' Makefile

demo: .venv/.installed ## Serve a synthetic challenge (PORT=8000)
	$(BIN)/maskboard demo --port $(PORT)

test: .venv/.installed-dev ## Run every test; those that need a missing program skip (ARGS go to pytest)
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

quick: .venv/.installed-dev ## Run the fast tests, on SQLite only
	MASKBOARD_TEST_DATABASES=sqlite $(BIN)/pytest -n 2 --dist worksteal -m "not slow" $(ARGS)

faults: .venv/.installed-dev ## Repeat the fault tests until one fails, four at once to load the machine (TIMES=10)
	for round in $$(seq $(TIMES)); do echo "Round $$round"; $(BIN)/pytest -q -n 4 --dist loadfile tests/faults $(ARGS) || exit; done

image-test: .venv/.installed-dev ## Build the image and run the Compose file in it (ENGINE=docker or buildah)
	MASKBOARD_TEST_ENGINE=$(ENGINE) $(BIN)/pytest tests/image/journey.py $(ARGS)

lint: .venv/.installed-dev ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev ## Measure speed and memory beside the peers (ARGS go to the benchmarks)
	$(BIN)/python -m benchmarks $(ARGS)

docs: .venv/.installed ## Generate the manual's reference of settings, commands and challenge keys
	$(BIN)/python scripts/write_reference.py

lock: .venv/.installed-dev ## Bring the lock files in line with pyproject.toml (ARGS=--upgrade for newer versions)
	$(LOCK) --output-file requirements.txt $(ARGS)
	$(LOCK) --output-file requirements-dev.txt --extra dev --constraint requirements.txt $(ARGS)

# pip comes last in a new environment, so a half-made one is made again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Maskboard needs Python 3.11 or newer, but $(PYTHON) gives: $$($(PYTHON) --version 2>&1)"; \
		echo "Name a newer one, as in: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; } >&2
	$(PYTHON) -m venv .venv

.venv/.installed: requirements.txt pyproject.toml | $(BIN)/pip
	@echo "Installing Maskboard into .venv; the first time, this takes a minute."
	@$(INSTALL) --no-deps --requirement requirements.txt --editable .
	@touch $@

.venv/.installed-dev: requirements-dev.txt | .venv/.installed
	@echo "Installing the development tools into .venv."
	@$(INSTALL) --no-deps --no-compile --requirement requirements-dev.txt
	@touch $@
