PYTHON ?= python3
STACK ?= local
COMPOSE := $(if $(filter compose,$(STACK)),--compose)
VENV := .daybook/venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

# Containers often set this. Each process would then compile Airflow and dbt anew, which takes seconds.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: up down demo-remove test test-quick test-long test-deploy test-compose install soak bench lint docs lock

up: $(INSTALLED) ## Start the stack and publish the demo shop. DEMO=0 leaves the shop empty and the schedules idle.
	@$(BIN)/daybook up $(COMPOSE) $(if $(DEMO),$(if $(filter 0,$(DEMO)),--no-demo,--demo))

down: $(INSTALLED) ## Stop the stack, keeping its data.
	@$(BIN)/daybook down $(COMPOSE)

install: $(INSTALLED) ## Only install the Python packages, as an analyst needs to.

demo-remove: $(INSTALLED) ## Take the demo out of this clone. YES=1 skips the question.
	@$(BIN)/daybook demo remove $(if $(YES),--yes)

test: $(INSTALLED) ## Run the tests, on services of their own.
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

test-quick: $(INSTALLED) ## Run the tests that need no service.
	$(BIN)/pytest tests/unit $(ARGS)

test-long: $(INSTALLED) ## Run the whole stories that `make test` has no time for.
	$(BIN)/pytest -m long --numprocesses 2 --dist loadgroup $(ARGS)

test-deploy: $(INSTALLED) ## Test the package, other Pythons and servers, and Celery, each on a whole stack.
	$(BIN)/pytest -m deploy tests/deploy $(ARGS)

test-compose: $(INSTALLED) ## Build the image and boot docker-compose.yml, on your Docker engine or on one of its own.
	$(BIN)/python -m tests.compose.engine $(BIN)/pytest tests/compose/test_compose.py $(ARGS)

soak: $(INSTALLED) ## Run 240 random histories and 50 real kills.
	SOAK=1 $(BIN)/pytest -m '' --numprocesses 2 tests/stages/test_*histories.py tests/stages/test_kills.py $(ARGS)

bench: $(INSTALLED) ## Race the peers. CASE=ingest runs one case.
	$(BIN)/python -m benchmarks $(CASE)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	MYPYPATH=include $(BIN)/mypy include/daybook
	$(BIN)/mypy --explicit-package-bases --cache-dir=.mypy_cache/project dags $(wildcard include/shop) examples/own_dag
	$(BIN)/mypy tools
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/sqlfluff lint dbt_project/models

docs: $(INSTALLED) ## Render docs/dags.md from the contracts.
	$(BIN)/python -m tests.unit.test_contracts

lock: | $(BIN)/uv ## Resolve pyproject.toml into requirements.lock.
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(BIN)/uv:
	@$(PYTHON) tools/create_venv.py $(VENV)

$(INSTALLED): requirements.lock pyproject.toml
	@$(PYTHON) tools/create_venv.py $(VENV)
	@echo "Installing Python packages"
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement requirements.lock --editable .
	@touch $@
