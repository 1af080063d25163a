PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test test-install browser

demo: .venv/installed
	$(BIN)/regvar serve

test: .venv/installed-dev browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2

# Builds new environments, which takes too long for every change.
test-install: .venv/installed-dev
	$(BIN)/pytest tests/install_checks.py

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# The tests use the chromium on PATH. Without one, root gets Debian's and anyone else gets Playwright's.
browser: .venv/installed-dev
	@command -v chromium >/dev/null \
	  || { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
	  || $(BIN)/playwright install chromium
