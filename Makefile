PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test bench lint setup pins

run: setup
	$(BIN)/gptstudio $(ARGS)

test: setup
	$(BIN)/pytest $(ARGS)

bench: setup
	$(BIN)/python tests/benchmarks/console.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY)
	@sh packaging/system-libraries.sh $(BIN)/python

pins:
	sh packaging/pin.sh $(PYTHON)

$(READY): pyproject.toml packaging/requirements.txt
	@sh packaging/environment.sh $(PYTHON)
	@touch $@
