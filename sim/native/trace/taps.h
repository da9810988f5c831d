// A tap takes the samples of one instruction from the probe to the recorder.
//
// SlowTap serves every case. Each quick one serves a common case, outside IT blocks and while no
// lanes wait. The core is compiled for each, so that a tap's state stays in the host's registers.
#pragma once

#include "trace/recorder.h"

namespace pqlab {

template <int W>
class SlowTap {
public:
    static constexpr bool kQuick = false;
    static constexpr bool kMakesRows = false;

    // Inside an IT block: all ones in the lanes that execute. The others drive nothing.
    const Vec<W> *predicate = nullptr;

    explicit SlowTap(Recorder<W> *recorder)
        : recorder_(recorder != nullptr && recorder->wants_data() ? recorder : nullptr) {}

    // What is known of the recorder, perhaps at compile time.
    static bool exists(const Recorder<W> *recorder) { return recorder != nullptr; }
    static Mode mode(const Recorder<W> &recorder) { return recorder.mode(); }
    bool is_strict() const { return listens() && recorder_->model == Model::Strict; }

    // If not, nothing else may be called, but for `next_cycle`, `aside` and `close`.
    bool listens() const { return recorder_ != nullptr; }
    // Whether other lanes wait, whose latches must be left as they are.
    bool spares_lanes() const { return recorder_->lanes().shared(); }

    // Takes the samples in order.
    template <class... Samples>
    void measure(Samples... samples) {
        (take(samples.term, Samples::kTimes, samples.bits.transition()), ...);
    }

    // Bits that flip in every lane.
    [[gnu::noinline]] void constant(Term term, u32 flips) {
        recorder_->measure(term, 1, nullptr, Vec<W>::all(flips), nullptr);
    }

    // A sample that only the pairing model has.
    void square(Term term, const Vec<W> &value) {
        if (recorder_->model == Model::Pairing) {
            recorder_->pair(term, value, value);
        }
    }

    // The next word of a multiple transfer moves in the next cycle.
    void next_cycle() {
        if (listens()) {
            recorder_->next_cycle();
        }
    }

    // Calls `rare_case` with a slow tap, which keeps its code out of the quick ones.
    template <class F>
    void aside(F rare_case) {
        rare_case(*this);
    }

    // After the last sample.
    void close() {}

private:
    void take(Term term, int times, Transition<W> transition) {
        recorder_->measure(term, times, transition.before, *transition.after, transition.latch);
    }

    Recorder<W> *recorder_;
};

template <int W, class Tap, Mode kMode>
class QuickTap {
public:
    static constexpr bool kQuick = true;
    static constexpr bool kMakesRows = false;
    static constexpr const Vec<W> *predicate = nullptr;

    explicit QuickTap(Recorder<W> *its_recorder) : recorder(*its_recorder) {}

    static constexpr bool exists(const Recorder<W> * /*recorder*/) { return true; }
    bool is_strict() const { return kMode != Mode::Power && recorder.model == Model::Strict; }
    static constexpr Mode mode(const Recorder<W> & /*recorder*/) { return kMode; }
    static constexpr bool listens() { return true; }
    static constexpr bool spares_lanes() { return false; }
    static void square(Term /*term*/, const Vec<W> & /*value*/) {}

    template <class F>
    void aside(F rare_case) {
        static_cast<Tap *>(this)->close();
        call_slowly(recorder, rare_case);
        static_cast<Tap *>(this)->open();
    }

protected:
    Recorder<W> &recorder;

private:
    template <class F>
    [[gnu::noinline]] static void call_slowly(Recorder<W> &recorder, F rare_case) {
        SlowTap<W> slow(&recorder);
        rare_case(slow);
    }
};

// For the standard and the strict model.
template <int W>
class RowTap : public QuickTap<W, RowTap<W>, Mode::Standard> {
public:
    static constexpr bool kMakesRows = true;

    explicit RowTap(Recorder<W> *recorder) : RowTap::QuickTap(recorder) { open(); }

    template <class... Samples>
    void measure(Samples... samples) {
        (take<Samples::kTimes>(samples.bits), ...);
    }

    void constant(Term /*term*/, u32 flips) {
        apply(*next_++, [bytes = weight(flips) * 0x01010101] { return bytes; });
    }

    // A sample that was taken before.
    void repeat(const Row<W> &row) { copy(*next_++, row); }
    const Row<W> &back(int samples) const { return next_[-samples]; }

    static void next_cycle() {}
    void open() { next_ = this->recorder.terms.next; }
    void close() { this->recorder.terms.next = next_; }

private:
    template <int Times, class Bits>
    void take(Bits bits) {
        Weigher<W>::weigh(*next_++, bits);
        if constexpr (Times == 2) {
            repeat(back(1));
        }
    }

    Row<W> *next_ = nullptr;
};

// For the power model, without a chip's weights.
template <int W>
class CycleTap : public QuickTap<W, CycleTap<W>, Mode::Power> {
public:
    explicit CycleTap(Recorder<W> *recorder) : CycleTap::QuickTap(recorder) { open(); }

    template <class... Samples>
    void measure(Samples... samples) {
        Weigher<W>::add(sum_, samples...);
    }

    void constant(Term /*term*/, u32 flips) { Weigher<W>::add_bits(sum_, flips); }

    void next_cycle() {
        close();
        this->recorder.next_cycle();
        open();
    }

    void open() { Weigher<W>::load(sum_, this->recorder.cycles.open()); }
    void close() { Weigher<W>::store(this->recorder.cycles.open(), sum_); }

private:
    typename Weigher<W>::Sum sum_;
};

// Before the window, where only the latches matter.
template <int W>
class SilentTap : public QuickTap<W, SilentTap<W>, Mode::Silent> {
public:
    using SilentTap::QuickTap::QuickTap;

    template <class... Samples>
    static void measure(Samples... samples) {
        (settle(samples.bits.transition()), ...);
    }

    static void constant(Term /*term*/, u32 /*flips*/) {}
    static void next_cycle() {}
    static void open() {}
    static void close() {}

private:
    static void settle(Transition<W> transition) {
        if (transition.latch != nullptr) {
            copy(*transition.latch, *transition.after);
        }
    }
};

// For a core without a probe. It may have a recorder, as a scout does.
template <int W>
class DeafTap : public SlowTap<W> {
public:
    static constexpr bool kQuick = true;

    explicit DeafTap(Recorder<W> * /*recorder*/) : SlowTap<W>(nullptr) {}

    static constexpr bool listens() { return false; }
    static constexpr bool is_strict() { return false; }
    static void next_cycle() {}

    template <class F>
    [[gnu::noinline]] static void aside(F rare_case) {
        SlowTap<W> slow(nullptr);
        rare_case(slow);
    }
};

// `value` in the lanes that execute, and `old` in the others.
template <class Tap, int W>
const Vec<W> &where_executed(const Tap &tap, Vec<W> &scratch, const Vec<W> &value,
                             const Vec<W> &old) {
    if constexpr (!Tap::kQuick) {
        if (tap.predicate != nullptr) {
            apply(scratch, blend, *tap.predicate, value, old);
            return scratch;
        }
    }
    return value;
}

} // namespace pqlab
