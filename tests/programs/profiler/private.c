/* Runs the `main` of a shared object that is loaded privately, as Python loads its extensions. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *object = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*run)(int, char **) = object ? (int (*)(int, char **))dlsym(object, "main") : NULL;
    return run ? run(argc - 1, argv + 1) : 1;
}
