PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test bench lint setup pins app check-app check-wheel icons

run: setup
	$(BIN)/gptstudio $(ARGS)

test: setup
	$(BIN)/pytest $(ARGS)

bench: setup
	$(BIN)/python -m tests.benchmarks $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --platform linux
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

app: setup
	@. packaging/apt.sh; ! has_apt || apt_ensure binutils dpkg-dev
	$(BIN)/pyinstaller --noconfirm --clean --log-level WARN packaging/gptstudio.spec
	$(BIN)/python packaging/archives.py

check-app: app
	$(BIN)/pytest tests/builds/check_app.py $(ARGS)

check-wheel: setup
	$(BIN)/pytest tests/builds/check_wheel.py $(ARGS)

icons: setup
	$(BIN)/python packaging/icons.py resources/icons/gptstudio.ico

setup: $(READY)
	@sh packaging/system-libraries.sh $(BIN)/python

pins:
	sh packaging/pin.sh $(PYTHON)

$(READY): pyproject.toml packaging/requirements.txt
	@sh packaging/environment.sh $(PYTHON)
	@touch $@
