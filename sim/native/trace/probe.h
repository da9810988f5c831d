// The leakage model: the latches and buses of the core, and what each kind of activity shows.
#pragma once

#include "trace/recorder.h"

namespace pqlab {

enum class Path : u8 { A, B, C };

template <int W>
class Probe {
public:
    using V = Vec<W>;

    Recorder<W> recorder;
    // Inside an IT block: all ones in the lanes that execute. The others drive nothing.
    const V *predicate = nullptr;

    explicit Probe(const LaneSet<W> &lanes) : recorder(lanes) {}

    void reset() {
        std::fill(std::begin(latches_), std::end(latches_), V{});
        address_.uniform = true;
        address_.common = 0;
        predicate = nullptr;
    }

    void take_lane(const Probe<kLanes> &batch, int lane) {
        reset();
        recorder.take_lane(batch.recorder, lane);
        for (int i = 0; i < kLatches; i++) {
            latches_[i][0] = batch.latches_[i][lane];
        }
        address_.common = batch.address_.at(lane);
    }

    void operand(Path path, const V &value) {
        show_weight(static_cast<Term>(kWeightA + static_cast<int>(path)), value);
        drive(static_cast<Term>(kLatchA + static_cast<int>(path)), value);
    }

    void result(const V &value) {
        show_weight(kWeightResult, value);
        drive(kResultBus, value);
    }

    void loaded_result(const V &value) { show_weight(kWeightResult, value); }

    void write_back(const V &old, const V &value) {
        drive(kWriteBackBus, value);
        overwrite(old, value);
    }

    void overwrite(const V &old, const V &value) {
        recorder.distance(kRegisterOverwrite, old, value);
    }
    void flags(const V &old, const V &value) { recorder.distance(kFlags, old, value); }

    void address(const Address<W> &next) {
        if (next.uniform && address_.uniform) {
            recorder.constant(kAddressBus, weight(address_.common ^ next.common));
        } else {
            const V before = address_.uniform ? V::all(address_.common) : address_.lanes;
            address_.lanes = next.uniform ? V::all(next.common) : next.lanes;
            recorder.distance(kAddressBus, before, address_.lanes);
        }
        address_.common = next.common;
        address_.uniform = next.uniform;
    }

    // These take the whole aligned word, whatever the width of the access.
    void load(const V &word) {
        drive(kLoadBus, word);
        drive(kDataBus, word);
    }

    void store(const V &old, const V &word) {
        drive(kStoreBus, word);
        drive(kDataBus, word);
        recorder.distance(kMemoryOverwrite, old, word);
    }

private:
    template <int>
    friend class Probe;

    // The terms from kLatchA to kDataBus each have a latch.
    static constexpr int kLatches = kDataBus - kLatchA + 1;
    static constexpr V kZero{};

    void show_weight(Term term, const V &value) {
        if (predicate == nullptr) {
            return recorder.distance(term, value, kZero);
        }
        apply(
            scratch_, [](u32 x, u32 executes) { return x & executes; }, value, *predicate);
        recorder.distance(term, scratch_, kZero);
    }

    void drive(Term term, const V &value) {
        V &latch = latches_[term - kLatchA];
        if (predicate != nullptr) {
            apply(scratch_, blend, *predicate, value, latch);
        }
        const V &next = predicate != nullptr ? scratch_ : value;
        recorder.distance(term, latch, next);
        copy(latch, next);
    }

    V latches_[kLatches]{};
    V scratch_{};
    Address<W> address_{};
};

} // namespace pqlab
