PYTHON ?= python3
BIN := .venv/bin
export PYTHON

.PHONY: demo quick test lint check-install bench packages tools

# Asking for the demo is the consent to its download. It states the size first.
demo: .venv/.base
	@$(BIN)/weebill demo --yes

# The loop, the checks, tools and workflows, on scripted models. It needs no system package.
QUICK := tests/agent tests/calling tests/testing tests/tools tests/workflows tests/test_public_names.py

quick: .venv/.dev
	$(BIN)/python -m pytest -q -m 'not (real_model or browser or slow)' $(QUICK) $(ARGS)

# What is missing is named before the long install.
test: packages tools .venv/.dev
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/.dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
	npm run --silent check

# Installs from a wheel and from git into clean environments. It takes a few minutes.
check-install: packages .venv/.dev
	$(BIN)/python tests/install/clean_install.py

bench: tools .venv/.bench
	$(BIN)/python -m benchmarks run $(ARGS)
	$(BIN)/python -m benchmarks table
	$(BIN)/python -m benchmarks.speed

packages:
	@.ci/packages

tools:
	@.ci/tools

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit(\
	"weebill needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	@echo "Installing weebill into .venv"
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@ .venv/.base

node_modules/.installed: package.json | packages
	npm install --silent --no-audit --no-fund --no-package-lock
	@touch $@
