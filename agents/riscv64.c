/* RV64's scalar instructions: Zfh, F, and D's conversions. Nothing in them flushes. */
#include "agent.h"

enum { FRM_MODES = RNE | RTZ | RUP | RDN | RNA };

/* The operands are in t0, t1 and t2, and the result is left in t0. `bits` is the suffix of a
 * format's moves, which box a value as the other instructions expect. */
#define LOAD(bits) "fmv." bits ".x ft0, t0; fmv." bits ".x ft1, t1; fmv." bits ".x ft2, t2;"
#define STORE(bits) "; fmv.x." bits " t0, ft0"

#define TO_FLOAT(X, format, op, bits, assembly) \
    X(format, op, format, FRM_MODES, NEVER, LOAD(bits) assembly STORE(bits))
#define TO_WORD(X, format, op, to, bits, assembly) \
    X(format, op, to, FRM_MODES, NEVER, LOAD(bits) assembly)

#define INTEGER(X, format, f, bits, integer, i)                                           \
    X(integer, convert, format, FRM_MODES, NEVER, "fcvt." f "." i " ft0, t0" STORE(bits)) \
    TO_WORD(X, format, convert, integer, bits, "fcvt." i "." f " t0, ft0")

#define FORMAT(X, format, f, bits)                                        \
    TO_FLOAT(X, format, add, bits, "fadd." f " ft0, ft0, ft1")            \
    TO_FLOAT(X, format, sub, bits, "fsub." f " ft0, ft0, ft1")            \
    TO_FLOAT(X, format, mul, bits, "fmul." f " ft0, ft0, ft1")            \
    TO_FLOAT(X, format, div, bits, "fdiv." f " ft0, ft0, ft1")            \
    TO_FLOAT(X, format, fma, bits, "fmadd." f " ft0, ft0, ft1, ft2")      \
    TO_FLOAT(X, format, sqrt, bits, "fsqrt." f " ft0, ft0")               \
    TO_FLOAT(X, format, neg, bits, "fsgnjn." f " ft0, ft0, ft0")          \
    TO_FLOAT(X, format, abs, bits, "fsgnjx." f " ft0, ft0, ft0")          \
    TO_FLOAT(X, format, copysign, bits, "fsgnj." f " ft0, ft0, ft1")      \
    TO_FLOAT(X, format, minimum_number, bits, "fmin." f " ft0, ft0, ft1") \
    TO_FLOAT(X, format, maximum_number, bits, "fmax." f " ft0, ft0, ft1") \
    TO_WORD(X, format, eq, bool, bits, "feq." f " t0, ft0, ft1")          \
    TO_WORD(X, format, lt, bool, bits, "flt." f " t0, ft0, ft1")          \
    TO_WORD(X, format, le, bool, bits, "fle." f " t0, ft0, ft1")          \
    TO_WORD(X, format, classify, class, bits, "fclass." f " t0, ft0")     \
    INTEGER(X, format, f, bits, i32, "w")                                 \
    INTEGER(X, format, f, bits, u32, "wu")                                \
    INTEGER(X, format, f, bits, i64, "l")                                 \
    INTEGER(X, format, f, bits, u64, "lu")

#define INSTRUCTIONS(X)                                                                \
    FORMAT(X, fp16, "h", "h")                                                          \
    FORMAT(X, fp32, "s", "w")                                                          \
    X(fp16, convert, fp32, FRM_MODES, NEVER, LOAD("h") "fcvt.s.h ft0, ft0" STORE("w")) \
    X(fp16, convert, fp64, FRM_MODES, NEVER, LOAD("h") "fcvt.d.h ft0, ft0" STORE("d")) \
    X(fp32, convert, fp16, FRM_MODES, NEVER, LOAD("w") "fcvt.h.s ft0, ft0" STORE("h")) \
    X(fp32, convert, fp64, FRM_MODES, NEVER, LOAD("w") "fcvt.d.s ft0, ft0" STORE("d")) \
    X(fp64, convert, fp16, FRM_MODES, NEVER, LOAD("d") "fcvt.h.d ft0, ft0" STORE("h")) \
    X(fp64, convert, fp32, FRM_MODES, NEVER, LOAD("d") "fcvt.s.d ft0, ft0" STORE("w"))

/* Only the assembler hears of Zfh, so the rest runs without it. fflags has TestFloat's bits. */
#define DEFINE(format, op, to, modes, flushing, assembly)                                      \
    static struct answer FUNCTION(format, op, to, modes)(uint64_t a, uint64_t b, uint64_t c) { \
        uint64_t result, flags;                                                                \
        __asm__ volatile(".option push; .option arch, +zfh\n"                                  \
                         "mv t0, %2; mv t1, %3; mv t2, %4\n"                                   \
                         "fsflags zero\n" assembly "\n"                                        \
                         "frflags %1; mv %0, t0\n"                                             \
                         ".option pop"                                                         \
                         : "=r"(result), "=r"(flags)                                           \
                         : "r"(a), "r"(b), "r"(c)                                              \
                         : "t0", "t1", "t2", "ft0", "ft1", "ft2");                             \
        return (struct answer){result, flags};                                                 \
    }

INSTRUCTIONS(DEFINE)

const struct instruction instructions[] = {INSTRUCTIONS(ROW){0}};

void configure(unsigned mode, uint32_t flush_bits, const char *profile) {
    (void)flush_bits;
    (void)profile;
    uint64_t frm = mode == RTZ ? 1 : mode == RDN ? 2 : mode == RUP ? 3 : mode == RNA ? 4 : 0;
    __asm__ volatile("fsrm %0" : : "r"(frm));
}
