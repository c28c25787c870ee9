/* Preloaded, it makes `runner --target cpu` open the library that OTHER_LIBM names as its libm. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void *dlopen(const char *name, int mode) {
    void *(*system_dlopen)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    return system_dlopen(name && strcmp(name, "libm.so.6") == 0 ? getenv("OTHER_LIBM") : name, mode);
}
