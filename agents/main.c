/* Answers `runner --target exec:` with a processor's own instructions. See docs/cpu.md.
 *
 *   aarch64-linux-gnu-gcc -O2 -static main.c aarch64.c -o agent
 *   riscv64-linux-gnu-gcc -O2 -static main.c riscv64.c -o agent
 */
#define _POSIX_C_SOURCE 200809L
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent.h"

enum { MOST_OPERANDS = 3, WORD_BYTES = 8, MODES = 6 };

/* By their bits in agent.h. */
static const char *const MODE_NAMES[MODES] = {"rne", "rtz", "rup", "rdn", "rna", "rto"};
static const char *const FLUSH_OPTIONS[] = {"", " --daz", " --ftz", " --daz --ftz"};

static char **arguments;

static _Noreturn __attribute__((format(printf, 1, 2))) void refuse(const char *message, ...) {
    va_list values;
    va_start(values, message);
    fputs("agent: ", stderr);
    vfprintf(stderr, message, values);
    fputc('\n', stderr);
    va_end(values);
    exit(2);
}

/* From an argument NAME=VALUE, or else from the environment. Nothing has a default, since a
 * setting that was lost on the way must not change the job. */
static const char *setting(const char *name) {
    size_t length = strlen(name);
    for (char **argument = arguments; *argument; argument++)
        if (strncmp(*argument, name, length) == 0 && (*argument)[length] == '=')
            return *argument + length + 1;
    const char *value = getenv(name);
    if (!value)
        refuse("%s is not set: across ssh, give the agent $ALLBITS_SETTINGS as arguments", name);
    return value;
}

static int digit_setting(const char *name, int least, int most) {
    const char *value = setting(name);
    if (value[0] < '0' + least || value[0] > '0' + most || value[1])
        refuse("%s is not from %d to %d", name, least, most);
    return value[0] - '0';
}

static int is_float(const char *format) {
    return strncmp(format, "fp", 2) == 0 || strncmp(format, "bf", 2) == 0;
}

/* An integer or a truth value has nothing to flush. */
static unsigned flushable(const struct instruction *row) {
    return DAZ * is_float(row->format) | FTZ * is_float(row->to);
}

/* Each job, as runner's options. */
static void list(void) {
    for (const struct instruction *row = instructions; row->run; row++) {
        const unsigned flushings[] = {0, row->flushes & flushable(row)};
        for (int flushing = 0; flushing <= (flushings[1] != 0); flushing++) {
            printf("--format %s --op %s --to %s --round", row->format, row->op, row->to);
            for (int mode = 0, separator = ' '; mode < MODES; mode++)
                if (row->modes >> mode & 1) {
                    printf("%c%s", separator, MODE_NAMES[mode]);
                    separator = ',';
                }
            puts(FLUSH_OPTIONS[flushings[flushing]]);
        }
    }
}

static char missing[256];

static void on_illegal_instruction(int signal) {
    (void)signal;
    (void)!write(STDERR_FILENO, missing, strlen(missing));
    _exit(2);
}

/* Finds the job's instruction, and sets the processor up for it. */
static const struct instruction *prepare(void) {
    const char *format = setting("ALLBITS_FORMAT"), *op = setting("ALLBITS_OP");
    const char *to = setting("ALLBITS_TO"), *round = setting("ALLBITS_ROUND");
    unsigned mode = 0;
    for (int bit = 0; bit < MODES; bit++)
        mode |= (unsigned)(strcmp(round, MODE_NAMES[bit]) == 0) << bit;
    const struct instruction *row = instructions;
    while (row->run && (strcmp(row->format, format) || strcmp(row->op, op) ||
                        strcmp(row->to, to) || !(row->modes & mode)))
        row++;
    if (!row->run)
        refuse("no instruction for %s %s to %s in %s: --list shows the jobs", format, op, to, round);
    if (digit_setting("ALLBITS_SATURATE", 0, 1))
        refuse("this processor has no mode for --saturate");

    unsigned asked = DAZ * digit_setting("ALLBITS_DAZ", 0, 1) | FTZ * digit_setting("ALLBITS_FTZ", 0, 1);
    unsigned flushes = asked & flushable(row), possible = row->flushes & flushable(row);
    if (flushes && flushes != possible)
        refuse("%s %s to %s cannot run with%s: it %s%s", format, op, to, FLUSH_OPTIONS[asked],
               possible ? "flushes only with" : "never flushes", FLUSH_OPTIONS[possible]);

    snprintf(missing, sizeof missing, "agent: this processor lacks an instruction for %s %s to %s\n",
             format, op, to);
    signal(SIGILL, on_illegal_instruction);
    configure(mode, flushes ? row->flush_bits : 0, setting("ALLBITS_PROFILE"));
    return row;
}

/* The readers take a word and what ends it. They return 0 if the input ended before it began. */
static int read_binary(uint64_t *word, int bytes) {
    *word = 0;
    for (int place = 0; place < bytes; place++) {
        int byte = getchar_unlocked();
        if (byte == EOF && place == 0)
            return 0;
        if (byte == EOF)
            refuse("the input ends inside an operand");
        *word |= (uint64_t)byte << 8 * place;
    }
    return 1;
}

static int read_hexadecimal(uint64_t *word, int bytes, int end) {
    *word = 0;
    for (int place = 0; place < 2 * bytes; place++) {
        int letter = getchar_unlocked();
        if (letter == EOF && place == 0)
            return 0;
        if (letter >= '0' && letter <= '9')
            *word = *word << 4 | (letter - '0');
        else if (letter >= 'A' && letter <= 'F')
            *word = *word << 4 | (letter - 'A' + 10);
        else
            refuse("an operand is not %d upper-case hexadecimal digits", 2 * bytes);
    }
    if (getchar_unlocked() != end)
        refuse("a line is not the job's operands, with one space between them");
    return 1;
}

static void write_binary(uint64_t word, int bytes) {
    for (int place = 0; place < bytes; place++)
        putchar_unlocked(word >> 8 * place & 0xFF);
}

static void write_hexadecimal(uint64_t word, int bytes, int end) {
    for (int place = 2 * bytes; place-- > 0;)
        putchar_unlocked("0123456789ABCDEF"[word >> 4 * place & 0xF]);
    putchar_unlocked(end);
}

static void serve(const struct instruction *row) {
    const int arity = digit_setting("ALLBITS_OPERANDS", 1, MOST_OPERANDS);
    const int operand_bytes = digit_setting("ALLBITS_OPERAND_BYTES", 1, WORD_BYTES);
    const int result_bytes = digit_setting("ALLBITS_RESULT_BYTES", 1, WORD_BYTES);
    const int binary = digit_setting("ALLBITS_BINARY", 0, 1);
    const int flag_bytes = digit_setting("ALLBITS_FLAGS", 0, 1);
    for (uint64_t operands[MOST_OPERANDS] = {0};;) {
        for (int place = 0; place < arity; place++) {
            uint64_t *word = &operands[place];
            if (binary ? read_binary(word, operand_bytes)
                       : read_hexadecimal(word, operand_bytes, place + 1 < arity ? ' ' : '\n'))
                continue;
            if (place > 0 || ferror(stdin))
                refuse("the input ends inside a case");
            return;
        }
        struct answer answer = row->run(operands[0], operands[1], operands[2]);
        if (binary) {
            write_binary(answer.result, result_bytes);
            write_binary(answer.flags, flag_bytes);
        } else {
            write_hexadecimal(answer.result, result_bytes, ' ');
            write_hexadecimal(answer.flags, 1, '\n');
        }
    }
}

int main(int count, char **words) {
    arguments = words + (count > 0);
    if (count == 2 && strcmp(*arguments, "--list") == 0) {
        list();
    } else {
        for (char **argument = arguments; *argument; argument++)
            if (strncmp(*argument, "ALLBITS_", strlen("ALLBITS_")) != 0)
                refuse("usage: agent --list, or agent [ALLBITS_NAME=VALUE]...");
        serve(prepare());
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        refuse("cannot write the results");
    return 0;
}
