// The power model of a calibrated chip: each term has a weight in each phase of the clock.
#pragma once

#include <array>

#include "trace/terms.h"

namespace pqlab {

constexpr u32 kMostPhases = 8;
constexpr int kChipFraction = 12; // bits behind the point, in a weight and in a sum

struct ChipWeights {
    u32 phases = 1;
    std::array<std::array<i32, kMostPhases>, kTerms> of_term{};
    std::array<i32, kMostPhases> noise{}; // what multiplies a noise level
};

} // namespace pqlab
