/* Finding the MPI library's symbols at run time. */
#include "interpose.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Python loads MPI privately, where a search of the global scope misses it. */
static void *find(void *scope, const char *name)
{
    static const char *const libraries[] = {"libmpi.so.40", "libmpi.so.12", "libmpich.so.12", "libmpi.so"};
    void *address = dlsym(scope, name);
    for (size_t i = 0; !address && i < sizeof libraries / sizeof *libraries; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (library)
            address = dlsym(library, name);
    }
    return address;
}

any_function find_next(_Atomic(any_function) *slot, const char *name)
{
    void *address = find(RTLD_NEXT, name);
    if (!address) {
        fprintf(stderr, "shakedown profiler: the program calls %s, which no loaded library defines; "
                        "run it without the profiler\n", name);
        abort();
    }
    any_function function;
    memcpy(&function, &address, sizeof function);
    atomic_store_explicit(slot, function, memory_order_relaxed);
    return function;
}

#ifdef OPEN_MPI

#define DEFINE_HANDLE(name) void *address_of_##name;
PREDEFINED_HANDLES(DEFINE_HANDLE)

bool bind_to_mpi(void)
{
    /* From the start of the scope, since the program may hold the copy of an object that counts. */
#define BIND_HANDLE(name) &&(address_of_##name = find(RTLD_DEFAULT, #name))
    return true PREDEFINED_HANDLES(BIND_HANDLE);
}

#else

bool bind_to_mpi(void)
{
    /* MPI_COMM_DUP_FN is this function throughout MPICH's ABI. */
    return find(RTLD_DEFAULT, "MPIR_Dup_fn") && !find(RTLD_DEFAULT, "ompi_mpi_comm_world");
}

#endif
