PYTHON ?= python3
BIN := .venv/bin
SOURCE := analysis commands events projections queries service sources

# `make test-hosts HOSTS=latest` tries the newest release of each host, in a folder of its own.
HOSTS ?= pinned
HOST_PINS := tests/real_hosts/package.json
# OpenClaw and pi need a newer Node than Debian has. It comes from conda-forge.
NODE_VERSION := 24.16.0
WITH_NODE := PATH="$(CURDIR)/.hosts/node/bin:$$PATH"
NPM_INSTALL := npm install --ignore-scripts --no-package-lock --no-audit --no-fund --no-update-notifier

# The newest Python that ONNX Runtime and PyStemmer have wheels for. It comes from conda-forge too.
NEWEST_PYTHON := 3.14

.PHONY: setup test test-newest test-hosts .hosts/latest/installed lint demo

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

# Against the wheel, so that it shares nothing with .venv but the model.
test-newest: setup .newest/python/$(NEWEST_PYTHON)
	rm -rf .newest/dist && $(BIN)/python -m build --no-isolation --outdir .newest/dist > .newest/build.log 2>&1 \
		|| { cat .newest/build.log; false; }
	.newest/python/bin/python -m venv .newest/venv
	.newest/venv/bin/pip install -q -c constraints.txt "$$(echo .newest/dist/*.whl)[dev]"
	.newest/venv/bin/pip install -q --force-reinstall --no-deps .newest/dist/*.whl
	.newest/venv/bin/pytest -n 2 -ra

.newest/python/$(NEWEST_PYTHON):
	rm -rf .newest && micromamba create --quiet --yes --no-rc --prefix $(CURDIR)/$(@D) -c conda-forge python=$(NEWEST_PYTHON)
	@touch $@

test-hosts: setup .hosts/node/$(NODE_VERSION) .hosts/$(HOSTS)/installed
	@npm list --prefix .hosts/$(HOSTS) --no-update-notifier
	HOSTS=$(HOSTS) $(BIN)/pytest -n 2 --dist loadfile -ra tests/real_hosts

.hosts/node/$(NODE_VERSION):
	@command -v micromamba >/dev/null || { echo "make test-hosts needs micromamba, to install Node $(NODE_VERSION)"; false; }
	rm -rf $(@D) && micromamba create --quiet --yes --no-rc --prefix $(CURDIR)/$(@D) -c conda-forge nodejs=$(NODE_VERSION)
	@touch $@

.hosts/pinned/installed: $(HOST_PINS) | .hosts/node/$(NODE_VERSION)
	mkdir -p $(@D) && cp $< $(@D)
	$(WITH_NODE) $(NPM_INSTALL) --prefix $(@D)
	@touch $@

.hosts/latest/installed: | .hosts/node/$(NODE_VERSION)
	mkdir -p $(@D)
	$(WITH_NODE) $(NPM_INSTALL) --prefix $(@D) $$(node -p "Object.keys(require('./$(HOST_PINS)').dependencies).map(name => name + '@latest').join(' ')")

node_modules/.installed: package.json
	$(NPM_INSTALL)
	@touch $@

lint: setup node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p continuity
	$(BIN)/lint-imports
	node_modules/.bin/eslint --max-warnings 0

demo: setup
	$(BIN)/continuity --home var demo
