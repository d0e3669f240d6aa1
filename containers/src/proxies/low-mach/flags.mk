# The check multiplies complex numbers that are never infinite, which then needs no library call.
low-mach_CFLAGS = -fcx-limited-range
