PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# Two test processes on two cores: more threads in each would only contend.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile

.PHONY: bench install test test-slow lint docs coverage

bench: install
	$(BIN)/workflowbench bench $(ARGS)

install: .venv/installed

test: .venv/installed-dev
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/installed-dev
	$(PYTEST) -m slow $(ARGS)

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

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	touch $@ .venv/installed
