PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest
# Two test processes on two cores: more threads in each would only contend.
PYTEST := -m pytest -q -n 2 --dist loadfile

# In a rule that installs, the first prerequisite is the constraints file.
INSTALL = $(@D)/bin/python -m pip install --quiet --disable-pip-version-check -c $<
ifeq ($(shell uname -s),Linux)
ifeq ($(TORCH),cpu)
# PyTorch's index need not have the pinned versions of torch's dependencies, hence --no-deps.
BEFORE_INSTALL = $(INSTALL) --no-deps --index-url https://download.pytorch.org/whl/cpu torch
else
BEFORE_INSTALL = $(if $(wildcard $(@D)/lib/*/site-packages/torch),,@printf '%s\n' \
	"Installing into $(@D). On Linux, PyTorch from PyPI comes with CUDA, so this downloads" \
	"3 GB and takes 5.5 GB of disk, or more with the test tools. For the CPU build (0.4 GB" \
	"and 1.5 GB), press Ctrl-C and run: make $(or $(MAKECMDGOALS),bench) TORCH=cpu")
endif
endif

.PHONY: bench install test test-slow test-lowest pin-lowest lint docs coverage

bench: install
	$(BIN)/workflowbench bench $(ARGS)

install: .venv/installed

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/python $(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/python $(PYTEST) -m slow $(ARGS)

# The everyday tests with each dependency at its lower bound. It needs Python 3.11 on x86-64 Linux.
# It has a cache of its own, so that the old libraries generate the tasks too.
test-lowest: $(LOWEST)/installed-dev
	WORKFLOWBENCH_CACHE="$(CURDIR)/$(LOWEST)/cache" \
		OMP_NUM_THREADS=1 $(LOWEST)/bin/python $(PYTEST) -m "not slow" $(ARGS)

# Run this after changing a dependency. It needs uv, which keeps every pin that still fits.
pin-lowest:
	uv pip compile pyproject.toml --extra dev --resolution lowest-direct --only-binary :all: \
		--python-version 3.11 --python-platform x86_64-manylinux_2_28 --quiet --no-annotate \
		--custom-compile-command "make pin-lowest" --output-file constraints-lowest.txt $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet docs build/docs
	@echo "The manual is at build/docs/index.html"

# Coverage cannot see compiled code, so the kernel runs as plain Python here. The tests that play
# whole suites are too slow that way.
coverage: .venv/installed-dev
	NUMBA_DISABLE_JIT=1 $(BIN)/python -m pytest -q tests/simulator --cov workflowbench/simulator \
		--ignore tests/simulator/test_oracle.py --ignore tests/simulator/test_secrecy.py

$(BIN)/python $(LOWEST)/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv $(@:/bin/python=)

.venv/installed: constraints.txt pyproject.toml | $(BIN)/python
	$(BEFORE_INSTALL)
	$(INSTALL) -e .
	touch $@

.venv/installed-dev: constraints.txt pyproject.toml | $(BIN)/python
	$(BEFORE_INSTALL)
	$(INSTALL) -e '.[dev]'
	touch $@ .venv/installed

$(LOWEST)/installed-dev: constraints-lowest.txt pyproject.toml | $(LOWEST)/bin/python
	@$(@D)/bin/python -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11) and "The lowest versions need Python 3.11: remove $(@D), then make PYTHON=...")'
	$(BEFORE_INSTALL)
	$(INSTALL) -e '.[dev]'
	touch $@
