/* Processor time of the C interface on random operands. docs/speed.md has the command. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "allbits.h"

enum { CASES = 1 << 16, ROUNDS = 16, TRIES = 5 };

static allbits_bits operands[3 * CASES], results[CASES];
static unsigned char flags[CASES];

static int run(allbits_oracle *oracle, int way) {
    int arity = allbits_operands(oracle), failed = 0;
    if (way == 2) return allbits_eval_many(oracle, CASES, operands, results, flags, NULL);
    if (way == 3) return allbits_check_many(oracle, CASES, operands, results, flags, NULL);
    for (int n = 0; n < CASES; n++) {
        const allbits_bits *at = operands + n * arity;
        allbits_bits b = arity > 1 ? at[1] : 0, c = arity > 2 ? at[2] : 0;
        failed |= way == 0 ? allbits_eval(oracle, *at, b, c, results + n, flags + n) < 0
                           : allbits_check(oracle, *at, b, c, results[n], flags[n]);
    }
    return failed;
}

int main(void) {
    const char *jobs[] = {"--format bf16 --op add", "--format bf16 --op mul", "--format fp16 --op div",
                          "--format fp16 --op fma", "--format fp16 --op convert --to e4m3fn",
                          "--format fp16 --op exp"};
    for (int n = 0; n < 3 * CASES; n++) operands[n] = rand() & 0xFFFF;
    printf("%-40s%12s%12s%12s%12s\n", "ns a case", "eval", "check", "eval_many", "check_many");
    for (size_t job = 0; job < sizeof jobs / sizeof *jobs; job++) {
        allbits_oracle *oracle = allbits_open(jobs[job]);
        printf("%-40s", jobs[job]);
        for (int way = 0; way < 4; way++) {
            clock_t least = 0;
            for (int try = 0; try < TRIES; try++) {
                clock_t start = clock();
                for (int round = 0; round < ROUNDS; round++)
                    if (run(oracle, way)) return fprintf(stderr, "%s\n", allbits_error()), 2;
                clock_t spent = clock() - start;
                if (try == 0 || spent < least) least = spent;
            }
            printf("%12.1f", 1e9 * least / CLOCKS_PER_SEC / ROUNDS / CASES);
        }
        putchar('\n');
        allbits_close(oracle);
    }
}
