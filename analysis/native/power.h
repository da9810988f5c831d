// The power that words are expected to draw. pqlab_analysis/attacks/leakage.py has the formulas.
#pragma once

#include <cstddef>
#include <cstdint>

#include "rows.h"

namespace pqlab {

// Sums of ever wider fields, which become vectors on any CPU.
PQLAB_INLINE double weight(std::uint32_t word) {
    word -= word >> 1 & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    word = (word + (word >> 4)) & 0x0F0F0F0F;
    return static_cast<std::int32_t>(word * 0x01010101 >> 24);
}

// Bit 31 - k flips with the chance |word << k| / 2^31, if that is read as signed. The magnitudes
// are summed exactly: mod 2^32, and beside that without their lower 16 bits.
PQLAB_INLINE double flips_of_addition(std::uint32_t word) {
    std::uint32_t all = 0;
    std::uint32_t upper = 0;
#pragma GCC unroll 32
    for (int k = 0; k < 32; k++, word += word) {
        const std::uint32_t size = word < 0 - word ? word : 0 - word;
        all += size;
        upper += size >> 16;
    }
    const auto lower = static_cast<std::int32_t>(all - (upper << 16));
    return static_cast<std::int32_t>(upper) * 0x1p-15 + lower * 0x1p-31;
}

PQLAB_INLINE void predict_power(const std::uint32_t *words, std::size_t count, bool added,
                                double *__restrict power) {
    if (added) {
        for (std::size_t k = 0; k < count; k++) {
            power[k] = flips_of_addition(words[k]);
        }
    } else {
        for (std::size_t k = 0; k < count; k++) {
            power[k] = weight(words[k]);
        }
    }
}

} // namespace pqlab
