# make figures [CORPUS=folder-or-name] [OUT=folder] [ARGS="-p n_coefficients 12"]
# make test | lint | lab | bench | notebooks

CORPUS = emotify
PYTHON ?= python3

# Paths reach the shell as variables, so spaces, quotes and dollar signs in them stay text.
override CORPUS := $(value CORPUS)
override OUT := $(if $(filter command line,$(origin OUT)),$(value OUT))
export CORPUS OUT

# Use this project's conda environment if it is active. Otherwise build .venv.
ifeq ($(notdir $(CONDA_DEFAULT_ENV)),sonemap)
ENV := $(CONDA_PREFIX)
else
ENV := .venv
PINS := --constraint constraints.txt
endif
RUN := "$(ENV)/bin/python" -m
READY := $(ENV)/.sonemap-$(firstword $(shell pwd | cksum))

.PHONY: figures test lint lab bench notebooks

figures: $(READY)-test
	$(RUN) sonemap figures $(if $(OUT),--out "$$OUT") $(ARGS) -- "$$CORPUS"

test: $(READY)-test
	$(RUN) pytest $(ARGS)

lint: $(READY)-lint
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

lab: $(READY)-lab
	$(RUN) jupyterlab $(ARGS) notebooks

bench: $(READY)-bench
	$(RUN) bench $(ARGS) -- "$$CORPUS"

# Refresh the outputs that are committed in notebooks/. No other target touches those files.
notebooks: $(READY)-test
	$(RUN) sonemap figures
	cp figures/emotify/notebooks/[0-9]*.ipynb notebooks/

.venv/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sonemap needs Python 3.11 or later: set PYTHON=...")'
	$(PYTHON) -m venv .venv

$(READY)-%: pyproject.toml constraints.txt | $(ENV)/bin/python
	$(RUN) pip install --quiet $(PINS) --editable ".[$*]"
	@touch "$@"
