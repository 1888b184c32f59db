PYTHON ?= python3
BIN := .venv/bin

.PHONY: test quick lint install

test: lint
	$(BIN)/pytest -q -n 2

quick: install
	$(BIN)/pytest -q -n 2 -m "not slow"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

.PHONY: demo soak

demo: install
	$(BIN)/python -m demo $(if $(KEEP),--keep)

soak: install
	$(BIN)/python -m benchmarks.soak

.PHONY: conformance docs

conformance: install
	SEED=$(SEED) PODS=$(PODS) $(BIN)/pytest conformance

docs: install
	$(BIN)/python -m scripts.rules_doc

.PHONY: screenshot

screenshot: install
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[screenshot]'
	$(BIN)/python -m demo.screenshot

.PHONY: bench

bench: install
	$(BIN)/python -m benchmarks $(if $(CHART),--chart $(CHART))
