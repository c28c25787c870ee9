/* Calls the library as a user does. It is valid C99 and C++, and exits with 0 if all is well. */
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allbits.h"

#define EXPECT(claim) expect(claim, #claim, __LINE__)
#define SAYS(text) EXPECT(strstr(allbits_error(), text) != NULL)
#define REFUSED(call, text) (EXPECT((call) == ALLBITS_ERROR), SAYS(text))

static void expect(int holds, const char *claim, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s (%s)\n", line, claim, allbits_error());
    exit(1);
}

static allbits_oracle *opened(const char *options) {
    allbits_oracle *oracle = allbits_open(options);
    EXPECT(oracle != NULL);
    return oracle;
}

enum { RESULT = ALLBITS_WRONG_RESULT, FLAGS = ALLBITS_WRONG_FLAGS };

/* Each has its answer, and then another outcome with its verdict. */
static const struct {
    const char *options;
    allbits_bits a, b, c, result;
    int flags, kind;
    allbits_bits other;
    int other_flags, verdict;
} CASES[] = {
#define FP16 "--format fp16 --op "
    {FP16 "mul", 0x87FF, 0xE850, 0, 0x344F, ALLBITS_INEXACT, ALLBITS_FIXED, 0x3450, 0, RESULT | FLAGS},
    {FP16 "add --round rup", 0x3C00, 1, 0, 0x3C01, 1, ALLBITS_FIXED, 0x3C01, ALLBITS_NO_FLAGS, 0},
    {FP16 "add --daz", 0x3C00, 1, 0, 0x3C00, 0, ALLBITS_FIXED, 0x13C00, 0, RESULT},
    {FP16 "sub --round rdn", 0x3C00, 0x3C00, 0, 0x8000, 0, ALLBITS_FIXED, 0, 0, RESULT},
    {FP16 "mul", 1, 1, 0, 0, ALLBITS_UNDERFLOW | 1, ALLBITS_FIXED, 0, 1, FLAGS},
    {FP16 "add", 0x7BFF, 0x7BFF, 0, 0x7C00, ALLBITS_OVERFLOW | 1, ALLBITS_FIXED, 0x7E00, 5, RESULT},
    {FP16 "div", 0x3C00, 0, 0, 0x7C00, ALLBITS_DIVIDE_BY_ZERO, ALLBITS_FIXED, 0x7C00, 8, 0},
    {FP16 "div", 0, 0, 0, 0x7E00, ALLBITS_INVALID, ALLBITS_ANY_NAN, 0xFE01, 16, ALLBITS_RIGHT},
    {FP16 "div", 0, 0, 0, 0x7E00, 16, ALLBITS_ANY_NAN, 0xFC01, 16, RESULT},
    {FP16 "div --any-nan", 0, 0, 0, 0x7E00, 16, ALLBITS_ANY_NAN, 0xFC01, 16, 0},
    {FP16 "fmax", 0x8000, 0, 0, 0, 0, ALLBITS_FIXED, 0x8000, 0, 0},
    {FP16 "div", 0, 0, 0, 0x7E00, 16, ALLBITS_ANY_NAN, 0x7C00, 16, RESULT},
    {FP16 "div", 0, 0, 0, 0x7E00, 16, ALLBITS_ANY_NAN, 0x17E00, 16, RESULT},
    {FP16 "div --profile x86 --strict-nan", 0, 0, 0, 0xFE00, 16, ALLBITS_FIXED, 0x7E00, 16, RESULT},
    {FP16 "fma", 0x3E00, 0x3C03, 1, 0x3E05, 1, ALLBITS_FIXED, 0x3E04, 1, RESULT},
    {FP16 "fma", 0, 0x7C00, 0x7E00, 0x7E00, 16, ALLBITS_ANY_NAN, 0x7E00, 0, 0},
    {FP16 "fma", 0, 0x7C00, 0x7D00, 0x7E00, 16, ALLBITS_ANY_NAN, 0x7E00, 0, FLAGS},
    {FP16 "fma --profile riscv", 0, 0x7C00, 0x7E00, 0x7E00, 16, ALLBITS_ANY_NAN, 0x7E00, 0, FLAGS},
    {FP16 "convert --to i8", 0x7E00, 0, 0, 0, 16, ALLBITS_OPEN, 0x55, 16, 0},
    {FP16 "convert --to i8", 0x7E00, 0, 0, 0, 16, ALLBITS_OPEN, 0x55, 0, FLAGS},
    {FP16 "convert --to i8 --profile riscv", 0x7E00, 0, 0, 0x7F, 16, ALLBITS_FIXED, 0, 16, RESULT},
    {FP16 "convert --to i64", 0xBC00, 0, 0, ~0ULL, 0, ALLBITS_FIXED, 0xFFFFFFFF, 0, RESULT},
    {FP16 "lt", 0xBC00, 0, 0, 1, 0, ALLBITS_FIXED, 0, 0, RESULT},
    {FP16 "exp", 0x3C00, 0, 0, 0x4170, 1, ALLBITS_FIXED, 0x416F, 1, RESULT},
    {FP16 "dot --terms 1", 0x4000, 0x4000, 0x3F800000, 0x40A00000, 0, ALLBITS_FIXED, 0, 0, RESULT},
    {"--format fp64 --op convert --to bf16", 0x3FF0100000000001, 0, 0, 0x3F81, 1, ALLBITS_FIXED, 0x3F80, 1, RESULT},
#define TF32 "--format tf32 --container fp32 --op "
    {TF32 "add", 0x3F801FFF, 0x3F800000, 0, 0x40000000, 0, ALLBITS_FIXED, 0x40000001, 0, RESULT},
    {TF32 "div", 0, 0, 0, 0x7FC00000, 16, ALLBITS_ANY_NAN, 0x7FFFFFFF, 16, 0},
    {TF32 "div", 0, 0, 0, 0x7FC00000, 16, ALLBITS_ANY_NAN, 0x7F800001, 16, RESULT},
};

static void worked_cases(void) {
    for (size_t n = 0; n < sizeof CASES / sizeof *CASES; n++) {
        allbits_oracle *oracle = opened(CASES[n].options);
        allbits_bits a = CASES[n].a, b = CASES[n].b, c = CASES[n].c, result;
        unsigned char flags;
        fprintf(stderr, "%s\n", CASES[n].options);
        EXPECT(allbits_eval(oracle, a, b, c, &result, &flags) == CASES[n].kind);
        EXPECT(result == CASES[n].result && flags == CASES[n].flags);
        EXPECT(allbits_check(oracle, a, b, c, result, flags) == ALLBITS_RIGHT);
        EXPECT(allbits_check(oracle, a, b, c, CASES[n].other, CASES[n].other_flags) == CASES[n].verdict);
        allbits_close(oracle);
    }
}

static void mistakes(void) {
    static const char *const OPTIONS[][2] = {
        {NULL, "null"},
        {"", "--format <FORMAT> --op <OP>"},
        {"--format fp61 --op add", "fp16"},
        {"--format \xFF --op add", "unknown format"},
        {FP16 "add --help", "--help"},
        {FP16 "convert", "--to"},
        {FP16 "add --terms 2", "for dot"},
        {FP16 "dot --terms 0", "dot takes"},
        {"--format decimal --op convert --to fp16", "decimal"},
    };
    for (size_t n = 0; n < sizeof OPTIONS / sizeof *OPTIONS; n++) {
        EXPECT(allbits_open(OPTIONS[n][0]) == NULL);
        SAYS(OPTIONS[n][1]);
    }
    allbits_oracle *add = opened(FP16 "add"), *dot = opened(FP16 "dot");
    allbits_bits result = 0, operands[2] = {0, 0};
    unsigned char flags = 32;
    EXPECT(allbits_operands(add) == 2 && allbits_operands(dot) == 33);
    REFUSED(allbits_operands(NULL), "oracle is null");
    REFUSED(allbits_eval(NULL, 0, 0, 0, &result, &flags), "oracle is null");
    REFUSED(allbits_eval(add, 0, 0, 0, NULL, &flags), "are null");
    REFUSED(allbits_eval(add, 0, 0, 0, &result, NULL), "are null");
    REFUSED(allbits_eval(add, 0, 0x10000, 0, &result, &flags), "10000 is too wide for fp16");
    REFUSED(allbits_eval(add, 0, 0, 1, &result, &flags), "takes 2 operand");
    REFUSED(allbits_eval(dot, 0, 0, 0, &result, &flags), "takes 33 operands");
    REFUSED(allbits_check(NULL, 0, 0, 0, 0, 0), "oracle is null");
    REFUSED(allbits_check(add, 1ULL << 32, 0, 0, 0, 0), "too wide");
    REFUSED(allbits_check(add, 0, 0, 0, 0, -1), "five bits");
    REFUSED(allbits_eval_many(NULL, 1, operands, &result, NULL, NULL), "oracle is null");
    REFUSED(allbits_eval_many(add, 1, NULL, &result, NULL, NULL), "are null");
    REFUSED(allbits_eval_many(add, 1, operands, NULL, NULL, NULL), "are null");
    REFUSED(allbits_eval_many(add, (size_t)-1, operands, &result, NULL, NULL), "too large");
    REFUSED(allbits_check_many(NULL, 1, operands, &result, NULL, NULL), "oracle is null");
    REFUSED(allbits_check_many(add, 1, operands, NULL, NULL, NULL), "are null");
    REFUSED(allbits_check_many(add, 0, operands, &result, NULL, NULL), "no case");
    REFUSED(allbits_check_many(add, 1, operands, &result, &flags, NULL), "five bits");
    /* The oracle is none the worse. */
    EXPECT(allbits_check(add, 0x3C00, 1, 0, 0x3C01, 0) == (RESULT | FLAGS));
    SAYS("fp16 add --round rne: 3C00 0001 gives 3C01 00, not 3C00 01");
    allbits_close(add);
    allbits_close(dot);
    allbits_close(NULL);
}

/* More than two of the library's batches. */
enum { COUNT = 5000 };

/* This processor's sums, rounded upward, are the reference. The mode stays on during the calls. */
static void *sums_of_the_processor(void *oracle) {
    allbits_bits operands[2 * COUNT], sums[COUNT], results[COUNT];
    unsigned char raised[COUNT], flags[COUNT], kinds[COUNT], verdicts[COUNT];
    unsigned state = 1;
    EXPECT(*allbits_error() == '\0' && fesetround(FE_UPWARD) == 0);
    for (int n = 0; n < COUNT; n++) {
        volatile union { unsigned bits; float value; } a, b, sum;
        operands[2 * n] = a.bits = state = state * 1664525 + 1013904223;
        operands[2 * n + 1] = b.bits = state = state * 1664525 + 1013904223;
        feclearexcept(FE_ALL_EXCEPT);
        sum.value = a.value + b.value;
        raised[n] = (fetestexcept(FE_INEXACT) ? ALLBITS_INEXACT : 0) |
                    (fetestexcept(FE_OVERFLOW) ? ALLBITS_OVERFLOW : 0) |
                    (fetestexcept(FE_INVALID) ? ALLBITS_INVALID : 0);
        sums[n] = sum.bits;
        EXPECT(allbits_check(oracle, a.bits, b.bits, 0, sums[n], raised[n]) == ALLBITS_RIGHT);
    }
    EXPECT(allbits_eval_many(oracle, COUNT, operands, results, flags, kinds) == 0);
    for (int n = 0; n < COUNT; n++) {
        int is_nan = (sums[n] & 0x7FFFFFFF) > 0x7F800000;
        EXPECT(kinds[n] == (is_nan ? ALLBITS_ANY_NAN : ALLBITS_FIXED) && flags[n] == raised[n]);
        EXPECT(results[n] == (is_nan ? 0x7FC00000 : sums[n]));
    }
    EXPECT(allbits_check_many(oracle, COUNT, operands, sums, raised, NULL) == ALLBITS_RIGHT);
    operands[6000] = operands[6001] = sums[3000] = 1;
    raised[3000] = 0;
    raised[COUNT - 1] ^= ALLBITS_UNDERFLOW;
    EXPECT(allbits_check_many(oracle, COUNT, operands, sums, NULL, NULL) == RESULT);
    EXPECT(allbits_check_many(oracle, COUNT, operands, sums, raised, verdicts) == (RESULT | FLAGS));
    SAYS("00000001 00000001 gives 00000001 00, not 00000002 00");
    for (int n = 0; n < COUNT; n++) EXPECT(verdicts[n] == (n == 3000) * RESULT + (n == COUNT - 1) * FLAGS);
    return NULL;
}

int main(void) {
    worked_cases();
    mistakes();
    allbits_oracle *shared = opened("--format fp32 --op add --round rup");
    pthread_t threads[3];
    for (int n = 0; n < 3; n++) EXPECT(pthread_create(&threads[n], NULL, sums_of_the_processor, shared) == 0);
    for (int n = 0; n < 3; n++) pthread_join(threads[n], NULL);
    allbits_close(shared);
    return 0;
}
