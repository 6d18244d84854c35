# Each target builds .venv from the lock if it needs to. ARGS goes to Snakemake or to pytest:
#   make run ARGS="simulation --config seed=1"

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
READY := .venv/.installed
# This starts `snakemake --cores all`, once it has checked --configfile and --config.
SNAKEMAKE := $(BIN)/python -m setrules run

.PHONY: run publish test test-slurm lint bench clean lock

run: $(READY)
	$(SNAKEMAKE) $(ARGS)

# After a default run: renews the published results, and the manual's figures and pictures.
# ARGS names the run's folder, if it is not this one.
publish: $(READY)
	$(BIN)/python -m scripts.publish $(ARGS)

test: $(READY)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

# Needs root and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
test-slurm: $(READY)
	SETRULES_TEST_SLURM=1 $(BIN)/python -m pytest tests/study/pipeline/test_slurm.py $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow

# Two peers serve only here. Intel's build of scikit-learn exists for x86 only.
bench: $(READY)
	$(PIP) install --quiet --constraint requirements.lock baycomp \
		"scikit-learn-intelex; platform_machine == 'x86_64' and sys_platform == 'linux'"
	$(SNAKEMAKE) data/prepared/mnist.npz --config strict=true
	$(BIN)/python -m benchmarks $(ARGS)

clean: $(READY)
	$(SNAKEMAKE) clean

# Needs uv. It keeps the pinned versions where it can; ARGS=--upgrade renews them.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock $(ARGS)

# Once the packages are there, none of this needs the network.
$(READY): requirements.lock pyproject.toml
	@test -x $(BIN)/python || $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "setrules needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	$(PIP) --version >/dev/null 2>&1 || $(PYTHON) -m venv .venv
	$(PIP) install --quiet --no-deps --requirement requirements.lock
	$(PIP) install --quiet --no-deps --no-build-isolation --editable .
	touch $@
