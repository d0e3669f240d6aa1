# Linked to no MPI, so that one build can be preloaded into any program. It starts before every other
# library, so that their threads and memory get its settings.
LIBRARIES += $(BUILD)/lib/libshakedown-witness.so

$(BUILD)/lib/libshakedown-witness.so: $(wildcard witness/*.[ch]) witness/rules.mk $(STAND_INS)/libdl.so.2
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE -O2 -Wall -Wextra $(WERROR) -fPIC -shared -fvisibility=hidden $(OLD_GLIBC_CFLAGS) \
		-Wl,-z,initfirst,-z,now -o $@ $(filter %.c,$^) $(STAND_INS)/libdl.so.2
