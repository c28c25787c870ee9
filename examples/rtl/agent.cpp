// Answers `runner --target exec: --binary --flags` from Verilator's model of dut.sv. With no text
// and no testbench in between, it is quick enough for every pair of 16-bit operands.
#include <cstdio>
#include <cstring>
#include <vector>

#include "Vagent.h"

static void tick(Vagent &dut) {
    dut.clk = 1;
    dut.eval();
    dut.clk = 0;
    dut.eval();
}

int main(int argc, char **argv) {
    Verilated::commandArgs(argc, argv);
    Vagent dut;
    dut.reset = 1;
    dut.eval();
    tick(dut);
    dut.reset = 0;

    // Verilator holds a port as runner sends it, in the smallest of 1, 2, 4 or 8 bytes. The words
    // are little-endian, like this machine's.
    const size_t block = 4096, question = sizeof dut.operands, answer = sizeof dut.result + 1;
    std::vector<unsigned char> in(block * question), out(block * answer);
    while (size_t count = fread(in.data(), question, block, stdin)) {
        for (size_t n = 0; n < count; n++) {
            memcpy(&dut.operands[0], &in[n * question], question);
            dut.start = 1;
            tick(dut);
            dut.start = 0;
            for (int cycles = 1; !dut.done; cycles++) {
                if (cycles == MOST_CYCLES) {
                    // The results so far tell runner which case this is.
                    fwrite(out.data(), answer, n, stdout);
                    fprintf(stderr, "no result after %d cycles\n", cycles);
                    return 1;
                }
                tick(dut);
            }
            memcpy(&out[n * answer], &dut.result, sizeof dut.result);
            out[n * answer + sizeof dut.result] = dut.flags;
        }
        fwrite(out.data(), answer, count, stdout);
    }
    dut.final();
}
