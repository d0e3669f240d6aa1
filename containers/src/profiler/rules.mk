# The MPI profiler. mpicc compiles it for its mpi.h, but the plain compiler links it: see interpose.h.
PYTHON ?= python3
PROFILER := $(BUILD)/lib/libshakedown-profiler.so
LIBRARIES += $(PROFILER)

# These are compiled as one unit with the wrappers, to be inlined there. Link-time optimization would do
# the same, but only if both compilers were one.
PROFILER_HOT := profiler/call.c profiler/messages.c profiler/requests.c
PROFILER_REST := $(filter-out $(PROFILER_HOT),$(wildcard profiler/*.c))
PROFILER_CFLAGS = -std=c11 -D_GNU_SOURCE $(WARNINGS) $(if $(SANITIZERS),-O0,-O3) -fPIC -fvisibility=hidden \
                  -pthread $(OLD_GLIBC_CFLAGS) $(SANITIZERS) -MMD -MP

.PHONY: profiler
profiler: $(PROFILER)

$(BUILD)/obj/profiler/wrappers.c: profiler/generate.py profiler/functions.txt
	@mkdir -p $(@D)
	$(PYTHON) $^ $@

$(BUILD)/obj/profiler/wrappers.o: $(BUILD)/obj/profiler/wrappers.c $(BUILD)/flags profiler/rules.mk
	$(MPICC) $(CPPFLAGS) $(PROFILER_CFLAGS) -iquote profiler $(PROFILER_HOT:%=-include %) -c $< -o $@

$(BUILD)/obj/profiler/%.o: profiler/%.c $(BUILD)/flags profiler/rules.mk
	@mkdir -p $(@D)
	$(MPICC) $(CPPFLAGS) $(PROFILER_CFLAGS) -g -c $< -o $@

$(PROFILER): $(patsubst %.c,$(BUILD)/obj/%.o,$(PROFILER_REST) profiler/wrappers.c) $(STAND_INS)/libdl.so.2 $(STAND_INS)/libpthread.so.0
	@mkdir -p $(@D)
	$(CC) -shared -pthread $(SANITIZERS) -Wl,-z,defs $^ -o $@
