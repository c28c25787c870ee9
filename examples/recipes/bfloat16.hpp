// A header-only bf16 type, which stands in for the header that you want to audit.
// Its constructor from double has a common fault: it rounds to float first.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

struct bfloat16 {
    std::uint16_t bits = 0;

    bfloat16() = default;

    explicit bfloat16(float value) {
        std::uint32_t word;
        std::memcpy(&word, &value, sizeof word);
        bits = std::isnan(value) ? 0x7FC0 : (word + 0x7FFF + (word >> 16 & 1)) >> 16;
    }

    explicit bfloat16(double value) : bfloat16(static_cast<float>(value)) {}

    explicit operator float() const {
        std::uint32_t word = static_cast<std::uint32_t>(bits) << 16;
        float value;
        std::memcpy(&value, &word, sizeof value);
        return value;
    }
};

inline bfloat16 operator+(bfloat16 a, bfloat16 b) {
    return bfloat16(static_cast<float>(a) + static_cast<float>(b));
}
