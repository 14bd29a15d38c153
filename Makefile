PYTHON ?= python3
BIN := .venv/bin
SOURCE := analysis commands events projections queries service sources

# `make test-hosts HOSTS=latest` tries the newest release of each host, in a folder of its own.
HOSTS ?= pinned
HOST_PINS := tests/real_hosts/package.json
NPM_INSTALL := npm install --ignore-scripts --no-package-lock --no-audit --no-fund --no-update-notifier

.PHONY: setup test test-hosts .hosts/latest/installed lint demo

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

test-hosts: setup .hosts/$(HOSTS)/installed
	@npm list --prefix .hosts/$(HOSTS) --no-update-notifier
	HOSTS=$(HOSTS) $(BIN)/pytest -n 2 --dist loadfile -ra tests/real_hosts

.hosts/pinned/installed: $(HOST_PINS)
	mkdir -p $(@D) && cp $< $(@D)
	$(NPM_INSTALL) --prefix $(@D)
	@touch $@

.hosts/latest/installed:
	mkdir -p $(@D)
	$(NPM_INSTALL) --prefix $(@D) $$(node -p "Object.keys(require('./$(HOST_PINS)').dependencies).map(name => name + '@latest').join(' ')")

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p continuity
	$(BIN)/lint-imports

demo: setup
	$(BIN)/continuity --home var demo
