# Complex products and quotients need not rescue infinities, which would cost a library call each.
scattering_CFLAGS = -fcx-fortran-rules
