// The leakage model: the latches and buses of the core, and what each kind of activity shows.
#pragma once

#include "instruction.h"
#include "trace/buses.h"
#include "trace/recorder.h"
#include "trace/strict_probe.h"

namespace pqlab {

enum class Path : u8 { A, B, C };

template <int W>
class Probe {
public:
    using V = Vec<W>;

    Recorder<W> recorder;
    StrictProbe<W> strict{recorder};
    // Inside an IT block: all ones in the lanes that execute. The others drive nothing.
    const V *predicate = nullptr;

    explicit Probe(const LaneSet<W> &lanes) : recorder(lanes) {}

    void reset() {
        latches_.fill(V{});
        strict.reset();
        forget_weights();
        write_back_bus_ = kOtherWrite;
        buses_.fill({});
        predicate = nullptr;
    }

    // For when registers change behind the probe's back.
    void forget_weights() { weights_.fill(kUnknownSums); }

    void take_lane(const Probe<kLanes> &batch, int lane) {
        reset();
        recorder.take_lane(batch.recorder, lane);
        strict.take_lane(batch.strict, lane);
        for (int i = 0; i < kLatches; i++) {
            latches_[i][0] = batch.latches_[i][lane];
        }
        write_back_bus_ = batch.write_back_bus_;
        for (int i = 0; i < kBuses; i++) {
            buses_[i].take_lane(batch.buses_[i], lane);
        }
    }

    const V &last_written() const { return latches_[write_back_bus_]; }

    // Register `number` is read onto a path.
    void operand(Path path, u8 number, const V &value) {
        const int index = static_cast<int>(path);
        const auto weight = static_cast<Term>(kWeightA + index);
        const auto latch = static_cast<Term>(kLatchA + index);
        if (predicate != nullptr) {
            weigh_predicated(weight, value);
            drive_predicated(latch, index, value);
        } else if (recorder.repeat(weights_[number])) {
            recorder.measure(drive(latch, latches_[index], value));
        } else {
            recorder.measure(weigh(weight, value), drive(latch, latches_[index], value));
        }
    }

    // A result of the ALU or the multiplier, which replaces `old` in register `number`.
    void result(u8 number, const V &old, const V &value) {
        const auto weight = weigh(kWeightResult, value);
        const auto overwrite = compare(kRegisterOverwrite, old, value);
        if (predicate != nullptr) {
            comparison(value);
            drive_predicated(kWriteBackBus, kOtherWrite, value);
            return overwrite_only(number, old, value);
        }
        if (write_back_bus_ == kResult) {
            remember(number,
                     recorder.measure(weight, drive<2>(kResultBus, latches_[kResult], value),
                                      overwrite));
        } else {
            remember(number, recorder.measure(weight, drive(kResultBus, latches_[kResult], value),
                                              compare(kWriteBackBus, latches_[kOtherWrite], value),
                                              overwrite));
        }
        write_back_bus_ = kResult;
    }

    // A result that only sets the flags.
    void comparison(const V &value) {
        if (write_back_bus_ == kResult) {
            copy(latches_[kOtherWrite], latches_[kResult]);
            write_back_bus_ = kOtherWrite;
        }
        weigh_predicated(kWeightResult, value);
        drive_predicated(kResultBus, kResult, value);
    }

    // A value that reaches a register past the ALU, as a loaded one does.
    void write_back(u8 number, const V &old, const V &value) {
        const Relaying<W> bus{latches_[write_back_bus_], latches_[kOtherWrite], value};
        remember(number,
                 recorder.measure(weigh(kWeightResult, value), sample_of(kWriteBackBus, bus),
                                  compare(kRegisterOverwrite, old, value)));
        write_back_bus_ = kOtherWrite;
    }

    // A change of a register that crosses no data bus: a base's write-back, or a return address.
    void overwrite_only(u8 number, const V &old, const V &value) {
        recorder.measure(compare(kRegisterOverwrite, old, value));
        remember(number, kUnknownSums);
    }

    void flags(const V &old, const V &value) { recorder.measure(compare(kFlags, old, value)); }

    // Begins an access. All lanes use one bus, as Core::resolve_memory sees to.
    void address(const Address<W> &next, Bus bus) {
        bus_ = bus;
        Address<W> &held = buses_[bus_].address;
        if (next.uniform && held.uniform) {
            recorder.constant(kAddressBus, weight(held.common ^ next.common));
        } else {
            const V before = held.uniform ? V::all(held.common) : held.lanes;
            held.lanes = next.uniform ? V::all(next.common) : next.lanes;
            recorder.measure(compare(kAddressBus, before, held.lanes));
        }
        held.common = next.common;
        held.uniform = next.uniform;
    }

    // These end it. They take the whole aligned word, whatever the width of the access.
    void load(const V &word) {
        BusLatches<W> &bus = buses_[bus_];
        if (bus.stored_last) {
            recorder.measure(drive(kLoadBus, bus.loaded, word),
                             compare(kDataBus, bus.stored, word));
        } else {
            recorder.measure(drive<2>(kLoadBus, bus.loaded, word));
        }
        bus.stored_last = false;
        square_bus(word);
    }

    void store(const V &old, const V &word) {
        BusLatches<W> &bus = buses_[bus_];
        const auto overwrite = compare(kMemoryOverwrite, old, word);
        if (bus.stored_last) {
            recorder.measure(drive<2>(kDataBus, bus.stored, word), overwrite);
        } else {
            recorder.measure(compare(kDataBus, bus.loaded, word),
                             drive(kStoreBus, bus.stored, word), overwrite);
        }
        bus.stored_last = true;
        square_bus(word);
    }

private:
    template <int>
    friend class Probe;

    // After the three operand paths.
    static constexpr int kResult = 3;
    static constexpr int kOtherWrite = 4;
    static constexpr int kLatches = 5;

    // These three describe a sample. Nothing happens until the recorder takes it.
    static auto weigh(Term term, const V &value) { return sample_of(term, WeightOf<W>{value}); }
    static auto compare(Term term, const V &a, const V &b) {
        return sample_of(term, Between<W>{a, b});
    }
    template <int Times = 1>
    static auto drive(Term term, V &latch, const V &value) {
        return sample_of<Times>(term, Driving<W>{latch, value});
    }

    void square_bus(const V &word) {
        if (recorder.model == Model::Pairing) {
            recorder.pair(kSquareBus, word, word);
        }
    }

    void weigh_predicated(Term term, const V &value) {
        if (predicate != nullptr) {
            apply(
                scratch_, [](u32 x, u32 executes) { return x & executes; }, value, *predicate);
        }
        recorder.measure(weigh(term, predicate != nullptr ? scratch_ : value));
    }

    void drive_predicated(Term term, int latch, const V &value) {
        if (predicate != nullptr) {
            apply(scratch_, blend, *predicate, value, latches_[latch]);
        }
        recorder.measure(drive(term, latches_[latch], predicate != nullptr ? scratch_ : value));
    }

    // Every change of a register comes here. SP is left out, as exceptions change it too.
    void remember(u8 number, Sums weight) {
        weights_[number] = number == kSp ? kUnknownSums : weight;
    }

    // This bus carries what one of two latches took last, so it needs none of its own.
    int write_back_bus_ = kOtherWrite;
    Bus bus_ = kDBus;                        // of the access under way
    std::array<Sums, kRegisters> weights_{}; // of each register's value, where known
    std::array<V, kLatches> latches_{};
    V scratch_{};
    std::array<BusLatches<W>, kBuses> buses_{};
};

} // namespace pqlab
