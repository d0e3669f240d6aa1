# The MPI profiler. mpicc compiles it for its mpi.h, but the plain compiler links it: see link.h.
PYTHON ?= python3
PROFILER := $(BUILD)/lib/libshakedown-profiler.so
PROFILER_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard profiler/*.c) profiler/wrappers.c)
LIBRARIES += $(PROFILER)

# With no -march, since it is preloaded into whatever runs. Its hot paths are short and scalar.
PROFILER_CFLAGS = -std=c11 -D_GNU_SOURCE $(WARNINGS) -O2 -fPIC -fvisibility=hidden -pthread $(SANITIZERS)

.PHONY: profiler
profiler: $(PROFILER)

$(BUILD)/obj/profiler/wrappers.c: profiler/generate.py profiler/functions.txt
	@mkdir -p $(@D)
	$(PYTHON) $^ $@

$(BUILD)/obj/profiler/wrappers.o: $(BUILD)/obj/profiler/wrappers.c $(BUILD)/flags profiler/rules.mk
	$(MPICC) $(CPPFLAGS) $(PROFILER_CFLAGS) -Iprofiler -MMD -MP -c $< -o $@

$(BUILD)/obj/profiler/%.o: profiler/%.c $(BUILD)/flags profiler/rules.mk
	@mkdir -p $(@D)
	$(MPICC) $(CPPFLAGS) $(PROFILER_CFLAGS) -g -MMD -MP -c $< -o $@

$(PROFILER): $(PROFILER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared -pthread $(SANITIZERS) -Wl,-z,defs $^ -ldl -o $@
