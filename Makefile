PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt
FOLDERS := signatures programs evaluation optimize training workflows

.PHONY: install demo test lint constraints

# mypy, import-linter and editors do not follow setuptools' package-dir, so they get the package as links.
install: .venv/installed
	@rm -rf build/typing && mkdir -p build/typing/decert
	@for path in decert/* $(FOLDERS); do ln -s ../../../$$path build/typing/decert/; done

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv
# Without a GPU, the CPU build of torch saves gigabytes. Where it cannot be had, the next line takes the usual one.
	command -v nvidia-smi >/dev/null || $(INSTALL) torch \
		$(if $(PIP_FIND_LINKS),--find-links "$(PIP_FIND_LINKS)",--torch-backend cpu) || true
	$(INSTALL) --compile-bytecode --editable ".[train,local,qlora]" --group dev
	@touch $@

demo: install
	$(BIN)/decert demo --live -o runs/demo

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd build/typing && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p decert
	cd build/typing && ../../$(BIN)/lint-imports --config ../../pyproject.toml --no-cache

# Pins what .venv holds: names and versions only, without the +cpu mark.
constraints:
	$(BIN)/uv pip freeze --quiet --python $(BIN)/python --exclude-editable --exclude pip | sed 's/+.*//' > constraints.txt
