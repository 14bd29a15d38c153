PYTHON ?= python3
BIN := .venv/bin
SOURCE := analysis commands events projections queries service sources

.PHONY: setup test lint demo

# A strict editable install links each file by name, so it is redone whenever the list of files changes.
setup: .venv/dependencies
	@find $(SOURCE) -type f -not -name '*.pyc' | sort > .venv/files.now
	@test -d build && cmp -s .venv/files.now .venv/files || { \
		$(BIN)/pip install -q --no-deps --no-build-isolation -e . --config-settings editable_mode=strict > .venv/link.log 2>&1 \
		&& cp .venv/files.now .venv/files || { cat .venv/link.log; false; }; }

.venv/dependencies: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	@rm -f .venv/files && touch $@

test: setup
	$(BIN)/pytest -n 2 -ra

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p continuity
	$(BIN)/lint-imports

demo: setup
	$(BIN)/continuity --home var demo
