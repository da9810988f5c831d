// The power model's samples of successive cycles, until there are enough to hand on.
#pragma once

#include "stream.h"
#include "trace/chip_power.h"
#include "trace/layout.h"
#include "trace/outlet.h"

namespace pqlab {

// Power samples are clipped to this, which bounds every accumulator.
constexpr i32 kPowerLimit = 4095;
constexpr u32 kNoiseLevels = 1 << 16;

template <int W>
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a thread has only a few
class CycleSheet {
public:
    using V = Vec<W>;

    Stream<W> noise;
    const i16 *noise_levels = nullptr; // equally likely; null for no noise

    CycleSheet(const LaneSet<W> &lanes, Outlet<W> &outlet, Collector &collector)
        : lanes_(lanes), outlet_(outlet), collector_(collector) {}
    CycleSheet(const CycleSheet &) = delete;

    // Without a chip, a cycle has one sample and every term counts once.
    void reset(const ChipWeights *chip) {
        chip_ = chip;
        phases_ = chip != nullptr ? chip->phases : 1;
        open_ = rows_.data();
        visiting_ = 0;
        clear();
    }

    // After a batch.
    void finish() { end_visits(std::exchange(visiting_, 0)); }

    // `batch` must be suspended.
    void take_lane(const CycleSheet<kLanes> &batch, int lane) {
        reset(batch.chip_);
        noise = batch.noise.of_lane(lane);
        noise_levels = batch.noise_levels;
        for (u32 phase = 0; phase < phases_; phase++) {
            Vec<kLanes> sums = batch.waiting_[phase];
            if (chip_ == nullptr) {
                Weigher<kLanes>::finish(sums);
            }
            waiting_[phase][0] = sums[lane];
        }
    }

    // The cycle that is being summed, without a chip.
    [[gnu::always_inline]] V &open() { return *open_; }

    // Negative sums wrap around.
    void add_for_chip(int term, const V &flips) {
        for (u32 phase = 0; phase < phases_; phase++) {
            const auto weight = static_cast<u32>(chip_->of_term[term][phase]);
            apply(
                open_[phase], [weight](u32 sum, u32 count) { return sum + weight * count; },
                open_[phase], flips);
        }
    }

    [[gnu::always_inline]] void clear() {
        u32 phase = 0;
        do {
            apply(open_[phase], [] { return 0; });
        } while (++phase < phases_);
    }

    // Opens the next cycle. Returns whether it is time to drain.
    [[gnu::always_inline]] bool close() {
        open_ += phases_;
        clear();
        return open_ >= rows_.data() + kEnough;
    }

    // Keep and restore the open cycle of lanes that wait. The sheet must be drained.
    void suspend() {
        for (u32 phase = 0; phase < phases_; phase++) {
            lanes_.write(waiting_[phase], open_[phase]);
        }
    }
    void resume() { std::copy_n(waiting_.begin(), phases_, open_); }

    // Hands on the closed cycles. In each lane, the open one is cycle `open + ahead` of `segment`.
    [[gnu::noinline]] void drain(const Segment *segment, u32 open, const V &ahead) {
        const auto count = static_cast<u32>(open_ - rows_.data());
        if (count == 0) {
            return;
        }
        if (const u32 placed = place(segment, open - count / phases_, ahead, count)) {
            for (u32 j = 0; j < placed; j++) {
                chip_ != nullptr ? finish_phase(j) : finish_cycle(j);
            }
            outlet_.values(rows_.data(), placed, span_);
        }
        std::copy_n(open_, phases_, rows_.data());
        open_ = rows_.data();
    }

private:
    template <int>
    friend class CycleSheet;

    static constexpr u32 kEnough = 32;

    // Fills in the span, and counts its ends. Returns how many rows are wanted.
    u32 place(const Segment *segment, u32 cycle, const V &ahead, u32 count) {
        const u32 begin = segment != nullptr ? segment->first_cycle * phases_ : 0;
        const u32 cycles = segment != nullptr ? segment->cycles : 0;
        const u32 end = begin + cycles * phases_;
        u32 lost = count * lanes_.count();
        span_.together = lanes_.uniform(ahead);
        span_.ragged = !span_.together;
        if (span_.together) {
            span_.lanes = lanes_.bits();
            span_.first = begin + std::min(cycle + lanes_.first(ahead), cycles) * phases_;
            count = std::min(count, end - span_.first);
            collector_.cycle_edges.add(span_.first, lanes_.count());
            collector_.cycle_edges.add(span_.first + count, -lanes_.count());
            lost -= count * lanes_.count();
        } else {
            apply(
                span_.firsts,
                [=, phases = phases_](u32 x) {
                    return begin + std::min(cycle + x, cycles) * phases;
                },
                ahead);
            span_.ends = V::all(end);
            span_.lanes = lanes_.unequal(span_.firsts, end);
            lost -= count_visits(count, end);
        }
        collector_.unaligned += lost / phases_;
        return span_.lanes != 0 ? count : 0;
    }

    // Of lanes that are not together. A lane's end is counted only when it does not go on from
    // there. Returns how many samples have a place.
    u32 count_visits(u32 count, u32 end) {
        const u64 onward =
            visiting_ & ~lanes_where([](u32 x, u32 y) { return x ^ y; }, span_.firsts, visited_);
        end_visits(visiting_ & span_.lanes & ~onward);
        for_each_lane(span_.lanes & ~onward,
                      [&](int lane) { collector_.cycle_edges.add(span_.firsts[lane], 1); });
        visiting_ |= span_.lanes;

        V placed;
        spread_lanes(placed, span_.lanes);
        u32 total = 0;
        for (int i = 0; i < W; i++) {
            const u32 size = std::min(count, end - span_.firsts[i]);
            visited_[i] = blend(placed[i], span_.firsts[i] + size, visited_[i]);
            total += size & placed[i];
        }
        return total;
    }

    void end_visits(u64 lanes) {
        for_each_lane(lanes, [&](int lane) { collector_.cycle_edges.add(visited_[lane], -1); });
    }

    // A trace's noise depends on the sample alone.
    void draw(V &chance, u32 row) const {
        if (span_.together) {
            return noise.words(chance, span_.first + row);
        }
        apply(
            chance, [row](u32 first) { return first + row; }, span_.firsts);
        noise.words(chance, chance);
    }

    void finish_cycle(u32 row) {
        Weigher<W>::finish(rows_[row]);
        if (noise_levels == nullptr) {
            return;
        }
        V chance;
        draw(chance, row);
        apply(
            rows_[row],
            [levels = noise_levels](u32 x, u32 word) {
                return std::clamp(static_cast<i32>(x) + levels[word % kNoiseLevels], -kPowerLimit,
                                  kPowerLimit);
            },
            rows_[row], chance);
    }

    void finish_phase(u32 row) {
        V chance;
        draw(chance, row);
        apply(
            rows_[row],
            [levels = noise_levels, scale = chip_->noise[row % phases_]](u32 sum, u32 word) {
                const auto noisy = static_cast<i32>(sum + scale * levels[word % kNoiseLevels] +
                                                    (1 << (kChipFraction - 1)));
                return std::clamp(noisy >> kChipFraction, -kPowerLimit, kPowerLimit);
            },
            rows_[row], chance);
    }

    const LaneSet<W> &lanes_;
    Outlet<W> &outlet_;
    Collector &collector_;
    const ChipWeights *chip_ = nullptr;
    u32 phases_ = 1;
    V *open_ = nullptr;
    Span<W> span_;
    u64 visiting_ = 0; // lanes whose end, `visited_`, is yet to be counted
    V visited_{};
    std::array<V, kEnough + 2 * kMostPhases> rows_{};
    std::array<V, kMostPhases> waiting_{};
};

} // namespace pqlab
