PYTHON ?= python3
STACK ?= local
VENV := .daybook/venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: up down test soak bench lint lock

up: $(INSTALLED) ## Start the stack and publish the demo shop. DEMO=0 leaves the shop empty and the schedules idle.
ifeq ($(STACK),compose)
	DEMO=$(DEMO) docker compose up --build --detach
	docker compose logs --follow --no-log-prefix first-run
else
	@$(BIN)/daybook up $(if $(DEMO),$(if $(filter 0,$(DEMO)),--no-demo,--demo))
endif

down: $(INSTALLED) ## Stop the stack, keeping its data.
ifeq ($(STACK),compose)
	docker compose down
else
	@$(BIN)/daybook down
endif

test: $(INSTALLED) ## Run the tests, on services of their own.
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

soak: $(INSTALLED) ## Run 200 random histories and 50 real kills.
	SOAK=1 $(BIN)/pytest --numprocesses 2 tests/test_histories.py tests/test_kills.py $(ARGS)

bench: $(INSTALLED) ## Race the peers. CASE=ingest runs one case.
	$(BIN)/python -m benchmarks $(CASE)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/sqlfluff lint dbt_project/models

lock: | $(BIN)/uv ## Resolve pyproject.toml into requirements.lock.
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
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
