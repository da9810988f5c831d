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

// The weighted terms of the cycle that is being summed. Negative sums wrap around.
template <int W>
class ChipCycle {
public:
    using V = Vec<W>;

    void clear() { sums_.fill(V{}); }

    void take_lane(const ChipCycle<kLanes> &batch, int lane) {
        for (u32 phase = 0; phase < kMostPhases; phase++) {
            sums_[phase][0] = batch.sums_[phase][lane];
        }
    }

    void add(const ChipWeights &chip, int term, const V &flips) {
        for (u32 phase = 0; phase < chip.phases; phase++) {
            const auto weight = static_cast<u32>(chip.of_term[term][phase]);
            apply(
                sums_[phase], [weight](u32 sum, u32 count) { return sum + weight * count; },
                sums_[phase], flips);
        }
    }

    const V &sum(u32 phase) const { return sums_[phase]; }

private:
    template <int>
    friend class ChipCycle;

    std::array<V, kMostPhases> sums_{};
};

} // namespace pqlab
