/* Included before all else in the libraries that are preloaded into other people's programs: see the Makefile.
 * From glibc 2.38 on, strtol and sscanf would become new functions that also read binary numbers. */
#include <features.h>

#undef __GLIBC_USE_C2X_STRTOL
#undef __GLIBC_USE_C23_STRTOL
#define __GLIBC_USE_C2X_STRTOL 0
#define __GLIBC_USE_C23_STRTOL 0
