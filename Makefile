PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

# How many processes share the tests. 0 runs them in pytest's own, as a debugger needs.
JOBS ?= logical
PARALLEL = --numprocesses $(JOBS) --maxprocesses 8 --dist worksteal
WINE = packaging/wine/run.sh
TRY_SDKS = sh packaging/test-sdks.sh || echo "Going on without gptscript's SDKs. What needs them is skipped."

.PHONY: run test coverage bench lint setup sdks pins app check-app check-clone check-wheel check-mcp test-windows check-installer icons

run: setup
	$(BIN)/gptstudio $(ARGS)

test: setup
	@$(TRY_SDKS)
	$(BIN)/pytest $(PARALLEL) $(ARGS)

# The report is printed even if a test fails.
coverage: export COVERAGE_FILE := $(CURDIR)/build/coverage/data
coverage: setup
	@$(TRY_SDKS)
	@rm -rf build/coverage && mkdir -p build/coverage
	$(BIN)/coverage run -m pytest $(PARALLEL) $(ARGS); status=$$?; \
	$(BIN)/coverage combine --quiet && $(BIN)/coverage html && $(BIN)/coverage json --quiet && \
	$(BIN)/python -m tests.coverage_report build/coverage/report.json && exit $$status

bench: setup
	@$(TRY_SDKS)
	$(BIN)/python -m tests.benchmarks $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --platform linux
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports
	$(BIN)/python -m tests.import_rings gptstudio

app: setup
	@. packaging/apt.sh; ! has_apt || apt_ensure binutils dpkg-dev libpython3-dev
	$(BIN)/pyinstaller --noconfirm --clean --log-level WARN packaging/gptstudio.spec
	$(BIN)/python packaging/archives.py

check-app: app
	$(BIN)/pytest tests/builds/check_app.py $(ARGS)

check-clone: setup
	$(BIN)/pytest tests/builds/check_clone.py $(ARGS)

check-wheel: setup
	$(BIN)/pytest tests/builds/check_wheel.py $(ARGS)

check-mcp: setup
	@sh packaging/test-mcp.sh
	tests/protocol/isolated.sh $(BIN)/pytest $(PARALLEL) tests/protocol/check_*.py $(ARGS)

test-windows: $(READY)
	@sh packaging/wine/setup.sh
	$(WINE) python -m pytest $(PARALLEL) $(ARGS)

check-installer: $(READY)
	@sh packaging/wine/setup.sh
	@. packaging/apt.sh; ! has_apt || apt_ensure nsis
	$(WINE) python -m PyInstaller --noconfirm --clean --log-level WARN --workpath build/windows --distpath dist/windows \
		packaging/gptstudio.spec
	$(BIN)/python packaging/archives.py dist/windows/gptstudio
	$(WINE) python -m pytest tests/builds/check_installer.py $(ARGS)

icons: setup
	$(BIN)/python packaging/icons.py resources/icons/gptstudio.ico

setup: $(READY)
	@sh packaging/system-libraries.sh $(BIN)/python

sdks: $(READY)
	@sh packaging/test-sdks.sh

pins: $(READY)
	sh packaging/pin.sh $(ARGS)

$(READY): pyproject.toml packaging/requirements.txt
	@sh packaging/environment.sh $(PYTHON)
	@touch $@
