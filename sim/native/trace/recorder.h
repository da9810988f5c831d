// Turns the bits that the probe reports into samples, and puts each where the layout says.
#pragma once

#include "trace/cycle_sheet.h"
#include "trace/term_sheet.h"

namespace pqlab {

enum class Mode : u8 {
    Silent,   // outside the window
    Survey,   // a pilot, which extends the layout
    Scout,    // only finds out whether the layout has a place for every step
    Standard, // one sample for each term of each step
    Power,    // one sample a cycle
    Chip,     // one for each phase of a cycle, with the weights of a calibrated chip
};

// What the lanes of one party share.
struct RecorderState {
    Mode mode = Mode::Silent;
    u32 cycle = 0;      // in the segment, after the current step
    u32 open_cycle = 0; // power: the cycle that is being summed
    Position position;  // only while the party waits

    bool can_join(const RecorderState &other) const {
        return mode == other.mode && position.segment == other.position.segment &&
               position.at_entry == other.position.at_entry &&
               (mode < Mode::Power || cycle - open_cycle == other.cycle - other.open_cycle);
    }
};

template <int W>
class Recorder {
public:
    using V = Vec<W>;

    const Model model;
    Outlet<W> outlet;
    TermSheet<W> terms;
    CycleSheet<W> cycles;

    Recorder(const LaneSet<W> &lanes, Model its_model, Layout &layout, Collector &collector)
        : model(its_model), outlet(lanes, collector), terms(layout, outlet),
          cycles(lanes, outlet, collector), lanes_(lanes), layout_(layout), collector_(collector),
          cursor_(lanes, layout, collector) {}

    Mode mode() const { return state_.mode; }

    // Begins a batch, whose lane 0 is `row` of its task. It is silent until `start`.
    void reset(Mode wanted, const ChipWeights &chip, u32 row) {
        terms.reset(model == Model::Pairing);
        cycles.reset(wanted == Mode::Chip ? &chip : nullptr);
        cursor_.reset(wanted >= Mode::Standard);
        state_ = {};
        row_ = row;
        surveyed_ = kNoStep;
        strays_ = 0;
        ahead_ = lengths_ = V{};
        outlet.resume();
        choose_route();
    }

    // `batch` must be suspended, in `state`.
    void take_lane(const Recorder<kLanes> &batch, RecorderState state, int lane) {
        terms.reset(model == Model::Pairing);
        terms.centres = batch.terms.centres;
        cycles.take_lane(batch.cycles, lane);
        cursor_.take_lane(batch.cursor_, state.position, lane);
        outlet.traces[0] = batch.outlet.traces[lane];
        row_ = batch.row_ + lane;
        strays_ = batch.strays_ >> lane & 1;
        ahead_[0] = batch.ahead_[lane];
        lengths_[0] = batch.lengths_[lane];
        state.position = cursor_;
        resume(state);
    }

    // Before the lanes that run are changed. The next step may share the open cycle, or not.
    RecorderState suspend(bool may_share_cycle) {
        if (state_.mode >= Mode::Power && !may_share_cycle) {
            close_cycles(state_.cycle);
        }
        drain();
        if (state_.mode >= Mode::Power) {
            cycles.suspend();
        }
        cursor_.suspend();
        state_.position = cursor_;
        return state_;
    }

    // After that change.
    void resume(const RecorderState &state) {
        state_ = state;
        static_cast<Position &>(cursor_) = state.position;
        outlet.resume();
        if (state_.mode >= Mode::Power) {
            cycles.resume();
        }
        choose_route();
    }

    // These lanes, which wait in the state `theirs`, are to go on in `ours`.
    void join(const RecorderState &ours, const RecorderState &theirs, u64 lanes) {
        add_in_lanes(ahead_, lanes, theirs.cycle - ours.cycle);
    }

    void start(Mode mode) {
        state_.mode = mode;
        cycles.clear();
        choose_route();
    }

    void enter_segment(u32 stage, u32 occurrence) {
        leave_segment();
        Segment *segment = layout_.find(stage, occurrence);
        first_here_ = state_.mode == Mode::Survey && segment == nullptr;
        cursor_.enter(first_here_ ? &layout_.add_segment(stage, occurrence) : segment);
    }

    void stop() {
        leave_segment();
        cursor_.enter(nullptr);
        if (state_.mode >= Mode::Standard) {
            for (u64 rest = lanes_.bits(); rest != 0;) {
                const u32 length = lengths_[__builtin_ctzll(rest)];
                const u64 others = lanes_.unequal(lengths_, length) & rest;
                collector_.count(Count::Length, length, count_lanes(rest ^ others));
                rest = others;
            }
        }
        for_each_lane(state_.mode == Mode::Scout ? strays_ & lanes_.bits() : 0,
                      [&](int lane) { collector_.count(Count::Stray, row_ + lane, 1); });
        state_.mode = Mode::Silent;
        choose_route();
    }

    [[gnu::always_inline]] void begin_step(u32 site, u32 cost) {
        const Mode mode = state_.mode;
        if (mode == Mode::Standard) {
            terms.begin_step(cursor_, cursor_.follows(site) || search(site, cost));
        } else if (mode >= Mode::Power) {
            if (!cursor_.follows(site)) {
                cursor_.search(site);
            }
            if (cost != 0) { // a step that costs nothing shares the cycle before it
                close_cycles(state_.cycle);
            }
        } else if (mode == Mode::Silent) {
            return;
        } else if (mode == Mode::Survey) {
            survey(site, cost);
        } else if (!cursor_.follows(site)) {
            scout(site);
        }
        state_.cycle += cost;
    }

    // The next word of a multiple transfer moves in the next cycle.
    [[gnu::always_inline]] void next_cycle() {
        if (state_.mode >= Mode::Power) {
            close_cycles(std::min(state_.open_cycle + 1, state_.cycle - 1));
        }
    }

    [[gnu::always_inline]] void decide(const Address<W> &value) {
        if (state_.mode >= Mode::Standard) {
            cursor_.decide(value);
        } else if (is_new_step()) {
            layout_.decision[surveyed_] = value.common;
        }
    }

    // Whether `measure` adds a row to `terms` for each sample, and does nothing else.
    bool makes_rows() const { return route_ == Route::Rows; }

    // Takes the samples in order.
    template <class... Samples>
    [[gnu::always_inline]] void measure(Samples... samples) {
        if (route_ == Route::Rows) {
            (add_rows<Samples::kTimes>(samples.bits), ...);
        } else if (route_ == Route::Cycle) {
            Weigher<W>::add(cycles.open(), samples...);
        } else {
            (measure_slowly(samples.term, Samples::kTimes, samples.bits.transition()), ...);
        }
    }

    // Bits that flip in every lane.
    [[gnu::always_inline]] void constant(Term term, u32 flips) {
        if (route_ == Route::Rows) {
            apply(terms.add(), [bytes = weight(flips) * 0x01010101] { return bytes; });
        } else if (route_ == Route::Cycle) {
            apply(
                cycles.open(), [k = Weigher<W>::addend(flips)](u32 x) { return x + k; },
                cycles.open());
        } else {
            constant_slowly(term, flips);
        }
    }

    // A sample of the pairing model.
    [[gnu::noinline]] void pair(Term term, const V &before, const V &after) {
        if (state_.mode == Mode::Standard) {
            add_rows<1>(WeightOf<W>{before});
            add_rows<1>(WeightOf<W>{after});
        } else if (is_new_step()) {
            layout_.add_sample(term);
        }
    }

private:
    template <int>
    friend class Recorder;

    // The two common cases, which are inlined. They cannot spare the latches of lanes that wait.
    enum class Route : u8 { Rows, Cycle, Other };

    void choose_route() {
        const bool rows = state_.mode == Mode::Standard && model != Model::Pairing;
        route_ = lanes_.shared()              ? Route::Other
                 : rows                       ? Route::Rows
                 : state_.mode == Mode::Power ? Route::Cycle
                                              : Route::Other;
    }

    template <int Times, class Bits>
    [[gnu::always_inline]] void add_rows(Bits bits) {
        Row<W> &row = terms.add();
        Weigher<W>::weigh(row, bits);
        if constexpr (Times == 2) {
            copy(terms.add(), row);
        }
    }

    [[gnu::always_inline]] void measure_slowly(Term term, int times, Transition<W> transition) {
        measure_slowly(term, times, transition.before, *transition.after, transition.latch);
    }

    [[gnu::noinline]] void measure_slowly(Term term, int times, const V *before, const V &after,
                                          V *latch) {
        static constexpr V kZero{};
        const Between<W> bits{before != nullptr ? *before : kZero, after};
        for (int each = term; each < term + times && state_.mode != Mode::Silent; each++) {
            if (model == Model::Pairing) {
                if (each <= kMemoryOverwrite) {
                    pair(static_cast<Term>(kFirstPaired + each),
                         before != nullptr ? *before : after, after);
                }
            } else if (state_.mode == Mode::Standard) {
                add_rows<1>(bits);
            } else if (state_.mode == Mode::Power) {
                Weigher<W>::add(cycles.open(), sample_of(term, bits));
            } else if (state_.mode == Mode::Chip) {
                V flips;
                lane_weights(flips, bits);
                cycles.add_for_chip(each, flips);
            } else if (is_new_step()) {
                layout_.add_sample(static_cast<Term>(each));
            }
        }
        if (latch != nullptr) {
            lanes_.write(*latch, after);
        }
    }

    [[gnu::noinline]] void constant_slowly(Term term, u32 flips) {
        measure_slowly(term, 1, nullptr, V::all(flips), nullptr);
    }

    [[gnu::always_inline]] bool search(u32 site, u32 cost) {
        const bool onward = cursor_.search(site);
        if (const u64 lost = lanes_.bits() ^ cursor_.placed()) {
            collector_.unaligned += i64{cost} * count_lanes(lost);
        }
        return onward;
    }

    [[gnu::noinline]] void scout(u32 site) { strays_ |= cursor_.probe(site); }

    bool is_new_step() const { return W == 1 && state_.mode == Mode::Survey && new_step_; }

    [[gnu::noinline]] void survey(u32 site, u32 cost) {
        if constexpr (W == 1) {
            if (surveyed_ != kNoStep && layout_.successor[surveyed_] == kNoStep) {
                layout_.successor[surveyed_] = site & ~kSiteSplit;
            }
            Segment &segment = *cursor_.segment;
            surveyed_ = first_here_ ? kNoStep : cursor_.survey(site);
            new_step_ = surveyed_ == kNoStep;
            if (new_step_) {
                surveyed_ = layout_.add_step(segment, first_here_, site, state_.cycle, cost);
            }
            segment.cycles = std::max(segment.cycles, state_.cycle + cost);
        }
    }

    [[gnu::always_inline]] void close_cycles(u32 until) {
        while (state_.open_cycle < until) {
            state_.open_cycle++;
            if (cycles.close()) {
                cycles.drain(cursor_.segment, state_.open_cycle, ahead_);
            }
        }
    }

    void drain() {
        if (state_.mode == Mode::Standard) {
            terms.drain();
        } else if (state_.mode >= Mode::Power) {
            cycles.drain(cursor_.segment, state_.open_cycle, ahead_);
        }
    }

    void leave_segment() {
        if (state_.mode >= Mode::Power) {
            close_cycles(state_.cycle);
        }
        drain();
        V spent;
        apply(
            spent, [cycle = state_.cycle](u32 x, u32 runs) { return (cycle + x) & runs; }, ahead_,
            lanes_.words());
        if (state_.mode == Mode::Scout && cursor_.segment != nullptr) {
            strays_ |=
                lanes_.where([most = cursor_.segment->cycles](u32 x) { return x > most; }, spent);
        }
        apply(
            lengths_, [](u32 x, u32 y) { return x + y; }, lengths_, spent);
        lanes_.write(ahead_, V{});
        state_.cycle = state_.open_cycle = 0;
    }

    const LaneSet<W> &lanes_;
    Layout &layout_;
    Collector &collector_;
    RecorderState state_;
    Route route_ = Route::Other;
    u32 row_ = 0;
    u64 strays_ = 0;
    Cursor<W> cursor_;
    V ahead_{};   // by how much each lane's cycle in the segment exceeds the party's, modulo 2^32
    V lengths_{}; // of the segments before

    // Of a pilot.
    u32 surveyed_ = kNoStep;
    bool first_here_ = false; // no pilot was in this segment before
    bool new_step_ = false;   // nor at this step
};

} // namespace pqlab
