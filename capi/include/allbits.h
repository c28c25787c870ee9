/* The allbits oracle for C and C++. Link with -lallbits_c.
 *
 * Any function may be called from any thread. Calls on one oracle take turns, so open one for each
 * thread that is to run at full speed. Nothing may use an oracle during or after allbits_close.
 *
 * Answers do not depend on the processor's rounding or flushing mode, and a call leaves the mode
 * as it was. A call may change the processor's exception flags.
 */
#ifndef ALLBITS_H
#define ALLBITS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These two types are DPI's own, so that a simulator's own declarations agree with this file. */
typedef void allbits_oracle;
/* A bit pattern, right-aligned unless the oracle has --container fp32. */
typedef unsigned long long allbits_bits;

enum {
    /* What any function that returns an int gives on failure. allbits_error says why. */
    ALLBITS_ERROR = -1,

    /* Flags, as in TestFloat and RISC-V. */
    ALLBITS_INEXACT = 1,
    ALLBITS_UNDERFLOW = 2,
    ALLBITS_OVERFLOW = 4,
    ALLBITS_DIVIDE_BY_ZERO = 8,
    ALLBITS_INVALID = 16,
    /* Pass this as the flags of a unit that reports none. */
    ALLBITS_NO_FLAGS = 256,

    /* Kinds of result. FIXED: only the given bits are right. ANY_NAN: any quiet NaN is right.
     * OPEN: any pattern is right. Only allbits_check applies the finer rules, such as which zero
     * fmax may give. */
    ALLBITS_FIXED = 0,
    ALLBITS_ANY_NAN = 1,
    ALLBITS_OPEN = 2,

    /* Verdicts. The last two are bits, and both can be set. */
    ALLBITS_RIGHT = 0,
    ALLBITS_WRONG_RESULT = 1,
    ALLBITS_WRONG_FLAGS = 2
};

/* Opens an oracle, or returns NULL. The options are those of `allbits eval`, as in
 * "--format bf16 --op mul --round rtz --profile riscv". With --strict-nan, the bits of a NaN are
 * fixed too, and with --any-nan every NaN will do, even a signalling one.
 * --terms N gives the number of products in a dot. */
allbits_oracle *allbits_open(const char *options);

/* Frees an oracle. NULL is ignored. */
void allbits_close(allbits_oracle *oracle);

/* Why this thread's last failed call failed, or what its last wrong verdict found. It is never
 * NULL, and lasts until the thread's next call into the library. */
const char *allbits_error(void);

/* How many operands a case has. */
int allbits_operands(allbits_oracle *oracle);

/* Stores the answer for one case, and returns its kind. Operands that the operation lacks are 0. */
int allbits_eval(allbits_oracle *oracle, allbits_bits a, allbits_bits b, allbits_bits c,
                 allbits_bits *result, unsigned char *flags);

/* Returns the verdict on a unit's result and flags, by the rules of `runner`. Only ALLBITS_RIGHT
 * is 0, so an error cannot be taken for a pass. */
int allbits_check(allbits_oracle *oracle, allbits_bits a, allbits_bits b, allbits_bits c,
                  allbits_bits result, int flags);

/* Stores the answers for `count` cases, whose operands follow one another case by case. Returns 0.
 * `flags` and `kinds` may be NULL. Arrays must not overlap. After an error the outputs are
 * unspecified. */
int allbits_eval_many(allbits_oracle *oracle, size_t count, const allbits_bits *operands,
                      allbits_bits *results, unsigned char *flags, unsigned char *kinds);

/* Checks `count` cases, at least one, and returns their verdicts ORed together. `verdicts` gets
 * the verdict of each case, and allbits_error describes the first wrong case. `flags` and
 * `verdicts` may be NULL. */
int allbits_check_many(allbits_oracle *oracle, size_t count, const allbits_bits *operands,
                       const allbits_bits *results, const unsigned char *flags,
                       unsigned char *verdicts);

#ifdef __cplusplus
}
#endif

#endif
