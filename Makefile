# make calibrate [DATA=SOURCE] [JUDGES=SPEC] [VERSION=X.Y.Z] [ARGS='more options']
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# One test process to a core, so each keeps its numerical libraries to one thread.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
HF_HOME ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/huggingface
WANTS_MODELS := $(JUDGES)$(HF_TOKEN)$(HUGGING_FACE_HUB_TOKEN)$(wildcard $(HF_HOME)/token)
export DATA JUDGES VERSION

# DATA is one source, whose path may have spaces, or several with spaces between them.
DATA_OPTIONS = set -f --; if [ -e "$${DATA\#*=}" ]; then set -- --data "$$DATA"; \
	else for source in $$DATA; do set -- "$$@" --data "$$source"; done; fi

.PHONY: help setup calibrate site serve test test-all lint bench constraints
.NOTPARALLEL:

help:
	@grep -E '^[a-z-]+:.*## ' Makefile | sed -E 's/:.*## /\t/' | expand -t 14

setup: .venv/.models .venv/.cluster .venv/.dev ## Build .venv with every extra

calibrate: .venv/.core $(if $(WANTS_MODELS),.venv/.models) ## Measure the judges; VERSION=X.Y.Z makes a release
	@$(DATA_OPTIONS); $(BIN)/calibrate run "$$@" $${JUDGES:+--judge "$$JUDGES"} $${VERSION:+--version "$$VERSION"} $(ARGS)

site: .venv/.core ## Build the pages in site/
	@$(BIN)/site-builder build

serve: site ## Build the pages and serve them to this machine
	@$(BIN)/site-builder serve --port $(or $(PORT),8000)

test: .venv/.dev ## The quick, offline tests
	$(PYTEST) $(ARGS)

test-all: setup ## Also those with real data, models, a browser and servers
	$(PYTEST) --all $(ARGS)

lint: setup ## ruff, mypy and the import rules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.models .venv/.dev ## The benchmarks; BENCH=growth runs one, BASELINE=COMMIT compares, SCALE=0.01 shrinks
	@$(DATA_OPTIONS); $(BIN)/python -m tools.bench $(BENCH) "$$@" $(addprefix --baseline ,$(BASELINE)) $(addprefix --scale ,$(SCALE))

constraints: ## Pin the newest versions, in a new .venv
	rm -rf .venv && $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[models,cluster,dev]'
	sed -i.old '2,$$d' constraints.txt && rm constraints.txt.old
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' >> constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.models .venv/.cluster .venv/.dev: .venv/.%: .venv/.core
	$(INSTALL) '.[$*]'
	@touch $@
