# amg, on Debian's libhypre-dev and the benchmarks' common library. The variables are those of ../../src/Makefile.
#
# hypre is linked statically. Its shared library has a new package name with each release, and needs Open MPI's
# C++ bindings, which most sites' own builds lack.

MPICC ?= mpicc
BUILD ?= build
PREFIX ?= /usr/local
COMMON ?= ../../src/common
CFLAGS ?= -O2 -g
WERROR ?= -Werror

SANITIZERS = $(if $(filter 1,$(SANITIZE)),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
ALL_CFLAGS = -std=c11 -D_GNU_SOURCE -fopenmp -Wall -Wextra $(WERROR) $(ARCH) $(CFLAGS) $(SANITIZERS)
OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard *.c) $(notdir $(wildcard $(COMMON)/*.c)))
vpath %.c $(COMMON)

.DELETE_ON_ERROR:
.PHONY: install

$(BUILD)/amg: $(OBJECTS)
	$(MPICC) $(ALL_CFLAGS) $^ -l:libHYPRE.a -llapack -lblas -lm -o $@

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(MPICC) $(ALL_CFLAGS) -I$(COMMON) -isystem /usr/include/hypre -MMD -MP -c $< -o $@

install: $(BUILD)/amg
	install -D -t "$(PREFIX)/bin" $<
	install -D -m 644 -t "$(PREFIX)/share/hypre" /usr/share/doc/libhypre-dev/copyright

-include $(OBJECTS:.o=.d)
