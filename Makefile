# Needs only Python 3.11 or later and make. uv is installed into .tools/ when it is missing.
PYTHON ?= python3
UV := $(if $(shell command -v uv),uv,.tools/bin/uv)
BIN := .venv/bin

.PHONY: run test lint bench chaos translations install

run: install
	@exec $(BIN)/trialcore serve --demo $(ARGS)

test: install
	PATH="$$PATH:$(CURDIR)/.tools/bin" $(BIN)/pytest -n 3 --dist worksteal $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -W "ignore:Got an error checking" manage.py makemigrations --check --dry-run --settings tests.settings

bench: install
	$(BIN)/python -m tests.benchmarks $(ARGS)

chaos: install
	$(BIN)/pytest tests/chaos -o "python_files=chaos_*.py" -v -s $(ARGS)

translations: install
	$(BIN)/python manage.py makemessages -l nl -i tests --no-location --no-wrap --no-obsolete --settings tests.settings
	msgfmt --check-format --statistics -o locale/nl/LC_MESSAGES/django.mo locale/nl/LC_MESSAGES/django.po

install: .venv/.installed

# The system's certificates, as pip uses, so that a company's proxy works. Bytecode halves the start-up time.
export UV_SYSTEM_CERTS ?= true
.venv/.installed: pyproject.toml uv.lock | $(filter .tools/%,$(UV))
	$(UV) sync --frozen --compile-bytecode
	@$(BIN)/python -m compileall -q config tenants runtime evaluations improvements
	@touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
