# Needs Python 3.11+ and make. Options go in ARGS: make run ARGS="--port 8001"

VENV ?= .venv
BIN := $(VENV)/bin
PYTHONS := $(or $(PYTHON),python3 python3.11 python3.12 python3.13 python3.14 python)

BENCH ?= .venv/bench
BENCH_PYTHON ?= 3.13
RELEASED := bea11f8
# Only root can make a network namespace without a user namespace around it.
AS_ONESELF = $(if $(filter 0,$(shell id -u)),,--map-current-user --keep-caps)

.PHONY: run test check bench pins

run: $(VENV)/runnable
	$(BIN)/turing up --demo $(ARGS)

# On every core. For one process, as a debugger needs: make test ARGS="-n 0"
test: $(VENV)/installed
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

check: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Linux only. It runs in a network namespace that has nothing but loopback. Needs uv, npm,
# PostgreSQL and Redis.
bench:
	uv venv --quiet --allow-existing --python $(BENCH_PYTHON) $(BENCH)/turing
	uv pip install --quiet -p $(BENCH)/turing -r requirements.txt --editable .
	tests/benchmarks/rivals/install-rivals $(BENCH) $(BENCH_PYTHON)
	unshare --net $(AS_ONESELF) sh -c 'ip link set lo up && exec "$$@"' - \
		$(BENCH)/turing/bin/python -m tests.benchmarks.rivals --rivals $(BENCH) \
		--beside $(RELEASED) $(ARGS)

# Refresh requirements.txt after editing pyproject.toml. Needs uv. To move every package to its
# newest release: make pins ARGS=--upgrade
pins:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command "make pins" -o requirements.txt $(ARGS)
	for name in tests/clients/pins/*.in; do uv pip compile $$name --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command "make pins" -o $${name%.in}.txt $(ARGS); done

$(VENV)/runnable: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing Turing into $(VENV), at the pinned versions."
	$(BIN)/python -m pip install --quiet --no-compile --constraint requirements.txt --editable .
	@touch $@

$(VENV)/installed: $(VENV)/runnable
	@echo "Installing the tools for tests and checks."
	$(BIN)/python -m pip install --quiet --no-compile -r requirements.txt
	@touch $@

$(BIN)/pip:
	@for python in $(PYTHONS); do \
		if $$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then \
			exec $$python -m venv $(VENV); \
		fi; \
	done; \
	echo "Turing needs Python 3.11 or later, and found none among: $(PYTHONS)"; \
	echo "  macOS:           brew install python@3.13"; \
	echo "  Debian, Ubuntu:  sudo apt install python3 python3-venv (Debian 12+, Ubuntu 24.04+)"; \
	echo "  Anywhere:        https://www.python.org/downloads/ or: uv python install 3.13"; \
	echo "To use one that is not on PATH: make $(MAKECMDGOALS) PYTHON=/path/to/python"; \
	exit 1
