// Turns the bits that the probe reports into samples, and puts each where the layout says.
#pragma once

#include <algorithm>

#include "stream.h"
#include "trace/chip_power.h"
#include "trace/collector.h"
#include "trace/layout.h"

namespace pqlab {

enum class Mode : u8 {
    Silent,   // outside the window
    Survey,   // a pilot, which extends the layout
    Scout,    // only finds out whether the layout has a place for every step
    Standard, // one sample for each term of each step
    Power,    // one sample a cycle
    Chip,     // one for each phase of a cycle, with the weights of a calibrated chip
};

// Power samples are clipped to this, which bounds every accumulator.
constexpr i32 kPowerLimit = 4095;
constexpr u32 kNoiseLevels = 1 << 16;
constexpr Sums kUnknownSums{-1, -1};

// The part of a recorder that does not depend on the lane.
struct RecorderState {
    Mode mode = Mode::Silent;
    Model model = Model::Standard;
    Layout *layout = nullptr;
    Collector *collector = nullptr;
    const i16 *noise_levels = nullptr; // equally likely; null for no noise
    // Pairing, by sample. While it is null, a sample's two sums are those of its two weights.
    const Centres *centres = nullptr;
    const ChipWeights *chip = nullptr;
    Cursor cursor;
    bool first_here = false; // survey: no pilot was in this segment before
    bool new_step = false;   // survey: nor at this step
    u32 step = kNoStep;
    u32 sample = 0;
    u32 end_sample = 0;
    u32 end_quick = 0;  // end_sample if the sums of the distances over the lanes will do; else 0
    u32 cycle = 0;      // in the segment, after the current step
    u32 open_cycle = 0; // power: the cycle that is being summed
    u32 open_constant = 0;
    u32 length = 0;
    u32 row = 0; // of lane 0, in its task
    bool met_new_code = false;
    u32 unaligned = 0; // those cycles of `length` that have no samples
};

template <int W>
class Recorder : public RecorderState {
public:
    using V = Vec<W>;

    Stream<W> noise;
    std::array<i16 *, W> rows{}; // where each lane's samples are kept, if they are

    explicit Recorder(const LaneSet<W> &lanes) : lanes_(lanes) {}

    void take_lane(const Recorder<kLanes> &batch, int lane) {
        RecorderState::operator=(batch);
        noise = batch.noise.of_lane(lane);
        row += lane;
        rows[0] = batch.rows[lane];
        open_bytes_[0] = batch.open_bytes_[lane];
        chip_cycle_.take_lane(batch.chip_cycle_, lane);
    }

    void enter_segment(u32 stage, u32 occurrence) {
        close_cycles(cycle);
        Segment *segment = layout->find(stage, occurrence);
        first_here = mode == Mode::Survey && segment == nullptr;
        cursor.enter(first_here ? &layout->add_segment(stage, occurrence) : segment);
        cycle = open_cycle = 0;
    }

    void stop() {
        close_cycles(cycle);
        if (mode >= Mode::Standard) {
            steps_.close(*collector, Count::StepEdge);
            cycles_.close(*collector, Count::CycleEdge);
            collector->count(Count::Length, length, lanes_.count());
            collector->count(Count::Unaligned, 0, i64{unaligned} * lanes_.count());
        }
        for (int i = 0; mode == Mode::Scout && unaligned != 0 && i < W; i++) {
            collector->count(Count::Stray, row + i, lanes_.has(i) ? 1 : 0);
        }
        mode = Mode::Silent;
        end_quick = 0;
        open_bytes_ = V{};
        chip_cycle_.clear();
    }

    [[gnu::always_inline]] void begin_step(u32 site, u32 cost) {
        if (mode == Mode::Silent) {
            return;
        }
        if (mode == Mode::Survey) {
            survey(site, cost);
        } else if (mode == Mode::Scout) {
            scout(site, cost);
        } else {
            if (!cursor.follows(*layout, site, step)) {
                leave_main_path(site);
            }
            sample = end_sample = 0;
            if (step != kNoStep) {
                steps_.visit(*collector, Count::StepEdge, step, lanes_.count());
                sample = layout->first_sample[step];
                end_sample = layout->first_sample[step + 1];
            } else if (mode == Mode::Standard) {
                unaligned += cost;
            }
            const bool quick = rows[0] == nullptr && model != Model::Pairing && mode != Mode::Chip;
            end_quick = quick ? end_sample : 0;
            if (cost != 0) { // a step that costs nothing shares the cycle before it
                close_cycles(cycle);
            }
        }
        cycle += cost;
        length += cost;
    }

    // The next word of a multiple transfer moves in the next cycle.
    void next_cycle() { close_cycles(std::min(open_cycle + 1, cycle - 1)); }

    // An address or a latency, which constant-time code has the same in every trace.
    void decide(const Address<W> &value) {
        if (mode == Mode::Survey && new_step) {
            layout->decision[step] = value.common;
        } else if (mode >= Mode::Standard && step != kNoStep) {
            const u32 usual = layout->decision[step];
            const u64 others = !value.uniform          ? lanes_.unequal(value.lanes, usual)
                               : value.common != usual ? lanes_.bits()
                                                       : 0;
            if (others != 0) {
                collector->count(Count::OtherData, step, __builtin_popcountll(others));
            }
        }
    }

    // Takes the samples in order. Returns the sums of the first, if `repeat` can use them.
    template <class First, class... Others>
    [[gnu::always_inline]] Sums measure(First first, Others... others) {
        if (mode == Mode::Power) {
            Weigher<W>::add(open_bytes_, first, others...);
            return kUnknownSums;
        }
        if (mode == Mode::Scout) {
            return kUnknownSums;
        }
        const Sums sums = measure_one<First::kTimes>(first.term, first.bits);
        (measure_one<Others::kTimes>(others.term, others.bits), ...);
        return sums;
    }

    // Makes a sample that equals an earlier one, if that is possible.
    bool repeat(Sums sums) {
        if (sums.total == kUnknownSums.total || sample >= end_quick) {
            return false;
        }
        collector->add(sample++, sums);
        return true;
    }

    // A distance that is the same in every lane.
    void constant(Term term, u32 value) {
        if (mode == Mode::Power) {
            open_constant += value;
        } else if (mode == Mode::Chip) {
            add_for_chip(term, 1, V::all(value));
        } else if (model == Model::Pairing) {
            // It has no such term.
        } else if (mode != Mode::Standard) {
            note(term);
        } else if (sample < end_sample) {
            emit_constant(sample++, value);
        }
    }

    // A sample of the pairing model.
    [[gnu::noinline]] void pair(Term term, const V &before, const V &after) {
        note(term);
        if (mode != Mode::Standard || sample >= end_sample) {
            return;
        }
        const u32 index = sample++;
        if (centres == nullptr) {
            collector->add(index, {total_weight(before), total_weight(after)});
        } else if (sums_suffice()) {
            collector->add(index, Weigher<W>::sums_of_products(before, after, centres[index]));
        } else {
            V products;
            centred_products(products, before, after, centres[index]);
            emit(index, products);
        }
    }

private:
    template <int>
    friend class Recorder;

    void note(Term term) {
        if (mode == Mode::Survey && new_step) {
            layout->add_sample(term);
        }
    }

    void survey(u32 site, u32 cost) {
        if (step != kNoStep && layout->successor[step] == kNoStep) {
            layout->successor[step] = site & ~kSiteSplit;
        }
        if (first_here) {
            step = kNoStep;
        } else if (!cursor.follows(*layout, site, step)) {
            step = cursor.search(*layout, site);
        }
        Segment &segment = *cursor.segment();
        new_step = step == kNoStep;
        if (new_step) {
            step = layout->add_step(segment, first_here, site, cycle, cost);
        }
        segment.cycles = std::max(segment.cycles, cycle + cost);
    }

    [[gnu::noinline]] void leave_main_path(u32 site) {
        if (step != kNoStep && layout->successor[step] != (site & ~kSiteSplit)) {
            collector->count(Count::OtherPath, step, lanes_.count());
        }
        step = cursor.search(*layout, site);
        if (step == kNoStep && !met_new_code && !layout->has_site(site)) {
            met_new_code = true;
            collector->count(Count::NewCode, site & ~(kSiteSkipped | kSiteSplit), lanes_.count());
        }
    }

    void scout(u32 site, u32 cost) {
        if (!cursor.follows(*layout, site, step)) {
            step = cursor.search(*layout, site);
        }
        unaligned += step == kNoStep || cycle + cost > cursor.segment()->cycles ? 1 : 0;
    }

    bool sums_suffice() const {
        return mode >= Mode::Standard && lanes_.full() && rows[0] == nullptr;
    }

    template <int Times, class Bits>
    [[gnu::noinline]] Sums measure_one(Term term, Bits bits) {
        if (sample + Times > end_quick) {
            measure_by_lane(term, Times, bits);
            return kUnknownSums;
        }
        const Sums sums = lanes_.full() ? Weigher<W>::sums(bits) : sums_of_live_lanes(bits);
        for (int i = 0; i < Times; i++) {
            collector->add(sample++, sums);
        }
        return sums;
    }

    template <class Bits>
    [[gnu::noinline]] Sums sums_of_live_lanes(Bits bits) const {
        return Weigher<W>::sums(OfLiveLanes<W, Bits>{bits, lanes_.words()});
    }

    [[gnu::noinline]] void add_for_chip(Term term, int times, const V &flips) {
        for (int each = term; each < term + times; each++) {
            chip_cycle_.add(*chip, each, flips);
        }
    }

    template <class Bits>
    [[gnu::noinline]] void measure_by_lane(Term term, int times, Bits bits) {
        if (mode == Mode::Chip) {
            V flips;
            lane_weights(flips, bits);
            return add_for_chip(term, times, flips);
        }
        if (mode == Mode::Standard && model != Model::Pairing) {
            V values;
            lane_weights(values, bits);
            for (int i = 0; i < times && sample < end_sample; i++) {
                emit(sample++, values);
            }
            return;
        }
        for (int each = term; each < term + times && mode != Mode::Silent; each++) {
            if (model != Model::Pairing) {
                note(static_cast<Term>(each));
            } else if (each <= kMemoryOverwrite) {
                pair(static_cast<Term>(kFirstPaired + each), bits.before(), bits.after());
            }
        }
        settle<W>(bits);
    }

    i32 total_weight(const V &value) const {
        u32 total = 0;
        for (int i = 0; i < W; i++) {
            total += weight(value[i] & lanes_.words()[i]);
        }
        return static_cast<i32>(total);
    }

    void emit(u32 index, const V &values) {
        Sums sums{};
        for (int i = 0; i < W; i++) {
            const auto value = static_cast<i32>(values[i] & lanes_.words()[i]);
            sums.total += value;
            sums.squares += value * value;
        }
        collector->add(index, sums);
        for (int i = 0; rows[0] != nullptr && i < W; i++) {
            if (lanes_.has(i)) {
                rows[i][index] = static_cast<i16>(values[i]);
            }
        }
    }

    void emit_constant(u32 index, u32 value) {
        if (rows[0] != nullptr) {
            return emit(index, V::all(value));
        }
        const i32 total = static_cast<i32>(value) * lanes_.count();
        collector->add(index, {total, total * static_cast<i32>(value)});
    }

    void add_noise(V &values, u32 index) const {
        V chance;
        noise.words(chance, index);
        apply(
            values,
            [levels = noise_levels](u32 x, u32 word) {
                return std::clamp(static_cast<i32>(x) + levels[word % kNoiseLevels], -kPowerLimit,
                                  kPowerLimit);
            },
            values, chance);
    }

    void emit_cycle(u32 index) {
        if (sums_suffice() && noise_levels == nullptr) {
            return collector->add(index, Weigher<W>::sums_of_bytes(open_bytes_, open_constant));
        }
        V values;
        apply(
            values, [k = open_constant](u32 x) { return byte_sum(x) + k; }, open_bytes_);
        if (noise_levels != nullptr) {
            add_noise(values, index);
        }
        emit(index, values);
    }

    void emit_phase(u32 index, u32 phase) {
        V values;
        noise.words(values, index);
        apply(
            values,
            [levels = noise_levels, scale = chip->noise[phase]](u32 sum, u32 word) {
                const i32 noisy = static_cast<i32>(sum) + scale * levels[word % kNoiseLevels];
                const i32 rounded = (noisy + (1 << (kChipFraction - 1))) >> kChipFraction;
                return std::clamp(rounded, -kPowerLimit, kPowerLimit);
            },
            chip_cycle_.sum(phase), values);
        emit(index, values);
    }

    [[gnu::noinline]] void close_chip_cycles(u32 until) {
        const Segment *segment = cursor.segment();
        for (; open_cycle < until; open_cycle++) {
            const bool has_place = segment != nullptr && open_cycle < segment->cycles;
            for (u32 phase = 0; has_place && phase < chip->phases; phase++) {
                const u32 index = (segment->first_cycle + open_cycle) * chip->phases + phase;
                emit_phase(index, phase);
                cycles_.visit(*collector, Count::CycleEdge, index, lanes_.count());
            }
            unaligned += has_place ? 0 : 1;
            chip_cycle_.clear();
        }
    }

    void close_cycles(u32 until) {
        if (mode == Mode::Chip) {
            return close_chip_cycles(until);
        }
        const Segment *segment = cursor.segment();
        for (; mode == Mode::Power && open_cycle < until; open_cycle++) {
            if (segment != nullptr && open_cycle < segment->cycles) {
                emit_cycle(segment->first_cycle + open_cycle);
                cycles_.visit(*collector, Count::CycleEdge, segment->first_cycle + open_cycle,
                              lanes_.count());
            } else {
                unaligned++;
            }
            apply(open_bytes_, [] { return 0; });
            open_constant = 0;
        }
    }

    const LaneSet<W> &lanes_;
    V open_bytes_{};
    Visits steps_;
    Visits cycles_;
    ChipCycle<W> chip_cycle_;
};

} // namespace pqlab
