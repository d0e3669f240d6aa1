# Shakedown's benchmarks. They need a C11 compiler with OpenMP, and any MPI.
#
#   make                     everything, into build/bin and build/lib
#   make stream              one program
#   make install PREFIX=DIR  copy them to DIR/bin and DIR/lib
#
#   MPICC=mpicc              the MPI compiler wrapper
#   BUILD=build              where the results go
#   ARCH=-march=x86-64-v3    the processor to build for; by default, this one
#   CFLAGS="-O3 -g"          optimization
#   SANITIZE=1               address and undefined-behaviour sanitizers
#   WERROR=                  let warnings pass
#
# Each micro/NAME.c and each directory proxies/NAME/ is a program. proxies/NAME/flags.mk may set NAME_CFLAGS
# and NAME_LDLIBS, or NAME_SKIP to the reason why it can't be built here. A directory with a rules.mk
# makes its own targets, under $(BUILD)/lib, and adds them to LIBRARIES.

MPICC ?= mpicc
BUILD ?= build
PREFIX ?= /usr/local
ARCH ?= $(if $(filter aarch64 arm64 ppc64le,$(shell uname -m)),-mcpu=native,-march=native)
CFLAGS ?= -O3 -g
WERROR ?= -Werror

WARNINGS = -Wall -Wextra $(WERROR)
SANITIZERS = $(if $(filter 1,$(SANITIZE)),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
# Strict C11 would forbid fused multiply-adds, and errno would keep sqrt out of vector loops.
ALL_CFLAGS = -std=c11 -D_GNU_SOURCE -ffp-contract=fast -fno-math-errno $(WARNINGS) $(ARCH) $(CFLAGS) $(SANITIZERS)

# The witness and the profiler are preloaded into other people's programs, on a glibc as old as RHEL 8's 2.28, and the
# loader ends a program whose preloaded library asks for a symbol version that it lacks. glibc 2.34 moved these
# functions into libc, under new versions. Linked to empty stand-ins, they are asked for under no version at all.
OLD_GLIBC_CFLAGS = -include witness/old_glibc.h -U_FORTIFY_SOURCE
MOVED_libdl.so.2 = dlopen dlsym
MOVED_libpthread.so.0 = pthread_key_create pthread_setspecific
STAND_INS = $(BUILD)/obj/stand-ins

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

MICRO := $(sort $(basename $(notdir $(wildcard micro/*.c))))
PROXIES := $(sort $(notdir $(patsubst %/,%,$(dir $(wildcard proxies/*/*.c)))))
LIBRARIES :=
include $(wildcard proxies/*/flags.mk) $(wildcard */rules.mk)
SKIPPED := $(foreach name,$(PROXIES),$(if $($(name)_SKIP),$(name)))
PROGRAMS := $(MICRO) $(filter-out $(SKIPPED),$(PROXIES))

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))

.PHONY: all install clean FORCE $(MICRO) $(PROXIES)
all: $(PROGRAMS) $(LIBRARIES)
	@$(foreach name,$(SKIPPED),echo "$(name) is left out: $($(name)_SKIP)";) true
$(PROGRAMS): %: $(BUILD)/bin/%
$(SKIPPED):
	$(error $@ can't be built: $($@_SKIP))

# Rewritten only when it differs, so that another compiler or flag rebuilds everything.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(MPICC) $(ALL_CFLAGS)' | cmp -s - $@ || echo '$(MPICC) $(ALL_CFLAGS)' > $@

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(MPICC) $(CPPFLAGS) $(ALL_CFLAGS) -fopenmp -Icommon $($(notdir $(<D))_CFLAGS) -MMD -MP -c $< -o $@

$(STAND_INS)/%: Makefile
	@mkdir -p $(@D)
	printf 'void %s(void) {}\n' $(MOVED_$*) | $(CC) -shared -fPIC -nostdlib -Wl,-soname,$* -x c - -o $@

$(BUILD)/obj/common.a: $(call objects,common/*.c)
$(BUILD)/obj/micro.a: $(call objects,micro/lib/*.c)
$(BUILD)/obj/common.a $(BUILD)/obj/micro.a:
	@rm -f $@
	$(AR) rcs $@ $^

$(foreach name,$(MICRO),$(eval $(BUILD)/bin/$(name): $(call objects,micro/$(name).c) $(BUILD)/obj/micro.a))
$(foreach name,$(PROXIES),$(eval $(BUILD)/bin/$(name): $(call objects,proxies/$(name)/*.c)))
$(foreach name,$(PROXIES),$(eval $(call objects,proxies/$(name)/*.c): $(wildcard proxies/$(name)/flags.mk)))

$(PROGRAMS:%=$(BUILD)/bin/%): $(BUILD)/obj/common.a
	@mkdir -p $(@D)
	$(MPICC) $(ALL_CFLAGS) -fopenmp $(LDFLAGS) $(filter-out $<,$^) $< $($(@F)_LDLIBS) $(LDLIBS) -lm -o $@

install: all
	install -d $(DESTDIR)$(PREFIX)/bin $(DESTDIR)$(PREFIX)/lib
	install $(PROGRAMS:%=$(BUILD)/bin/%) $(DESTDIR)$(PREFIX)/bin
	$(if $(strip $(LIBRARIES)),install $(LIBRARIES) $(DESTDIR)$(PREFIX)/lib)

clean:
	rm -rf $(BUILD)/bin $(BUILD)/lib $(BUILD)/obj $(BUILD)/flags

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
