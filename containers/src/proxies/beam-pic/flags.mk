# Vectors wider than the processor's are passed between inline functions alone, so their ABI is moot.
beam-pic_CFLAGS = -Wno-psabi
