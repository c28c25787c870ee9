/* AArch64's scalar instructions, FEAT_FP16 and FEAT_BF16 included. */
#include <string.h>

#include "agent.h"

enum { FZ16 = 1 << 19, RMODE_SHIFT = 22, FZ = 1 << 24, DN = 1 << 25 };
enum { FPCR_MODES = RNE | RTZ | RUP | RDN };

/* FZ16 does not act on conversions between floating-point formats, and FZ never acts on fp16. */
#define BY_FZ16() DAZ | FTZ, FZ16
#define BY_FZ() DAZ | FTZ, FZ
#define OPERAND_BY_FZ() DAZ, FZ
#define RESULT_BY_FZ() FTZ, FZ

/* The operands are in v0, v1 and v2, and the first in x9 too. The result is left in v0. */
#define FROM_X9 "; fmov d0, x9"

/* FMINNM and FMAXNM let a signalling NaN beat a number, as IEEE 754-2008 did. Running them again
 * on the quieted operands gives the operations of 2019. */
#define NUMBER(name, r)                                                                             \
    name " " r "2, " r "0, " r "1;" name " " r "0, " r "0, " r "0;" name " " r "1, " r "1, " r "1;" \
    name " " r "2, " r "2, " r "0;" name " " r "0, " r "2, " r "1"

#define ARITHMETIC(X, format, r, flushing)                                                 \
    X(format, add, format, FPCR_MODES, flushing, "fadd " r "0, " r "0, " r "1")            \
    X(format, sub, format, FPCR_MODES, flushing, "fsub " r "0, " r "0, " r "1")            \
    X(format, mul, format, FPCR_MODES, flushing, "fmul " r "0, " r "0, " r "1")            \
    X(format, div, format, FPCR_MODES, flushing, "fdiv " r "0, " r "0, " r "1")            \
    X(format, fma, format, FPCR_MODES, flushing, "fmadd " r "0, " r "0, " r "1, " r "2")   \
    X(format, sqrt, format, FPCR_MODES, flushing, "fsqrt " r "0, " r "0")                  \
    X(format, rint, format, FPCR_MODES, flushing, "frintx " r "0, " r "0")                 \
    X(format, neg, format, FPCR_MODES, NEVER, "fneg " r "0, " r "0")                       \
    X(format, abs, format, FPCR_MODES, NEVER, "fabs " r "0, " r "0")                       \
    X(format, minimum, format, FPCR_MODES, flushing, "fmin " r "0, " r "0, " r "1")        \
    X(format, maximum, format, FPCR_MODES, flushing, "fmax " r "0, " r "0, " r "1")        \
    X(format, minimum_number, format, FPCR_MODES, flushing, NUMBER("fminnm", r))           \
    X(format, maximum_number, format, FPCR_MODES, flushing, NUMBER("fmaxnm", r))           \
    X(format, eq, bool, FPCR_MODES, flushing, "fcmp " r "0, " r "1; cset x9, eq" FROM_X9)  \
    X(format, lt, bool, FPCR_MODES, flushing, "fcmpe " r "0, " r "1; cset x9, mi" FROM_X9) \
    X(format, le, bool, FPCR_MODES, flushing, "fcmpe " r "0, " r "1; cset x9, ls" FROM_X9)

/* `sign` is s or u. The integer is in the register `i`, and `last` brings it to v0. */
#define INTEGER(X, format, r, flushing, integer, sign, i, last)                    \
    X(integer, convert, format, FPCR_MODES, flushing, sign "cvtf " r "0, " i)      \
    X(format, convert, integer, RNE, flushing, "fcvtn" sign " " i ", " r "0" last) \
    X(format, convert, integer, RTZ, flushing, "fcvtz" sign " " i ", " r "0" last) \
    X(format, convert, integer, RUP, flushing, "fcvtp" sign " " i ", " r "0" last) \
    X(format, convert, integer, RDN, flushing, "fcvtm" sign " " i ", " r "0" last) \
    X(format, convert, integer, RNA, flushing, "fcvta" sign " " i ", " r "0" last)

#define FORMAT(X, format, r, flushing)                       \
    ARITHMETIC(X, format, r, flushing)                       \
    INTEGER(X, format, r, flushing, i32, "s", "w9", FROM_X9) \
    INTEGER(X, format, r, flushing, u32, "u", "w9", FROM_X9) \
    INTEGER(X, format, r, flushing, i64, "s", "x9", FROM_X9) \
    INTEGER(X, format, r, flushing, u64, "u", "x9", FROM_X9)

#define INSTRUCTIONS(X)                                              \
    FORMAT(X, fp16, "h", BY_FZ16)                                    \
    INTEGER(X, fp16, "h", BY_FZ16, i16, "s", "h0", "")               \
    INTEGER(X, fp16, "h", BY_FZ16, u16, "u", "h0", "")               \
    FORMAT(X, fp32, "s", BY_FZ)                                      \
    X(fp16, convert, fp32, FPCR_MODES, RESULT_BY_FZ, "fcvt s0, h0")  \
    X(fp16, convert, fp64, FPCR_MODES, RESULT_BY_FZ, "fcvt d0, h0")  \
    X(fp32, convert, fp16, FPCR_MODES, OPERAND_BY_FZ, "fcvt h0, s0") \
    X(fp64, convert, fp16, FPCR_MODES, OPERAND_BY_FZ, "fcvt h0, d0") \
    X(fp32, convert, fp64, FPCR_MODES, BY_FZ, "fcvt d0, s0")         \
    X(fp64, convert, fp32, FPCR_MODES, BY_FZ, "fcvt s0, d0")         \
    X(fp64, convert, fp32, RTO, BY_FZ, "fcvtxn s0, d0")              \
    X(fp32, convert, bf16, FPCR_MODES, BY_FZ, "bfcvt h0, s0")

/* Only the assembler hears of the extensions, so the rest runs on any AArch64 processor. FPSR's
 * five flags are TestFloat's in reverse. */
#define DEFINE(format, op, to, modes, flushing, assembly)                                      \
    static struct answer FUNCTION(format, op, to, modes)(uint64_t a, uint64_t b, uint64_t c) { \
        uint64_t result, reversed;                                                             \
        __asm__ volatile(".arch armv8.2-a+fp16+bf16\n"                                         \
                         "mov x9, %2; fmov d0, %2; fmov d1, %3; fmov d2, %4\n"                 \
                         "msr fpsr, xzr\n" assembly "\n"                                       \
                         "mrs %1, fpsr; rbit %1, %1; fmov %0, d0"                              \
                         : "=r"(result), "=r"(reversed)                                        \
                         : "r"(a), "r"(b), "r"(c)                                              \
                         : "x9", "v0", "v1", "v2", "cc");                                      \
        return (struct answer){result, reversed >> 59};                                        \
    }

INSTRUCTIONS(DEFINE)

const struct instruction instructions[] = {INSTRUCTIONS(ROW){0}};

void configure(unsigned mode, uint32_t flush_bits, const char *profile) {
    /* The other modes belong to instructions that ignore this field. */
    uint64_t rounding = mode == RUP ? 1 : mode == RDN ? 2 : mode == RTZ ? 3 : 0;
    uint64_t fpcr = rounding << RMODE_SHIFT | flush_bits | (strcmp(profile, "arm-dn") ? 0 : DN);
    __asm__ volatile("msr fpcr, %0" : : "r"(fpcr));
}
