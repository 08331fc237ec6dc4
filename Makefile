PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt
TORCH := .venv/torch
# Reopening a Chroma index that was killed in mid-write can grow a file of terabytes.
LIMIT_FILES := ulimit -f 16777216 &&
# Their pinned versions have no wheel there, so pip picks the last that has one.
NOT_ON_INTEL_MACS := bcrypt|cryptography|onnxruntime

.PHONY: install demo test lint test-llm test-languages bench-languages chaos soak bench bench-recall bench-associations bench-true-now constraints need-data

install: .venv/product

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Resonance needs Python 3.11 or later. Set PYTHON to one.")'
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev,bench]'
	touch $@ .venv/product

$(TORCH)/bin/python: | .venv/product
	$(BIN)/python -m tests.support.torch_environment $(TORCH)

# transformers needs an older tokenizers than the one that is pinned.
$(TORCH)/ready: pyproject.toml constraints.txt tests/languages/constraints.txt | $(TORCH)/bin/python
	grep -v '^tokenizers==' constraints.txt | cat - tests/languages/constraints.txt > $(TORCH)/constraints.txt
	$(TORCH)/bin/python -m pip install --quiet --disable-pip-version-check --no-compile --constraint $(TORCH)/constraints.txt \
		--editable '.[sentence-transformers]' pytest pytest-timeout
	touch $@

demo: .venv/product
	$(BIN)/resonance demo

test: .venv/development
	$(BIN)/resonance setup
	$(BIN)/python -m tests.support.prerequisites
	$(LIMIT_FILES) $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m tests.support.node lint

test-llm: .venv/development
	$(BIN)/pytest tests/llm

test-languages: $(TORCH)/ready
	$(TORCH)/bin/python -m pytest --confcutdir tests/languages tests/languages $(ARGS)

bench-languages: $(TORCH)/ready
	$(TORCH)/bin/python -m benchmarks.languages $(ARGS)

chaos: .venv/development
	$(LIMIT_FILES) $(BIN)/python -m benchmarks.chaos $(ARGS)

soak: .venv/development
	$(LIMIT_FILES) $(BIN)/python -m benchmarks.soak $(ARGS)

bench: .venv/development need-data
	$(BIN)/python -m benchmarks.performance $(DATA) $(ARGS)

bench-recall: .venv/development need-data
	$(BIN)/python -m benchmarks.recall $(DATA) $(ARGS)

bench-associations: .venv/development need-data
	$(BIN)/python -m benchmarks.associations $(DATA) $(ARGS)

bench-true-now: .venv/development need-data
	$(BIN)/python -m benchmarks.true_now $(DATA) $(ARGS)

need-data:
	@test -n "$(DATA)" || { echo "Set DATA to the benchmark's data. benchmarks/README.md says what it needs."; exit 2; }

constraints: .venv/development
	$(BIN)/python -m pip freeze --exclude-editable | sed -E '/^($(NOT_ON_INTEL_MACS))==/s/$$/; sys_platform != "darwin" or platform_machine != "x86_64"/' > constraints.txt
