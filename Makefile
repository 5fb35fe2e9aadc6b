# Everything that is built goes under $(BUILD). `make help` lists the targets.

VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
    -Wno-format-nonliteral -Wno-unused-parameter -Wno-missing-field-initializers -Wvla
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -DDPROF_VERSION='"$(VERSION)"' -iquote . -iquote lib \
    -pthread $(WARNINGS)
LIBRARIES := -ldw -lelf -lzstd -ldeflate -lz -liberty -lm

# A file named for another machine is left out.
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
OTHER_ARCHS := $(filter-out $(ARCH),x86_64 aarch64)
sources_in = $(filter-out $(foreach arch,$(OTHER_ARCHS),%_$(arch).c), \
    $(sort $(wildcard $(addsuffix /*.c,$(1)))))

LIBRARY_SOURCES := $(call sources_in,lib/* formats formats/* tui)
COMMAND_SOURCES := $(call sources_in,cmd)
UNIT_TEST_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_HELPER_SOURCES := $(filter-out $(UNIT_TEST_SOURCES),$(wildcard tests/unit/*.c))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(UNIT_TEST_SOURCES))

all: $(BUILD)/dprof

$(BUILD)/dprof: $(call objects_of,$(COMMAND_SOURCES)) $(BUILD)/libdprof.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBRARIES)

$(BUILD)/libdprof.a: $(call objects_of,$(LIBRARY_SOURCES))
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(call objects_of,$(UNIT_HELPER_SOURCES)) \
    $(BUILD)/libdprof.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBRARIES) -lcmocka

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

.SECONDARY:
.DELETE_ON_ERROR:
.PHONY: all clean
