/* Which providers libfabric opened for this process. fi_fabric is the one exported call on every MPI's way
 * to a provider. An MPI that holds its own copy of libfabric, or finds it by dlsym, is not seen. */
#include "witness.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* The start of struct fi_fabric_attr, which is the same in every version of the ABI. */
typedef struct {
    void *fabric;
    char *name, *provider;
} fabric_attributes;

static char providers[512];

__attribute__((visibility("default"))) int fi_fabric(fabric_attributes *attributes, void *fabric, void *context)
{
    int (*open_fabric)(fabric_attributes *, void *, void *) = dlsym(RTLD_NEXT, "fi_fabric");
    /* Open MPI loads it privately, as a component's dependency. */
    void *library = open_fabric ? NULL : dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        open_fabric = dlsym(library, "fi_fabric");
    int error = open_fabric ? open_fabric(attributes, fabric, context) : -ENOSYS;
    size_t used = strlen(providers);
    if (!error && attributes->provider)
        snprintf(providers + used, sizeof providers - used, "%s%s", used ? ";" : "", attributes->provider);
    return error;
}

void put_fabric(FILE *out)
{
    put_text(out, "ofi_providers", providers);
}
