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
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a thread has only a few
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
    const LaneSet<W> &lanes() const { return lanes_; }

    // Whether the probe must follow the current step. A pilot needs only the terms of new ones.
    bool wants_data() const { return W > 1 || !is_pilot_ || is_new_step(); }

    // Begins a batch, whose lane 0 is `row` of its task. It is silent until `start`.
    void reset(Mode wanted, const ChipWeights &chip, u32 row) {
        terms.reset(model == Model::Pairing);
        cycles.reset(wanted == Mode::Chip ? &chip : nullptr);
        cursor_.reset(wanted >= Mode::Standard);
        state_ = {};
        row_ = row;
        is_pilot_ = wanted == Mode::Survey;
        surveyed_ = kNoStep;
        strays_ = 0;
        ahead_ = lengths_ = V{};
        outlet.reset();
        outlet.resume();
    }

    // Ends it.
    void finish() {
        cycles.finish();
        outlet.finish();
    }

    // `batch` must be suspended, in `state`.
    void take_lane(const Recorder<kLanes> &batch, RecorderState state, int lane) {
        terms.reset(model == Model::Pairing);
        terms.centres = batch.terms.centres;
        cycles.take_lane(batch.cycles, lane);
        cursor_.take_lane(batch.cursor_, state.position, lane);
        outlet.traces[0] = batch.outlet.traces[lane];
        row_ = batch.row_ + lane;
        is_pilot_ = false;
        strays_ = batch.strays_ >> lane & 1;
        ahead_[0] = batch.ahead_[lane];
        lengths_[0] = batch.lengths_[lane];
        state.position = cursor_;
        resume(state);
    }

    // Before the lanes that run are changed. The next step may share the open cycle, or not.
    void suspend(RecorderState &into, bool may_share_cycle) {
        if (state_.mode >= Mode::Power && !may_share_cycle) {
            close_cycles(state_.cycle);
        }
        drain();
        if (state_.mode >= Mode::Power) {
            cycles.suspend();
        }
        cursor_.suspend();
        into = {state_.mode, state_.cycle, state_.open_cycle, cursor_};
    }

    // After that change.
    void resume(const RecorderState &state) {
        state_ = state;
        static_cast<Position &>(cursor_) = state.position;
        outlet.resume();
        if (state_.mode >= Mode::Power) {
            cycles.resume();
        }
    }

    // These lanes, which wait in the state `theirs`, are to go on in `ours`.
    void join(const RecorderState &ours, const RecorderState &theirs, u64 lanes) {
        add_in_lanes(ahead_, lanes, theirs.cycle - ours.cycle);
    }

    // The last step took longer in these lanes. Returns what to add to their state's `cycle`.
    u32 prolong(u64 lanes, u32 more) {
        if (state_.mode == Mode::Standard) {
            collector_.unaligned += i64{more} * count_lanes(lanes & ~cursor_.placed());
        }
        return state_.mode != Mode::Silent ? more : 0;
    }

    void start(Mode mode) {
        state_.mode = mode;
        cycles.clear();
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
    }

    // The caller passes `mode()`, which a quick tap knows at compile time.
    [[gnu::always_inline]] void begin_step(Mode mode, u32 site, u32 cost) {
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

    [[gnu::always_inline]] void next_cycle() {
        if (state_.mode >= Mode::Power) {
            close_cycles(std::min(state_.open_cycle + 1, state_.cycle - 1));
        }
    }

    [[gnu::always_inline]] void decide(Mode mode, const Address<W> &value) {
        if (mode >= Mode::Standard) {
            cursor_.decide(value);
        } else if (is_new_step()) {
            layout_.decision[surveyed_] = value.common;
        }
    }

    // A sample of `term`, and of the next term too if `times` is 2. The rest is as in Transition.
    [[gnu::noinline]] void measure(Term term, int times, const V *before, const V &after,
                                   V *latch) {
        if (state_.mode != Mode::Standard || model == Model::Pairing) {
            return measure_otherwise(term, times, before, after, latch);
        }
        add_row(Between<W>{before != nullptr ? *before : kZero, after});
        if (times == 2) {
            copy(terms.next[0], terms.next[-1]);
            terms.next++;
        }
        if (latch != nullptr) {
            lanes_.write(*latch, after);
        }
    }

    // A sample of the pairing model.
    [[gnu::noinline]] void pair(Term term, const V &before, const V &after) {
        if (state_.mode == Mode::Standard) {
            add_row(WeightOf<W>{before});
            add_row(WeightOf<W>{after});
        } else if (is_new_step()) {
            layout_.add_sample(term);
        }
    }

private:
    template <int>
    friend class Recorder;

    static constexpr V kZero{};

    template <class Bits>
    [[gnu::always_inline]] void add_row(Bits bits) {
        Weigher<W>::weigh(*terms.next++, bits);
    }

    [[gnu::noinline]] void measure_otherwise(Term term, int times, const V *before, const V &after,
                                             V *latch) {
        const Between<W> bits{before != nullptr ? *before : kZero, after};
        for (int each = term; each < term + times && state_.mode != Mode::Silent; each++) {
            measure_once(static_cast<Term>(each), bits, before != nullptr);
        }
        if (latch != nullptr) {
            lanes_.write(*latch, after);
        }
    }

    [[gnu::always_inline]] void measure_once(Term term, Between<W> bits, bool is_distance) {
        if (model == Model::Pairing) {
            if (term <= kMemoryOverwrite) {
                pair(static_cast<Term>(kFirstPaired + term), is_distance ? bits.a : bits.b, bits.b);
            }
        } else if (state_.mode == Mode::Power) {
            typename Weigher<W>::Sum sum;
            Weigher<W>::load(sum, cycles.open());
            Weigher<W>::add(sum, sample_of(term, bits));
            Weigher<W>::store(cycles.open(), sum);
        } else if (state_.mode == Mode::Chip) {
            V flips;
            lane_weights(flips, bits);
            cycles.add_for_chip(term, flips);
        } else if (is_new_step()) {
            layout_.add_sample(term);
        }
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
    u32 row_ = 0;
    u64 strays_ = 0;
    Cursor<W> cursor_;
    V ahead_{};   // by how much each lane's cycle in the segment exceeds the party's, modulo 2^32
    V lengths_{}; // of the segments before

    // Of a pilot.
    bool is_pilot_ = false;
    u32 surveyed_ = kNoStep;
    bool first_here_ = false; // no pilot was in this segment before
    bool new_step_ = false;   // nor at this step
};

} // namespace pqlab
