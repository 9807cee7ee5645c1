# Each target makes the virtual environment and installs what it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-lowest lint docs

demo: $(VENV)/has-base
	$(BIN)/graphopt dec stability_cases/figure5.json
	@mkdir -p out
	$(BIN)/python -c "import networkx as nx; nx.write_edgelist(nx.karate_club_graph(), 'out/karate.txt', data=False)"
	$(BIN)/graphopt independence out/karate.txt
	$(BIN)/graphopt domination out/karate.txt
	$(BIN)/graphbandit compare demo --out out/demo

test: $(VENV)/has-test
	$(BIN)/python -c "import graphopt; graphopt.warm_up()"
	$(BIN)/pytest -n auto --maxprocesses 4 $(ARGS)

# The same tests on the oldest version of each dependency that pyproject.toml allows. Those call
# what their own, newer dependencies have deprecated, so such warnings are no errors here.
test-lowest: $(VENV)/has-base
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python $(VENV)/lowest
	$(BIN)/uv pip install --quiet --python $(VENV)/lowest --resolution lowest-direct --editable ".[test]"
	@touch $(VENV)/lowest/has-test
	$(MAKE) test VENV=$(VENV)/lowest ARGS="-W ignore::DeprecationWarning $(ARGS)"

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict graphopt bandit

docs: $(VENV)/has-docs
	$(BIN)/mkdocs build

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter base,$*),,[$*])"
	@touch $@
