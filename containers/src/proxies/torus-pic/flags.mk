# GCC vectorizes floor() and selections only if they need not trap. The results are the same.
# Vectors wider than the processor's are passed between inline functions alone, so their ABI is moot.
torus-pic_CFLAGS = -fno-trapping-math -Wno-psabi
# The plain form is the scalar yardstick. It also runs no slower for this.
torus-pic_CFLAGS += $(if $(filter plain.c,$(<F)),-fno-tree-vectorize)
