# make         build animad, animactl and libanima-client into build/
# make run     install what is missing, build, and start the daemon with the demo avatar
# make cluster likewise, but start NATS and three nodes (PORT=8770 moves their ports)
# make web     bundle the renderers that draw real models in the pages (needs Node)
# make test    install what is missing, build, and run the tests
# make release-test  run the released commits' tests and programs on today's build
# make bench   measure speed and memory (MODEL=path picks the model)
# make soak    run the long tests, then fuzz each target for 5 minutes (ONLY=kills, churn, cluster or fuzz)
# make fuzz    run each fuzz target for FUZZ_SECONDS
# make install, make uninstall and make deb are described in docs/install.md
# make lint    run the linters (FILES=paths narrows them); make format mends what it can
#
# SANITIZE=address or SANITIZE=thread builds into a folder of its own. WERROR=1 fails on warnings.

SANITIZE ?=
BUILD ?= build$(if $(SANITIZE),/$(SANITIZE))
CFLAGS ?= $(if $(SANITIZE),-O1,-O2) -g
JOBS ?= $(shell nproc 2>/dev/null || echo 2)
# Test files that run at once. They spend much of their time waiting.
TEST_JOBS ?= 3
FUZZ_SECONDS ?= 30
SOAK_FUZZ_SECONDS ?= 300
SUBMAKE = $(MAKE) --no-print-directory -j$(JOBS)
NODE_TEST = node --test --test-concurrency=$(TEST_JOBS)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wformat=2 -Wundef -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZER_address := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
	-fno-omit-frame-pointer -DANIMA_SANITIZE_ADDRESS
SANITIZER_thread := -fsanitize=thread
SANITIZER_fuzz := $(SANITIZER_address) -fsanitize=fuzzer-no-link

# No fused multiply-add: it would give other bits on other machines.
LANGUAGE := -std=c11 -D_XOPEN_SOURCE=700 -D_DEFAULT_SOURCE -I. -ffp-contract=off -fno-math-errno
# The aliases in core/old_names.h are for other programs only.
LANGUAGE += -DANIMA_NO_OLD_NAMES
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZER_$(SANITIZE)) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZER_$(SANITIZE)) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
LIBS := -luv -lsqlite3 -lwebsockets -lnng -lnats -linih -lcjson -llo -lsodium -lssl -lcrypto \
	-lutf8proc -lmeshoptimizer -lmpg123 -logg -lvorbis -lopus -lFLAC -lm -pthread
LIBS += $(if $(findstring linux,$(shell $(CC) -dumpmachine)),-lsystemd)

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.PHONY: all run cluster test test-programs e2e-programs unit-test e2e-test browser-test bench fuzz \
	fuzz-targets soak clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/animad $(BUILD)/animactl

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

# Kernels: one source, built once for each vector width ------------------------------------------

KERNEL_SOURCE := core/runtime/kernels/kernels.c
KERNEL_WIDTHS := 1 4 $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),8 16)
KERNEL_FLAGS_8 := -mavx2
KERNEL_FLAGS_16 := -mavx512f -mavx512dq
KERNELS := $(if $(wildcard $(KERNEL_SOURCE)),$(KERNEL_WIDTHS:%=$(BUILD)/obj/kernels-%.o))

$(KERNELS): $(BUILD)/obj/kernels-%.o: $(KERNEL_SOURCE)
	@mkdir -p $(@D)
	$(COMPILE) -DANIMA_LANES=$* $(KERNEL_FLAGS_$*) -c $< -o $@

# Files built into the programs ------------------------------------------------------------------

$(BUILD)/obj/embedded-demo.c: config/embed.sh $(shell find config/demo 2>/dev/null)
	@mkdir -p $(@D)
	config/embed.sh anima_demo_files config/demo >$@

$(BUILD)/obj/embedded-web.c: config/embed.sh $(shell find -L clients/web 2>/dev/null)
	@mkdir -p $(@D)
	config/embed.sh anima_web_files clients/web >$@

$(BUILD)/obj/embedded-client.c: config/embed.sh $(shell find clients/js/src)
	@mkdir -p $(@D)
	config/embed.sh anima_client_files clients/js/src >$@

$(BUILD)/obj/embedded-%.o: $(BUILD)/obj/embedded-%.c
	$(COMPILE) -c $< -o $@

# Libraries and programs -------------------------------------------------------------------------

CORE := $(BUILD)/libanima.a
PROTOCOL := $(BUILD)/libanima-protocol.a
DAEMON := $(BUILD)/libanima-daemon.a
CLIENT := $(BUILD)/libanima-client-parts.a

$(CORE): $(call objects,$(filter-out $(KERNEL_SOURCE),$(call sources,core))) $(KERNELS) \
	$(if $(wildcard config/demo),$(BUILD)/obj/embedded-demo.o)
$(CLIENT): $(call objects,$(call sources,clients/c))
$(PROTOCOL): $(call objects,$(call sources,protocol))
$(DAEMON): $(call objects,$(filter-out daemon/main.c,$(call sources,daemon))) \
	$(BUILD)/obj/embedded-web.o $(BUILD)/obj/embedded-client.o

$(BUILD)/%.a:
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/animad: $(call objects,daemon/main.c) $(DAEMON) $(PROTOCOL) $(CORE)
	$(LINK) $^ $(LIBS) -o $@

$(BUILD)/animactl: $(call objects,$(call sources,clients/cli)) $(CLIENT) $(PROTOCOL) $(CORE)
	$(LINK) $^ $(LIBS) -o $@

run:
	@config/install-packages.sh build
	@$(SUBMAKE) -s all
	$(BUILD)/animad --config config/animad.conf $(ARGS)

cluster:
	@config/install-packages.sh build
	@$(SUBMAKE) -s all
	@config/cluster.sh $(BUILD)

# The pages' renderers. `make` leaves them out, so that it needs no Node ---------------------------

.PHONY: web

WEB_MODULES := clients/renderers/node_modules/.package-lock.json

# The lock is for a linter that wants them at the same moment.
%/node_modules/.package-lock.json: %/package-lock.json
	flock $< sh -c '[ $@ -nt $< ] || npm ci --prefix $(<D) --ignore-scripts --loglevel=error'

build/web/licences.txt: $(WEB_MODULES) $(wildcard clients/renderers/*.*js clients/js/src/*.js)
	node clients/renderers/build.mjs $(@D)

web:
	@config/install-packages.sh web
	@$(SUBMAKE) -s build/web/licences.txt

# libanima-client: one object with all that it needs of ours, and only its own names visible ------

VERSION = $(shell sed -n 's/^\#define ANIMA_VERSION "\(.*\)"/\1/p' core/anima.h)
OBJCOPY ?= objcopy
CLIENT_SONAME := libanima-client.so.0
CLIENT_SOURCES := $(call sources,clients/c core/base) core/model/transform.c protocol/json_out.c \
	protocol/digits.c protocol/description.c $(addprefix protocol/codec/,decoder.c history.c reader.c)
CLIENT_FILES := $(addprefix $(BUILD)/,libanima-client.a libanima-client.so anima-client.pc \
	include/anima_client.h)
RENDERERS := $(BUILD)/examples/renderer $(BUILD)/examples/renderer-static

all: $(CLIENT_FILES)

$(BUILD)/obj/pic/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fno-semantic-interposition -c $< -o $@

$(BUILD)/obj/anima-client.o: $(CLIENT_SOURCES:%.c=$(BUILD)/obj/pic/%.o)
	$(LD) -r $^ -o $@
	$(OBJCOPY) --wildcard --keep-global-symbol='anima_client_*' $@

$(BUILD)/libanima-client.a: $(BUILD)/obj/anima-client.o

$(BUILD)/$(CLIENT_SONAME): $(BUILD)/obj/anima-client.o
	$(LINK) -shared -Wl,-soname,$(CLIENT_SONAME) $^ $(LIBS) -o $@

$(BUILD)/libanima-client.so: $(BUILD)/$(CLIENT_SONAME)
	ln -sf $(CLIENT_SONAME) $@

$(BUILD)/include/anima_client.h: clients/c/anima_client.h
	install -D -m 644 $< $@

$(BUILD)/anima-client.pc: clients/c/anima-client.pc.in core/anima.h
	@mkdir -p $(@D)
	sed 's|@LIBDIR@|$${pcfiledir}|; s|@INCLUDEDIR@|$${pcfiledir}/include|; s|@VERSION@|$(VERSION)|' \
		$< >$@

# Built as a user would build it, from what pkg-config says.
$(RENDERERS): clients/examples/renderer.c $(CLIENT_FILES)
	@mkdir -p $(@D)
	$(LINK) $(WARNINGS) $< -Wl,-rpath,'$$ORIGIN/..' -o $@ $$(PKG_CONFIG_PATH=$(BUILD) pkg-config \
		--cflags --libs anima-client $(if $(filter %-static,$@),--static | sed 's/-lanima-client/-l:libanima-client.a/'))

include config/packaging/install.mk

# Tests ------------------------------------------------------------------------------------------

TEST_SUPPORT := $(BUILD)/libtest-support.a
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
FUZZ_TARGETS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
E2E_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/e2e/support/*.c)) $(RENDERERS)
BENCHES := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

$(TEST_SUPPORT): $(call objects,$(call sources,tests/support))

# These count their allocations and make them fail: see tests/support/allocations.h.
WATCHED_TESTS := $(addprefix $(BUILD)/tests/unit/,memory adoption parts inbox)
$(WATCHED_TESTS): LIBS += $(patsubst %,-Xlinker --wrap=%,malloc calloc realloc aligned_alloc strdup \
	strndup free)

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(TEST_SUPPORT) $(CLIENT) $(DAEMON) $(PROTOCOL) $(CORE)
	@mkdir -p $(@D)
	$(LINK) $(if $(filter fuzz/%,$*),-fsanitize=fuzzer) $^ $(LIBS) -lcmocka -o $@

test:
	@config/install-packages.sh build test
	@$(SUBMAKE) -s test-programs
	@$(SUBMAKE) -j1 unit-test e2e-test browser-test

e2e-programs: all $(E2E_PROGRAMS)
test-programs: e2e-programs $(UNIT_TESTS)

unit-test: $(filter-out $(SKIP:%=$(BUILD)/tests/unit/%),$(UNIT_TESTS))
	@for test in $^; do $$test || exit 1; done

JS_CLIENT_MODULES := clients/js/node_modules/.package-lock.json

E2E_MODULES := tests/e2e/node_modules/.package-lock.json

# ONLY="streams http" picks files, and SKIP leaves some out.
e2e-test: e2e-programs $(JS_CLIENT_MODULES) $(E2E_MODULES)
	@config/find-tool.sh nats-server >/dev/null
	ANIMA_BUILD=$(BUILD) $(NODE_TEST) $(filter-out $(SKIP:%=tests/e2e/%.test.mjs), \
		$(wildcard $(patsubst %,tests/e2e/%.test.mjs,$(or $(ONLY),*))))

BROWSER_MODULES := tests/browser/node_modules/.package-lock.json

# Software WebGL is slow, and a sanitized daemon would add nothing to those tests.
WEBGL_TESTS := $(patsubst %,tests/browser/%.test.mjs,compression live2d rendering)
BROWSER_TESTS := $(filter-out $(if $(SANITIZE),$(WEBGL_TESTS)),$(wildcard tests/browser/*.test.mjs))

.PHONY: browser-tools

browser-tools:
	@config/install-packages.sh build test browser
	@$(SUBMAKE) -s all $(BROWSER_MODULES) build/web/licences.txt

browser-test: browser-tools
	ANIMA_BUILD=$(BUILD) $(NODE_TEST) $(BROWSER_TESTS)

.PHONY: release-test

# ONLY="streams http" picks among the releases' e2e files.
release-test:
	@config/install-packages.sh build test release-test
	@config/find-tool.sh nats-server >/dev/null
	@$(SUBMAKE) -s e2e-programs
	ANIMA_BUILD=$(BUILD) ONLY="$(ONLY)" node --test tests/release/programs.test.mjs

SIMULATION := $(BUILD)/tests/unit/cluster_simulation

soak:
	@config/install-packages.sh build test
	@$(SUBMAKE) -s all $(E2E_PROGRAMS) $(SIMULATION)
	$(if $(filter cluster,$(or $(ONLY),cluster)),SCHEDULES=100000 $(SIMULATION))
	$(if $(filter-out fuzz,$(or $(ONLY),*)),ANIMA_BUILD=$(BUILD) node --test \
		$(patsubst %,tests/soak/%.test.mjs,$(filter-out fuzz,$(or $(ONLY),*))))
	$(if $(filter fuzz,$(or $(ONLY),fuzz)),@$(SUBMAKE) fuzz ONLY= FUZZ_SECONDS=$(SOAK_FUZZ_SECONDS))

bench:
	@config/install-packages.sh build test
	@$(SUBMAKE) -s all $(BENCHES)
	ANIMA_BUILD=$(BUILD) MODEL="$(MODEL)" PEER="$(PEER)" node tests/bench/run.mjs $(ONLY)

fuzz:
	@config/install-packages.sh build test fuzz
	@$(SUBMAKE) -s CC=clang SANITIZE=fuzz fuzz-targets
	tests/fuzz/run.sh build/fuzz $(FUZZ_SECONDS) $(ONLY)

fuzz-targets: $(FUZZ_TARGETS)

# Linters ----------------------------------------------------------------------------------------

.PHONY: lint format compile-flags

lint format:
	@config/install-packages.sh build test lint
	@.ci/lint $(if $(filter format,$@),fix)

compile-flags:
	@echo $(LANGUAGE) $(WARNINGS) $(CPPFLAGS)

clean:
	rm -rf build

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
