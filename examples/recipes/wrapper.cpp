// Exports a C++ header's operations as C functions of bit patterns, for `runner --target lib:`.
// docs/recipes.md has the commands.
#include <bit>
#include <cstdint>

#include "bfloat16.hpp"

using std::bit_cast;

extern "C" std::uint16_t bf16_add(std::uint16_t a, std::uint16_t b) {
    return bit_cast<std::uint16_t>(bit_cast<bfloat16>(a) + bit_cast<bfloat16>(b));
}

extern "C" std::uint16_t bf16_from_double(std::uint64_t a) {
    return bit_cast<std::uint16_t>(bfloat16(bit_cast<double>(a)));
}
