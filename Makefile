# Every target does its own set-up, into .venv. docs/development.md describes them.

PYTHON ?= python3
RSCRIPT ?= Rscript
# The commits that `make dashboard` measures, and more options for `asv run` or the comparison.
COMMITS ?= HEAD^!
ARGS ?=

VENV := .venv
BIN := $(VENV)/bin
NATIVE := python/shrinkpath/_native.abi3.so
ASV := $(BIN)/asv --config benches/asv.conf.json
# maturin finds Python and zig through these.
ACTIVATED := VIRTUAL_ENV="$(CURDIR)/$(VENV)" PATH="$(CURDIR)/$(BIN):$$PATH"
# With maturin's profile, features and linking, cargo reuses the dependencies that it compiled.
CARGO := $(ACTIVATED) PYO3_BUILD_EXTENSION_MODULE=1 cargo
CARGO_OPTIONS := --release --locked --features python

.PHONY: demo install test lint format bench-quick dashboard compare sweep wheel asv-machine
.NOTPARALLEL:

demo: install $(VENV)/group-demo
	$(BIN)/python -m shrinkpath.demo

install: $(VENV)/installed

test: install $(VENV)/group-test
	$(CARGO) test $(CARGO_OPTIONS) --lib
	$(BIN)/python -m pytest $(ARGS)

lint: install $(VENV)/group-lint
	cargo fmt --check
	$(CARGO) clippy $(CARGO_OPTIONS) --all-targets -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml shrinkpath._native

format: $(VENV)/group-lint
	cargo fmt
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format

bench-quick: install asv-machine
	$(ASV) run --python=same --quick --show-stderr $(ARGS)

dashboard: asv-machine
	$(ASV) run --show-stderr --skip-existing-successful $(ARGS) $(COMMITS)
	$(ASV) publish
	@echo "To look at it: $(PYTHON) -m http.server --bind 127.0.0.1 --directory .asv/html"

asv-machine: $(VENV)/group-bench
	$(ASV) machine --yes > /dev/null

compare: install $(VENV)/group-bench
	$(BIN)/python -m benches.compare --rscript "$(RSCRIPT)" --fresh --chart docs/figures/speed.svg $(ARGS)

sweep: install
	$(BIN)/python -m benches.compare --rscript "$(RSCRIPT)" --sweep $(ARGS)

# zig links against an old glibc, which makes a manylinux wheel without a container.
wheel: $(VENV)/group-wheel
	$(ACTIVATED) maturin build --release --locked --zig --compatibility manylinux2014 --out dist
	$(ACTIVATED) maturin sdist --out dist

# The install is editable, so only the Rust side can go out of date.
$(VENV)/installed: $(VENV)/group-build $(NATIVE) Cargo.toml Cargo.lock $(shell find src)
	$(ACTIVATED) maturin develop --release --locked
	touch $@

$(NATIVE): ;

$(VENV)/ready:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	touch $@

$(VENV)/group-%: pyproject.toml $(VENV)/ready
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
