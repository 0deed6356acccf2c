PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
NATIVE := $(shell find native -type f -not -name '*.py*') native/meteor/pack_wordnet.py
CXX_SOURCES := $(filter %.cpp %.hpp,$(NATIVE))
# Options for CMake, such as those of `make sanitize`.
BUILD_OPTIONS ?=

.PHONY: demo check test lint format bench sanitize fuzz wheel clean

demo: $(VENV)/.built
	$(BIN)/textgauge demo

# Leaves out the browser, the models, the kernels' twins and the comparison with sacreBLEU.
check: lint $(VENV)/.test
	$(PYTEST) --quiet -m "not slow" $(addprefix --ignore tests/,web metrics/neural native compat)

test: $(VENV)/.built $(VENV)/.test
	command -v chromium || command -v chromium-browser || $(BIN)/playwright install chromium
	$(PYTEST)

lint: $(VENV)/.built $(VENV)/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	@$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)

format: $(VENV)/.lint
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CXX_SOURCES)

# `make bench ONLY="bleu ter"` runs some of them. Our modules are compiled, as pip did the peers'.
bench: $(VENV)/.built $(VENV)/.test $(VENV)/.bench
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m benchmarks $(ONLY)

# Runs twice: with the vector instructions, and with the plain code that other processors get.
# Python itself is not instrumented, so the runtimes are preloaded and its own leaks are not reported.
SANITIZED := VENV=.venv-sanitize
SANITIZE := -Ccmake.build-type=RelWithDebInfo -Cinstall.strip=false -Ccmake.define.TEXTGAUGE_SANITIZE=ON
sanitize:
	for portable in OFF ON; do \
	  rm -f .venv-sanitize/.built && \
	  $(MAKE) $(SANITIZED) BUILD_OPTIONS="$(SANITIZE) -Ccmake.define.TEXTGAUGE_PORTABLE=$$portable" \
	    .venv-sanitize/.built .venv-sanitize/.test && \
	  LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	    ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc .venv-sanitize/bin/pytest --capture=sys tests/native \
	    || exit 1; \
	done

# `make fuzz ONLY="scores kernels" SECONDS=600` chooses the targets, and the time for each.
SECONDS = 180
fuzz:
	CXX=clang++ $(MAKE) VENV=.venv-fuzz BUILD_OPTIONS="$(SANITIZE) -Ccmake.define.TEXTGAUGE_FUZZ=ON" \
	  .venv-fuzz/.built .venv-fuzz/.fuzz
	.venv-fuzz/bin/python -m fuzz --seconds $(SECONDS) $(ONLY)

# Builds the source package and from it the wheel, and tries that in an environment with nothing else.
wheel: $(VENV)/.wheel
	rm -rf dist
	$(BIN)/python -m build
	bare=$$(mktemp -d) && trap 'rm -rf "$$bare"' EXIT && \
	  $(BIN)/python -m venv "$$bare" && \
	  "$$bare/bin/pip" install --disable-pip-version-check --quiet --no-compile dist/*.whl && \
	  "$$bare/bin/python" .ci/try_installed.py

clean:
	rm -rf .venv .venv-sanitize .venv-fuzz build dist

$(VENV)/.created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	  { echo "textgauge needs Python 3.11 or newer. Name one with: make PYTHON=python3.12"; exit 1; }
	@command -v $(firstword $(CXX)) >/dev/null || { \
	  echo "textgauge needs a C++17 compiler, and '$(CXX)' was not found. Install one:"; \
	  echo "  Debian, Ubuntu: apt install g++ python3-dev python3-venv"; \
	  echo "  Fedora:         dnf install gcc-c++ python3-devel"; \
	  echo "  macOS:          xcode-select --install"; exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(PIP) install 'pip>=25.1'
	@touch $@

$(addprefix $(VENV)/.,build test lint bench fuzz wheel): $(VENV)/.%: pyproject.toml $(VENV)/.created
	$(PIP) install --group $*
	@touch $@

$(VENV)/.built: $(NATIVE) $(VENV)/.build
	PATH="$(abspath $(BIN)):$$PATH" $(PIP) install --no-build-isolation -Cbuild-dir=build/$(notdir $(VENV)) \
	  $(BUILD_OPTIONS) --editable .
	@touch $@
