PYTHON ?= python3
STACK ?= local
COMPOSE := $(if $(filter compose,$(STACK)),--compose)
VENV := .daybook/venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

# Containers often set this. Each process would then compile Airflow and dbt anew, which takes seconds.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: up down demo-remove test test-quick test-long test-deploy soak bench lint docs lock

up: $(INSTALLED) ## Start the stack and publish the demo shop. DEMO=0 leaves the shop empty and the schedules idle.
	@$(BIN)/daybook up $(COMPOSE) $(if $(DEMO),$(if $(filter 0,$(DEMO)),--no-demo,--demo))

down: $(INSTALLED) ## Stop the stack, keeping its data.
	@$(BIN)/daybook down $(COMPOSE)

demo-remove: $(INSTALLED) ## Take the demo out of this clone. YES=1 skips the question.
	@$(BIN)/daybook demo remove $(if $(YES),--yes)

test: $(INSTALLED) ## Run the tests, on services of their own.
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

test-quick: $(INSTALLED) ## Run the tests that need no service.
	$(BIN)/pytest tests/unit $(ARGS)

test-long: $(INSTALLED) ## Run the whole stories that `make test` has no time for.
	$(BIN)/pytest -m long --numprocesses 2 --dist loadgroup $(ARGS)

test-deploy: $(INSTALLED) ## Test the package, the Compose services and Celery, each on a whole stack.
	$(BIN)/pytest -m deploy tests/deploy $(ARGS)

soak: $(INSTALLED) ## Run 240 random histories and 50 real kills.
	SOAK=1 $(BIN)/pytest -m '' --numprocesses 2 tests/stages/test_*histories.py tests/stages/test_kills.py $(ARGS)

bench: $(INSTALLED) ## Race the peers. CASE=ingest runs one case.
	$(BIN)/python -m benchmarks $(CASE)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	MYPYPATH=include $(BIN)/mypy include/daybook
	$(BIN)/mypy --explicit-package-bases --cache-dir=.mypy_cache/project dags $(wildcard include/shop) examples/own_dag
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/sqlfluff lint dbt_project/models

docs: $(INSTALLED) ## Render docs/dags.md from the contracts.
	$(BIN)/python -m tests.unit.test_contracts

lock: | $(BIN)/uv ## Resolve pyproject.toml into requirements.lock.
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(BIN)/uv:
	@echo "Creating a Python environment in $(VENV)"
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Daybook needs Python 3.11+: make up PYTHON=python3.11")'
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --disable-pip-version-check uv==0.14.0

$(INSTALLED): requirements.lock pyproject.toml | $(BIN)/uv
	@echo "Installing Python packages"
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement requirements.lock --editable .
	@touch $@
