/* What an architecture's file gives main.c. */
#ifndef AGENT_H
#define AGENT_H

#include <stdint.h>

/* Rounding modes, as a set. */
enum { RNE = 1, RTZ = 2, RUP = 4, RDN = 8, RNA = 16, RTO = 32 };
/* What is flushed, as a set. */
enum { DAZ = 1, FTZ = 2 };

struct answer {
    uint64_t result; /* Bits above the result's word may be anything. */
    unsigned flags;  /* TestFloat's. */
};

struct instruction {
    const char *format, *op, *to;
    unsigned modes;
    /* What it flushes once these bits of the control register are set. */
    unsigned flushes;
    uint32_t flush_bits;
    struct answer (*run)(uint64_t a, uint64_t b, uint64_t c);
};

/* An architecture lists its instructions as X(format, op, to, modes, flushing, assembly), and
 * expands that list twice: into a function for each, and into these rows. `flushing` is a macro
 * that gives `flushes` and `flush_bits`. */
#define FUNCTION(format, op, to, modes) format##_##op##_##to##_##modes
#define ROW(format, op, to, modes, flushing, assembly) \
    {#format, #op, #to, modes, flushing(), FUNCTION(format, op, to, modes)},
#define NEVER() 0, 0

/* It ends with a row of zeros. */
extern const struct instruction instructions[];

/* Sets the control register for the rest of the run, which must not compute with floats in C. */
void configure(unsigned mode, uint32_t flush_bits, const char *profile);

#endif
