/* A library with a poor expf of its own. Macros choose which of its parts are built. */
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef EXPF
float expf(float x) { return 1 + x; }
#endif

#ifdef CALLER
float hexp(float x) { return expf(x); }
#endif

/* libgcc has a function of this name. */
#ifdef POWI
float __powisf2(float x, int n) { return x + n; }
#endif

#ifdef SQUARE
float __powisf2(float x, int n);
float square(float a, float b) { return __powisf2(a, 2); }
#endif

/* The worker calls functions of these names too. */
#ifdef SYSTEM
ssize_t read(int file, void *bytes, size_t count) { abort(); }
ssize_t write(int file, const void *bytes, size_t count) { abort(); }
void *memset(void *bytes, int value, size_t count) { abort(); }

extern char **environ;
float negate(float x) {
    for (char **variable = environ; *variable; variable++)
        if (!strcmp(*variable, "ALLBITS_OP=neg")) return -x;
    return x;
}
#endif

/* An allocator whose free takes only its own blocks, and a caller that frees one of the C library's. */
#ifdef ALLOCATOR
static _Alignas(16) char heap[1 << 26];
static size_t used = 16;
void *malloc(size_t size) {
    char *block = heap + __atomic_fetch_add(&used, (size + 31) / 16 * 16, __ATOMIC_RELAXED);
    ((size_t *)block)[-1] = size;
    return block;
}
void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *old, size_t size) {
    size_t had = old ? ((size_t *)old)[-1] : 0;
    return memcpy(malloc(size), old, had < size ? had : size);
}
void free(void *block) {
    if (block && ((char *)block < heap || (char *)block >= heap + sizeof heap)) abort();
}
#endif

#ifdef FREES
float negate(float x) {
    free(strdup("text"));
    return -x;
}
#endif
