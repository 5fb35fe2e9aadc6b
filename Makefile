# Everything that is built goes under $(BUILD). `make help` lists the targets.

VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
# Debian's own, which has the packages that `make setup` installs.
PYTHON ?= /usr/bin/python3

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
    -Wno-format-nonliteral -Wno-unused-parameter -Wno-missing-field-initializers -Wvla
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -DDPROF_VERSION='"$(VERSION)"' -iquote . -iquote lib \
    -pthread $(WARNINGS)
LIBRARIES := -ldw -lelf -lzstd -ldeflate -llzma -lz -liberty -lncursesw -ltinfo -lm

# A file named for another machine is left out.
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))
OTHER_ARCHS := $(filter-out $(ARCH),x86_64 aarch64)
sources_in = $(filter-out $(foreach arch,$(OTHER_ARCHS),%_$(arch).c), \
    $(sort $(wildcard $(addsuffix /*.c,$(1)))))

RUNTIME_SOURCES := $(call sources_in,lib/runtime)
LIBRARY_SOURCES := $(filter-out $(RUNTIME_SOURCES),$(call sources_in,lib/* formats formats/* tui))
COMMAND_SOURCES := $(call sources_in,cmd cmd/agent)
UNIT_TEST_SOURCES := $(filter tests/unit/test_%,$(call sources_in,tests/unit))
UNIT_HELPER_SOURCES := $(filter-out $(UNIT_TEST_SOURCES),$(call sources_in,tests/unit))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(UNIT_TEST_SOURCES))

# Keeps `make -j setup test` in order.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

RUNTIME := $(BUILD)/libdprof.so $(BUILD)/libdprof.a $(BUILD)/libdprof.wrap $(BUILD)/dprof.h

all: $(BUILD)/dprof ## build the program and its runtime
$(BUILD)/dprof: | $(RUNTIME)

$(BUILD)/dprof: $(call objects_of,$(COMMAND_SOURCES)) $(BUILD)/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBRARIES)

$(BUILD)/core.a: $(call objects_of,$(LIBRARY_SOURCES))
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The runtime runs inside other programs, so it takes no sanitizer; and it relies on tail calls.
RUNTIME_FLAGS := $(filter-out -fsanitize% -fno-sanitize% -fno-omit-frame-pointer,$(CFLAGS)) -O2 \
    -fPIC -fvisibility=hidden -fno-plt -fno-stack-protector -U_FORTIFY_SOURCE
runtime_without = $(call objects_of,$(filter-out lib/runtime/$(1)_%,$(RUNTIME_SOURCES)))

# The hooks save no vector register. Only the heap's sampler needs any, and it saves them itself.
$(call objects_of,$(filter-out %/heap.c,$(RUNTIME_SOURCES))): NO_VECTORS := -mgeneral-regs-only

$(BUILD)/obj/lib/runtime/%.o: lib/runtime/%.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(RUNTIME_FLAGS) $(NO_VECTORS) -MMD -MP -c -o $@ $<

LINK_RUNTIME = $(CC) $(RUNTIME_FLAGS) -shared -o $@ \
    -Wl,-soname,libdprof.so,-z,now,-z,nodelete,-Bsymbolic-functions

$(BUILD)/libdprof.so: $(call runtime_without,static)
	$(LINK_RUNTIME) -pthread -Wl,-z,defs $^

# One member, so that its constructors come along; and with nothing but the interface global.
$(BUILD)/libdprof.a: $(call runtime_without,dynamic)
	$(CC) -r -nostdlib -o $(BUILD)/obj/runtime.o $^
	$(OBJCOPY) --localize-hidden $(BUILD)/obj/runtime.o
	rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/runtime.o

$(BUILD)/libdprof.wrap: lib/abi/allocators.h | $(AFTER_SETUP)
	@mkdir -p $(@D)
	echo 'STANDARD_ALLOCATORS(WRAP) -Wl,-u,dprof_runtime -l:libdprof.a' | \
	    $(CC) -E -P -imacros $< '-DWRAP(name,shape)=-Wl,--wrap=name' - | grep -e -Wl >$@

$(BUILD)/dprof.h: lib/runtime/dprof.h
	install -D -m 644 $< $@

# A source may embed the scripts and styles beside it (lib/base/embed.h).
$(foreach asset,$(wildcard formats/*/*.js formats/*/*.css), \
    $(eval $(call objects_of,$(wildcard $(dir $(asset))*.c)): $(asset)))

# The page has one script and one style sheet. main.js comes last, as it starts the page.
in_order = $(wildcard $(1)) $(filter-out $(1) $(2),$(sort $(wildcard $(3)))) $(wildcard $(2))
PAGE := formats/web/page
PAGE_SCRIPTS := $(call in_order,$(addprefix $(PAGE)/,data.js dom.js views.js),$(PAGE)/main.js, \
    $(PAGE)/*.js)
$(BUILD)/page/page.js: $(PAGE_SCRIPTS)
$(BUILD)/page/page.css: $(call in_order,$(PAGE)/theme.css,,$(PAGE)/*.css)
$(BUILD)/page/page.js $(BUILD)/page/page.css: $(PAGE)/.
	@mkdir -p $(@D)
	cat $(filter %.js %.css,$^) >$@
$(BUILD)/obj/formats/web/page.o: $(BUILD)/page/page.js $(BUILD)/page/page.css
$(BUILD)/obj/formats/web/page.o: PROJECT_FLAGS += -Wa,-I$(BUILD)/page

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(call objects_of,$(UNIT_HELPER_SOURCES)) \
    $(BUILD)/core.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBRARIES) -lcmocka

# The tests and the benchmarks look for these beside dprof.
TOOLS := $(BUILD)/make-trace $(BUILD)/resolve $(BUILD)/trace-addresses $(BUILD)/first-sample
tools: $(TOOLS)
test-e2e bench: | $(TOOLS)
$(BUILD)/make-trace: $(BUILD)/obj/tests/tools/make_trace.o
$(BUILD)/resolve: $(BUILD)/obj/tests/tools/resolve.o
$(BUILD)/trace-addresses: $(BUILD)/obj/tests/tools/trace_addresses.o
$(BUILD)/first-sample: $(BUILD)/obj/tests/tools/first_sample.o
$(TOOLS): $(BUILD)/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o,$^) $< $(LIBRARIES)

setup: ## install the Debian packages that the other targets need
	tests/setup

demo: $(BUILD)/dprof ## profile the C++ compiler; show the report and write a flame graph
	$< record -o $(BUILD)/demo.data -- g++ -O2 -c tests/programs/demo.cpp -o $(BUILD)/demo.o
	$< report -i $(BUILD)/demo.data --limit 15
	$< flame -i $(BUILD)/demo.data -o $(BUILD)/flame.svg
	@echo "The flame graph is file://$(abspath $(BUILD)/flame.svg)"

test: test-unit test-e2e ## run all tests but those that need a guest

test-unit: $(UNIT_TESTS) ## run the cmocka tests
	@status=0; for test in $^; do $(EMULATOR) $$test || status=1; done; exit $$status

# Tests that sample should not compete with the compiler for the CPU.
test-e2e: $(BUILD)/dprof | $(if $(filter test,$(MAKECMDGOALS)),test-unit)
test-e2e: ## run the pytest tests; PYTEST_FLAGS='-k NAME' selects some
	DPROF=$(abspath $(BUILD)/dprof) $(PYTHON) -B -m pytest tests/e2e $(PYTEST_FLAGS)

$(BUILD)/guest/vmlinuz: | $(AFTER_SETUP)
	tests/guest/fetch-kernel $@

test-guest: $(BUILD)/dprof $(BUILD)/guest/vmlinuz ## test -a, --cgroup and Yama in a qemu guest
	DPROF=$(abspath $<) GUEST_KERNEL=$(abspath $(BUILD)/guest/vmlinuz) \
	    $(PYTHON) -B -m pytest tests/guest $(PYTEST_FLAGS)

# Debian's arm64 libraries and guest are unpacked here, and nothing of them is installed.
ARM64_SYSTEM ?= build/arm64
ARM64_BUILD ?= build/arm64
SYSROOT := $(abspath $(ARM64_SYSTEM)/sysroot)
# Those whose outcome depends on the kind of CPU.
ARM64_TESTS ?= $(patsubst %,tests/e2e/test_%.py,toolchains record deep_stacks attach kernel heap wall \
    ptrace syscalls calls call_arguments regions annotate pack fixtures)
FOR_ARM64 := --no-print-directory BUILD=$(ARM64_BUILD) CC='aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)' \
    AR=aarch64-linux-gnu-ar OBJCOPY=aarch64-linux-gnu-objcopy EMULATOR='qemu-aarch64 -L $(SYSROOT)'

$(SYSROOT): | $(AFTER_SETUP)
	tests/arm64/make-sysroot $@

arm64-guest: $(ARM64_SYSTEM)/guest/root.img
$(ARM64_SYSTEM)/guest/root.img: | $(AFTER_SETUP)
	tests/arm64/make-guest $(@D)

arm64: | $(SYSROOT) ## cross-build for arm64, under build/arm64
	$(MAKE) $(FOR_ARM64) all tools

test-arm64-unit: arm64 ## run the cmocka tests for arm64 under qemu-user
	$(MAKE) $(FOR_ARM64) test-unit

test-arm64: arm64 arm64-guest ## run end-to-end tests on Debian's arm64 kernel in qemu-system
	ARM64_SYSTEM=$(ARM64_SYSTEM) tests/arm64/run DPROF=/checkout/$(ARM64_BUILD)/dprof \
	    python3 -B -m pytest $(ARM64_TESTS) '$(subst ','\'',$(PYTEST_FLAGS))'

test-packages: deb dist ## test the package, the tarball and a clone of the last commit
	DPROF=$(abspath $(BUILD)/dprof) $(PYTHON) -B -m pytest tests/packages $(PYTEST_FLAGS)

test-stress: $(BUILD)/dprof ## record under overload, a full disk and failing allocations; slow
	DPROF=$(abspath $<) $(PYTHON) -B -m pytest tests/stress $(PYTEST_FLAGS)

test-races: ## run the tests that reach dprof's threads, under ThreadSanitizer
	+PYTEST_FLAGS="$(PYTEST_FLAGS)" tests/stress/races $(BUILD)/tsan

bench: $(BUILD)/dprof ## measure against perf; BENCH passes arguments to tests/bench/run.py
	DPROF=$(abspath $<) $(PYTHON) -B tests/bench/run.py $(BENCH)

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
$(BUILD)/fuzzer: $(call objects_of,$(FUZZ_SOURCES) $(filter-out cmd/main.c,$(COMMAND_SOURCES))) \
    $(BUILD)/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -pthread -o $@ $^ $(LIBRARIES) \
	    -Wl,--wrap=clock_gettime,--wrap=sched_getaffinity,--wrap=file_open_regular,--wrap=tracefs_find

fuzz: ## fuzz each parser for a minute; FUZZ='--seconds 600 trace pprof' chooses
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang $(BUILD)/fuzz/fuzzer \
	    CFLAGS="-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
	$(PYTHON) -B tests/fuzz/run.py $(BUILD)/fuzz/fuzzer $(FUZZ)

# It needs the compiler and the flags of .ci/run.
test-fuzz: $(BUILD)/fuzzer
	$(PYTHON) -B tests/fuzz/run.py --fixed $< $(FUZZ)

FORMATTED := $(shell find cmd lib formats $(wildcard tui) tests -name '*.[ch]' -o -name '*.cpp')
SVG_SCRIPTS := $(wildcard formats/*/*.js)
CHECK_TYPES := tsc --noEmit --allowJs --checkJs --strict --target es2020
ARM64_SOURCES := $(wildcard lib/*/*_aarch64.c tests/unit/*_aarch64.c)
TIDY_TARGETS := $(addprefix tidy/,$(if $(filter x86_64,$(ARCH)),$(ARM64_SOURCES)) \
    $(LIBRARY_SOURCES) $(RUNTIME_SOURCES) $(COMMAND_SOURCES) \
    $(wildcard cmd/bundle/*.c) $(UNIT_TEST_SOURCES) $(UNIT_HELPER_SOURCES))

lint: lint-style $(TIDY_TARGETS) ## run every linter; tidy/FILE runs clang-tidy on one file

lint-style: lint-scripts | $(AFTER_SETUP) ## run every linter but clang-tidy, which is slow
	@clang-format --dry-run --Werror $(FORMATTED)
	$(PYTHON) -m flake8 tests
	shellcheck .ci/run tests/setup tests/guest/fetch-kernel tests/guest/init tests/arm64/* \
	    tests/fixtures/remake cmd/shell/dprof.bash tests/packages/build-* \
	    tests/packages/common.sh tests/packages/enter-root tests/stress/races
	mandoc -Tlint man/*.[1-8]

lint-scripts: | $(AFTER_SETUP) ## check the types and the style of the browser's scripts
	$(CHECK_TYPES) $(SVG_SCRIPTS)
	$(CHECK_TYPES) $(PAGE_SCRIPTS)
	NODE_PATH=/usr/share/nodejs eslint $(SVG_SCRIPTS) $(PAGE_SCRIPTS)

$(TIDY_TARGETS): tidy/%: | $(AFTER_SETUP)
	@clang-tidy --quiet $* -- $(PROJECT_FLAGS) $(CPPFLAGS)
$(addprefix tidy/,$(ARM64_SOURCES)): | $(SYSROOT)
$(addprefix tidy/,$(ARM64_SOURCES)): PROJECT_FLAGS += --target=aarch64-linux-gnu --sysroot=$(SYSROOT)

format: | $(AFTER_SETUP) ## format the C sources in place
	@clang-format -i $(FORMATTED)

# dprof looks for its runtime in ../lib, so only the shells' folders can be chosen.
BASH_COMPLETIONS ?= $(PREFIX)/share/bash-completion/completions
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
FISH_COMPLETIONS ?= $(PREFIX)/share/fish/vendor_completions.d
DEST = $(DESTDIR)$(PREFIX)
RUNTIME_LIBRARIES := $(filter-out %.h,$(RUNTIME))
OCAML_FILES := $(wildcard lib/runtime/ocaml/*) $(BUILD)/dprof.h

install: $(BUILD)/dprof ## install the program, its runtime and the manual under DESTDIR and PREFIX
	$(if $(filter-out /%,$(firstword $(PREFIX))),$(error PREFIX must begin with /; for ~ write $$HOME))
	install -D -m 755 $< "$(DEST)/bin/dprof"
	install -D -m 644 -t "$(DEST)/lib" $(RUNTIME_LIBRARIES)
	install -D -m 644 -t "$(DEST)/include" $(BUILD)/dprof.h
	install -D -m 644 -t "$(DEST)/share/dprof/ocaml" $(OCAML_FILES)
	install -D -m 644 /dev/null "$(DEST)/lib/pkgconfig/dprof.pc"
	{ printf 'prefix=%s\n' "$(PREFIX)" | sed 's/ /\\ /g' && \
	    sed -e 's/@VERSION@/$(VERSION)/' -e "s/@WRAP@/$$(cat $(BUILD)/libdprof.wrap)/" \
	    lib/runtime/dprof.pc.in; } >"$(DEST)/lib/pkgconfig/dprof.pc"
	install -D -m 644 cmd/shell/dprof.bash "$(DESTDIR)$(BASH_COMPLETIONS)/dprof"
	install -D -m 644 cmd/shell/dprof.zsh "$(DESTDIR)$(ZSH_COMPLETIONS)/_dprof"
	install -D -m 644 cmd/shell/dprof.fish "$(DESTDIR)$(FISH_COMPLETIONS)/dprof.fish"
	for page in man/*.[1-8]; do \
	    install -D -m 644 -t "$(DEST)/share/man/man$${page##*.}" $$page || exit; \
	done

# Folders that other programs share, such as bin, stay.
uninstall: ## remove what install put under the same DESTDIR and PREFIX
	rm -f "$(DEST)/bin/dprof" "$(DEST)/include/dprof.h" "$(DEST)/lib/pkgconfig/dprof.pc" \
	    $(foreach file,$(notdir $(RUNTIME_LIBRARIES)),"$(DEST)/lib/$(file)") \
	    $(foreach file,$(notdir $(OCAML_FILES)),"$(DEST)/share/dprof/ocaml/$(file)") \
	    "$(DESTDIR)$(BASH_COMPLETIONS)/dprof" "$(DESTDIR)$(ZSH_COMPLETIONS)/_dprof" \
	    "$(DESTDIR)$(FISH_COMPLETIONS)/dprof.fish"
	for page in man/*.[1-8]; do \
	    rm -f "$(DEST)/share/man/man$${page##*.}/$${page#man/}" || exit; \
	done
	for folder in "$(DEST)/share/dprof/ocaml" "$(DEST)/share/dprof"; do \
	    test ! -d "$$folder" || rmdir --ignore-fail-on-non-empty "$$folder" || exit; \
	done

MAINTAINER ?= The dprof project <dprof@example.org>
PACKAGE = BUILD=$(BUILD) CC='$(CC)' VERSION=$(VERSION) tests/packages/build-$@

deb: $(BUILD)/dprof ## build a Debian package; MAINTAINER='NAME <ADDRESS>' names its maintainer
	@MAINTAINER="$(MAINTAINER)" $(PACKAGE)

dist: $(BUILD)/dprof $(addprefix $(BUILD)/bundle/,launcher dprof libdprof.so)
dist: ## build a tarball that runs from anywhere, on glibc and musl systems
	@$(PACKAGE)

$(BUILD)/bundle/launcher: $(BUILD)/obj/cmd/bundle/launcher.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -static -o $@ $^

$(BUILD)/bundle/dprof: $(call objects_of,$(COMMAND_SOURCES) cmd/bundle/surroundings.c) \
    $(BUILD)/core.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBRARIES) -Wl,--wrap=setlocale,--wrap=newterm

# Linked against an empty libc, it asks for no version of a symbol, and so loads in an older glibc.
$(BUILD)/bundle/libdprof.so: $(call runtime_without,static)
	@mkdir -p $(@D)
	$(CC) -shared -nostdlib -Wl,-soname,libc.so.6 -o $(@D)/empty.so -x c /dev/null
	$(LINK_RUNTIME) -nodefaultlibs $^ -Wl,--no-as-needed $(@D)/empty.so -lgcc

help: ## list the targets
	@awk -F ':.* ## ' '/^[a-z0-9-]+:.* ## / { printf "  %-14s%s\n", $$1, $$2 }' Makefile

clean: ## remove all that was built
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

.SECONDARY:
.DELETE_ON_ERROR:
.PHONY: all setup demo test test-unit test-e2e test-guest bench lint lint-style $(TIDY_TARGETS) \
    tools arm64 arm64-guest test-arm64 test-arm64-unit fuzz test-fuzz test-stress test-races \
    lint-scripts format install uninstall deb dist test-packages help clean
