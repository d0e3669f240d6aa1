# Linked to no MPI, so that one build can be preloaded into any program. It starts before every other
# library, since OpenMP's narrows the CPUs that the launcher gave.
LIBRARIES += $(BUILD)/lib/libshakedown-witness.so

$(BUILD)/lib/libshakedown-witness.so: $(wildcard witness/*.[ch])
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE -O2 -Wall -Wextra $(WERROR) -fPIC -shared -fvisibility=hidden -Wl,-z,initfirst -o $@ $(filter %.c,$^) -ldl
