# Every target sets up what it needs in .venv. Only Python 3.11+ and make are required.
PYTHON ?= python3
BIN := .venv/bin
TORCH ?= torch
PYTEST = $(BIN)/pytest -n auto --dist loadscope --doctest-modules --nbval --nbval-current-env tests lib proofs
NOTEBOOKS ?= $(shell find proofs -name '*.ipynb' -not -path '*/.*')

.PHONY: proofs test test-all lint lab refresh bench mutation

proofs: .venv/has-core
	$(BIN)/lemmaformer report site

# The Coq development is built first and once, so that the tests after it find it in the cache.
# So is the library's bytecode, which hundreds of processes read, and Python may be told not to keep.
test: lint
	$(BIN)/python -m compileall -q lib
	$(BIN)/pytest --quiet -m "not thorough" tests/formal/test_development.py
	$(PYTEST) -m "not thorough" --ignore tests/formal/test_development.py

# Then the slow tests, which conftest.py lists, and all that needs PyTorch.
test-all: test
	$(BIN)/python -m pip install --quiet $(TORCH)
	$(BIN)/python -m pip install --quiet transformers onnxscript
	$(PYTEST) -m "thorough or pytorch"

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Jupyter serves the whole checkout, so that the notebooks' links reach docs/. Its terminals find
# `lemmaformer` on the PATH, and are no login shells, which would reset it.
lab: .venv/has-lab
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter lab \
		--LabApp.default_url=/lab/tree/proofs/start_here.ipynb \
		--ServerApp.terminado_settings="shell_command=$${SHELL:-sh}"

# Run notebooks in place and store their outputs: make refresh NOTEBOOKS=proofs/start_here.ipynb
refresh: .venv/has-test
	$(BIN)/python -m lemmaformer.evidence.suite.refresh $(NOTEBOOKS)

bench: .venv/has-test
	@for script in benchmarks/[a-z]*.py; do echo "== $$script"; $(BIN)/python $$script || exit 1; done

# Another sample: make mutation MUTATION="--seed 5 --sample 100"
mutation: .venv/has-test .venv/has-mutation
	$(BIN)/python tests/mutation.py $(MUTATION)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
