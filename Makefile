# Targets and variables are described in docs/building.md and docs/benchmarks.md.

BUILD ?= build
TOOLS ?= $(BUILD)/tools
SSB ?= $(BUILD)/ssb
LUA ?= lua5.4

CONDA_TOOLS := $(abspath $(TOOLS))/conda
PYTHON ?= $(CONDA_TOOLS)/bin/python
MAKEFLAGS += $(if $(filter 0,$(MAKELEVEL)),-j$(shell getconf _NPROCESSORS_ONLN)) --no-builtin-rules
export PATH := $(PATH):$(CONDA_TOOLS)/bin

ifeq ($(SANITIZE),1)
  OUT := $(BUILD)/sanitize
  CFLAGS ?= -O1 -g
  SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
else ifeq ($(SANITIZE),thread)
  OUT := $(BUILD)/thread
  CFLAGS ?= -O0 -g1
  SANITIZERS := -fsanitize=thread
else
  OUT := $(BUILD)
  CFLAGS ?= -O3 -g
endif

# The shell asks pkg-config as each recipe runs, since the packages may only just have been installed.
LIBRARY_CFLAGS ?= $$(pkg-config --cflags lua5.4 lua5.4-lpeg libutf8proc libxxhash libzstd sqlite3 libpq libcurl)
# Static, because every shared library adds to the start-up time.
LIBRARY_LIBS ?= -Wl,-Bstatic $$(pkg-config --libs lua5.4-lpeg lua5.4 libutf8proc libzstd sqlite3) -Wl,-Bdynamic
COMMAND_LIBS ?= -Wl,-Bstatic $$(pkg-config --static --libs libedit libmd) -Wl,-Bdynamic
# Nothing reads the floating-point flags, and keeping them stops a loop that skips empty doubles from being vectorized.
DIALECT = -std=c11 -D_GNU_SOURCE -fno-trapping-math -Wall -Wextra -pthread -Iruntime $(LIBRARY_CFLAGS) $(CPPFLAGS)
# One set of objects serves the command and the libraries.
COMPILE = $(CC) $(DIALECT) -fPIC -fvisibility=hidden $(CFLAGS) $(SANITIZERS) $(if $(CI),-Werror)
# C modules that a script requires look for Lua's API in the executable.
LINK = $(CC) -pthread $(CFLAGS) $(SANITIZERS) $(LDFLAGS) "-Wl,--export-dynamic-symbol=lua*"

files = $(sort $(if $(wildcard $1),$(shell find $(wildcard $1) -name '$2')))
C_SOURCES := $(sort $(wildcard runtime/*/*.c))
C_FILES := $(call files,runtime spec examples,*.[ch])
MODULES := $(call files,lua stdlib,*.lua)
PYTHON_FILES := $(call files,spec examples,*.py)
LUA_FILES := $(MODULES) $(call files,runtime spec examples .ci,*.lua)
OBJECTS := $(C_SOURCES:%.c=$(OUT)/%.o) $(OUT)/bytecode.o
API_OBJECTS := $(filter $(OUT)/runtime/host/api_% $(OUT)/runtime/host/sqlite%,$(OBJECTS))
MODULE_OBJECTS := $(OUT)/runtime/host/lua_module.o
COMMAND_OBJECTS := $(filter $(addprefix $(OUT)/runtime/host/,main.o command% shell%),$(OBJECTS))
ENGINE_OBJECTS := $(filter-out $(API_OBJECTS) $(MODULE_OBJECTS) $(COMMAND_OBJECTS),$(OBJECTS))
CUBOID := $(OUT)/cuboid

.PHONY: sanitized test-sanitized
.PHONY: all demo test test-reports test-servers bench fuzz lint lint-format lint-lua lint-types lint-python format clean packages tools always
.DELETE_ON_ERROR:

all: $(CUBOID)

demo: $(CUBOID)
	$(CUBOID) run examples/retail/model.lua

test: $(CUBOID) $(OUT)/faults/cuboid
	@$(abspath $(CUBOID)) run "$$(command -v busted)" $(SPECS)

test-sanitized: sanitized
	@SEEDS=$${SEEDS:-6} $(MAKE) --no-print-directory SANITIZE=1 test

# First, so that the goals which share this build can run side by side.
sanitized: | packages
	@$(MAKE) --no-print-directory SANITIZE=1 all

test-reports: $(CUBOID)
	@$(abspath $(CUBOID)) run "$$(command -v busted)" --run=reports $(SPECS)

test-servers: $(CUBOID) | tools
	@spec/servers/with postgresql trino -- $(abspath $(CUBOID)) run "$$(command -v busted)" --run=servers $(SPECS)

bench: export PYTHON := $(PYTHON)
bench: $(CUBOID) $(OUT)/libcuboid.so | tools
	@spec/servers/with postgresql -- $(CUBOID) run spec/bench/main.lua --data "$(SSB)" \
	  $(addprefix --scale ,$(SCALES)) $(addprefix --job ,$(JOBS)) $(if $(VERBOSE),--verbose) \
	  $(addprefix --facts ,$(FACTS)) $(addprefix --clock ,$(CLOCK))

FUZZ_SECONDS ?= 600
FUZZERS ?= scanner xlsx values formula chunks
FUZZED := $(wildcard runtime/base/*.c runtime/source/*.c runtime/xlsx/*.c) runtime/ingest/digits.c
FUZZED_IN_CHUNKS := $(wildcard $(patsubst %,runtime/%.c,outline/* paging/* scan/* store/saved_* column/vector*)) \
  $(patsubst %,runtime/%.c,column/bits column/chunk column/slim frame/blocks frame/frame frame/keys frame/packing store/blob)
FUZZ_OBJECTS := $(FUZZED:%.c=$(BUILD)/fuzz/%.o)
# Formulas need the whole engine, of which only what evaluates them is compiled again.
FORMULA_FUZZED := $(wildcard runtime/base/*.c runtime/column/*.c) runtime/bind/expression.c \
  $(patsubst %,runtime/%.c,frame/compute frame/series equations/iteration equations/solver)
FUZZ_COMPILE = clang $(DIALECT) -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

fuzz: $(addprefix fuzz-,$(FUZZERS))

fuzz-%: $(BUILD)/fuzz/%
	@mkdir -p $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=6000 -dict=spec/fuzz/$*.dict -artifact_prefix=$<- $<.corpus \
	  $(wildcard spec/fuzz/$*.seeds)

$(addprefix $(BUILD)/fuzz/,$(filter-out formula,$(FUZZERS))): $(FUZZ_OBJECTS)
$(BUILD)/fuzz/formula: $(FORMULA_FUZZED:%.c=$(BUILD)/fuzz/%.o) $(filter-out $(FORMULA_FUZZED:%.c=$(OUT)/%.o),$(ENGINE_OBJECTS))
$(addprefix $(BUILD)/fuzz/,$(FUZZERS)): $(BUILD)/fuzz/%: spec/fuzz/%.c
	@$(FUZZ_COMPILE) -fsanitize=fuzzer -o $@ $^ $(LIBRARY_LIBS) -lm -ldl

$(BUILD)/fuzz/chunks: $(patsubst %.c,$(BUILD)/fuzz/%.o,$(FUZZED_IN_CHUNKS))

$(BUILD)/fuzz/%.o: %.c $(wildcard runtime/*/*.h) | packages
	@mkdir -p $(@D)
	@$(FUZZ_COMPILE) -fsanitize=fuzzer-no-link -c -o $@ $<

clean:
	rm -rf $(addprefix $(BUILD)/,cuboid cuboid.so cuboid.1 NOTICES types libcuboid.* cuboid-*.tar.gz hosts thread runtime sanitize fuzz luals mypy \
	  bytecode.* *.list)

# Building

$(CUBOID): $(ENGINE_OBJECTS) $(COMMAND_OBJECTS) $(OUT)/objects.list
	@echo "link $@"
	@$(LINK) -o $@ $(filter %.o,$^) $(LIBRARY_LIBS) $(COMMAND_LIBS) -lm -ldl

# The command with a disk that goes wrong, for the specs.
$(OUT)/faults/cuboid: $(ENGINE_OBJECTS) $(COMMAND_OBJECTS) $(OUT)/spec/faults/vfs.o $(OUT)/objects.list
	@mkdir -p $(@D)
	@$(LINK) -o $@ $(filter %.o,$^) $(LIBRARY_LIBS) $(COMMAND_LIBS) -lm -ldl

$(OUT)/%.o: %.c $(OUT)/flags.list
	@echo "compile $<"
	@mkdir -p $(@D)
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(OUT)/bytecode.o: runtime/host/embed.lua runtime/host/bytecode.h $(MODULES) $(OUT)/modules.list $(OUT)/flags.list
	@echo "embed $(words $(MODULES)) Lua modules"
	@$(LUA) $< $(OUT)/bytecode.c $(MODULES)
	@$(COMPILE) -c -o $@ $(OUT)/bytecode.c

# A list is rewritten only when it changes, so that a removed file or a new flag rebuilds what it affects.
$(OUT)/objects.list: export LIST = $(OBJECTS) $(LINK) $(LIBRARY_LIBS) $(COMMAND_LIBS)
$(OUT)/modules.list: export LIST = $(MODULES)
$(OUT)/flags.list: export LIST = $(COMPILE)
$(OUT)/objects.list $(OUT)/modules.list $(OUT)/flags.list: always | packages
	@mkdir -p $(@D)
	@echo "$$LIST" | cmp -s - $@ || echo "$$LIST" > $@

-include $(OBJECTS:.o=.d)

include runtime/package/package.mk
include spec/hosts/hosts.mk

# Formatting and lint

STYLUA_VERSION := 2.5.2
STYLUA_PACKAGE := $(TOOLS)/stylua-$(STYLUA_VERSION)
STYLUA := NODE_PATH=$(abspath $(STYLUA_PACKAGE))/node_modules node .ci/stylua.cjs
RUFF_FORMAT := ruff format --quiet --no-cache --line-length=120
ANALYZER_NODES ?= 225000
FILES ?= $(C_FILES) $(LUA_FILES) $(PYTHON_FILES)

format: | $(STYLUA_PACKAGE)/package.json tools
	@$(if $(filter %.py,$(FILES)),$(RUFF_FORMAT) $(filter %.py,$(FILES)))
	@$(if $(filter %.c %.h,$(FILES)),clang-format -i $(filter %.c %.h,$(FILES)))
	@$(STYLUA) --write $(filter %.lua,$(FILES))

lint: lint-format lint-lua lint-types lint-python $(C_SOURCES:%.c=$(OUT)/%.tidy)

lint-format: | $(STYLUA_PACKAGE)/package.json
	@clang-format --dry-run --Werror $(C_FILES)
	@$(STYLUA) --check $(LUA_FILES)

lint-lua: | packages
	@luacheck --quiet $(LUA_FILES)

lint-types: | tools
	@lua-language-server --check=. --checklevel=Warning --check_format=pretty \
	  --logpath=$(abspath $(BUILD))/luals --metapath=$(abspath $(BUILD))/luals/meta

lint-python: | tools
	@$(RUFF_FORMAT) --check $(PYTHON_FILES)
	@ruff check --quiet --no-cache --line-length=120 --select=E,F,I,W $(PYTHON_FILES)
	@mypy --strict --no-error-summary --cache-dir=$(BUILD)/mypy examples/python

# The object stands for the headers that the source includes.
$(OUT)/%.tidy: %.c $(OUT)/%.o .clang-tidy
	@echo "tidy $<"
	@$(COMPILE) -Werror -fsyntax-only $<
	@clang-tidy --quiet $< -- $(DIALECT) -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)
	@touch $@

# Set-up. Each goal names its Debian packages and its conda-forge tools; each of those has a test for its presence.

PACKAGES.all := gcc libc6-dev pkg-config lua5.4 liblua5.4-dev lua-lpeg-dev libutf8proc-dev libxxhash-dev libzip-dev \
  libexpat1-dev libzstd-dev libsqlite3-dev libpq-dev libcurl4-openssl-dev libyajl-dev libxlsxwriter-dev libedit-dev \
  lua-argparse
PACKAGES.test := lua-busted tmux zstd sqlite3 lua-socket lua-sec openssl
PACKAGES.test-sanitized := $(PACKAGES.test)
PACKAGES.test-servers := $(PACKAGES.test) postgresql curl
PACKAGES.test-reports := lua-busted lua-socket chromium chromium-driver fonts-liberation python3-openpyxl cmark-gfm
PACKAGES.bench := time postgresql lua-socket
PACKAGES.fuzz := clang libclang-rt-dev
PACKAGES.format := clang-format npm
PACKAGES.lint := clang-format clang-tidy lua-check npm
PACKAGES.test-hosts := $(PACKAGES.test) g++ git luarocks man-db neovim python3
TOOLS.test-servers := trino-server
TOOLS.test-python := pyarrow polars python-duckdb
TOOLS.test-hosts := $(TOOLS.test-python)
TOOLS.bench := duckdb-cli libduckdb pyarrow polars python-duckdb
TOOLS.format := ruff
TOOLS.lint := lua-language-server mypy ruff

has.gcc = command -v $(firstword $(CC))
has.libc6-dev = echo '\#include <stdio.h>' | $(CC) -E -
has.lua5.4 = command -v $(LUA)
has.liblua5.4-dev = pkg-config lua5.4
has.lua-lpeg-dev = pkg-config lua5.4-lpeg
has.libutf8proc-dev = pkg-config libutf8proc
has.libxxhash-dev = pkg-config libxxhash
has.libzstd-dev = pkg-config libzstd
has.libsqlite3-dev = pkg-config sqlite3
has.libpq-dev = pkg-config libpq
has.libcurl4-openssl-dev = pkg-config libcurl
has.libedit-dev = pkg-config libedit
has.libyajl-dev = pkg-config yajl
has.postgresql = ls "$$(pg_config --bindir)/initdb"
has.lua-socket = $(LUA) -e 'require "socket"'
has.lua-sec = $(LUA) -e 'require "ssl"'
has.libzip-dev = echo '\#include <zip.h>' | $(CC) -E -
has.libxlsxwriter-dev = echo '\#include <xlsxwriter.h>' | $(CC) -E -
has.chromium-driver = command -v chromedriver
has.fonts-liberation = fc-list | grep LiberationSans
has.python3-openpyxl = /usr/bin/python3 -c 'import openpyxl'
has.libexpat1-dev = echo '\#include <expat.h>' | $(CC) -E -
has.libclang-rt-dev = ls "$$(clang -print-runtime-dir)"/libclang_rt.fuzzer*
has.man-db = command -v man
has.neovim = command -v nvim
has.lua-busted = command -v busted
has.lua-argparse = $(LUA) -e 'require "argparse"'
has.lua-check = command -v luacheck
has.time = env time --version
has.duckdb-cli = command -v duckdb
has.libduckdb = ls $(or $(DUCKDB_LIBRARY),$(CONDA_TOOLS)/lib/libduckdb.so)
has.pyarrow = $(PYTHON) -c 'import pyarrow.parquet'
has.polars = $(PYTHON) -c 'import polars'
has.python-duckdb = $(PYTHON) -c 'import duckdb'

GOALS := all $(patsubst fuzz-%,fuzz,$(patsubst lint-%,lint,$(MAKECMDGOALS)))
find_missing = missing=; $(foreach name,$(sort $(foreach goal,$(GOALS),$($1.$(goal)))), \
  { $(or $(has.$(name)),command -v $(name)); } >/dev/null 2>&1 || missing="$$missing $(name)";)

packages:
	@$(call find_missing,PACKAGES) \
	[ -n "$$missing" ] || exit 0; \
	command -v apt-get >/dev/null || { echo "Install these first (Debian's names):$$missing" >&2; exit 1; }; \
	echo "Installing missing packages:$$missing"; \
	sudo=; [ "$$(id -u)" = 0 ] || sudo=sudo; \
	$$sudo apt-get update -qq && \
	$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $$missing

tools: | packages
	@$(call find_missing,TOOLS) \
	[ -n "$$missing" ] || exit 0; \
	command -v micromamba >/dev/null || { echo "Put these on PATH, or micromamba to fetch them:$$missing" >&2; exit 1; }; \
	echo "Installing into $(TOOLS) from conda-forge:$$missing"; \
	verb=create; [ ! -d $(CONDA_TOOLS)/conda-meta ] || verb=install; \
	micromamba $$verb --yes --quiet --prefix $(CONDA_TOOLS) --override-channels --channel conda-forge $$missing

$(STYLUA_PACKAGE)/package.json: | packages
	@echo "Installing into $(TOOLS) from npm: stylua"
	@npm install --silent --prefix $(@D) @johnnymorganz/stylua@$(STYLUA_VERSION)
