# make figures [CORPUS=folder-or-name] [OUT=folder] [ARGS="-p n_coefficients 12"]
# make test | lint | lab | bench | notebooks

CORPUS = emotify

ifeq ($(OS),Windows_NT)
PYTHON ?= python
VENV_PYTHON := .venv/Scripts/python.exe
CONDA_PYTHON := $(CONDA_PREFIX)/python.exe
else
PYTHON ?= python3
VENV_PYTHON := .venv/bin/python
CONDA_PYTHON := $(CONDA_PREFIX)/bin/python
endif

# Paths reach the shell as variables, so spaces, quotes and dollar signs in them stay text.
override CORPUS := $(value CORPUS)
override OUT := $(if $(filter command line,$(origin OUT)),$(value OUT))
export CORPUS OUT

# Use this project's conda environment if it is active. Otherwise build .venv.
ifeq ($(notdir $(CONDA_DEFAULT_ENV)),sonemap)
ENV := $(CONDA_PREFIX)
ENV_PYTHON := $(CONDA_PYTHON)
else
ENV := .venv
ENV_PYTHON := $(VENV_PYTHON)
PINS := $$($(VENV_PYTHON) scripts/pins.py)
endif
RUN := "$(ENV_PYTHON)" -m
READY := $(ENV)/.sonemap-$(firstword $(shell pwd | cksum))

.PHONY: figures test lint lab bench notebooks

figures: $(READY)-test
	$(RUN) sonemap figures $(if $(OUT),--out "$$OUT") $(ARGS) -- "$$CORPUS"

# Each core has a test to run, so more threads would only wait for each other.
test: $(READY)-test
	OPENBLAS_NUM_THREADS=1 $(RUN) pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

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

$(VENV_PYTHON):
	@$(PYTHON) scripts/pins.py >/dev/null
	$(PYTHON) -m venv .venv

$(READY)-%: pyproject.toml constraints.txt | $(ENV_PYTHON)
	$(RUN) pip install --quiet $(PINS) --editable ".[$*]"
	@touch "$@"
