// The leakage model: the latches and buses of the core, and what each kind of activity shows.
#pragma once

#include "instruction.h"
#include "trace/buses.h"
#include "trace/strict_probe.h"
#include "trace/taps.h"

namespace pqlab {

enum class Path : u8 { A, B, C };

template <int W>
class Probe {
public:
    using V = Vec<W>;

    Recorder<W> recorder;
    StrictProbe<W> strict;

    Probe(const LaneSet<W> &lanes, Model model, Layout &layout, Collector &collector)
        : recorder(lanes, model, layout, collector), strict(lanes) {}

    void reset() {
        latches_.fill(V{});
        strict.reset();
        forget_weights();
        write_back_bus_ = kOtherWrite;
        buses_.fill({});
    }

    // For when registers change behind the probe's back.
    void forget_weights() { weighed_ = 0; }

    // All but the recorder.
    void take_lane(const Probe<kLanes> &batch, int lane) {
        reset();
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
    template <class Tap>
    void operand(Tap &tap, Path path, u8 number, const V &value) {
        const int index = static_cast<int>(path);
        const auto weight = static_cast<Term>(kWeightA + index);
        const auto latch = static_cast<Term>(kLatchA + index);
        if constexpr (Tap::kMakesRows) {
            if ((weighed_ >> number & 1) != 0) {
                tap.repeat(weights_[number]);
                return tap.measure(drive(latch, latches_[index], value));
            }
        }
        if (tap.predicate != nullptr) {
            weigh_predicated(tap, weight, value);
            drive_predicated(tap, latch, index, value);
        } else {
            tap.measure(weigh(weight, value), drive(latch, latches_[index], value));
        }
    }

    // A result of the ALU or the multiplier, which replaces `old` in register `number`.
    template <class Tap>
    void result(Tap &tap, u8 number, const V &old, const V &value) {
        const auto weight = weigh(kWeightResult, value);
        const auto overwrite = compare(kRegisterOverwrite, old, value);
        if (tap.predicate != nullptr || tap.spares_lanes()) {
            comparison(tap, value);
            drive_predicated(tap, kWriteBackBus, kOtherWrite, value);
            return overwrite_only(tap, number, old, value);
        }
        if (write_back_bus_ == kResult) {
            tap.measure(weight, drive<2>(kResultBus, latches_[kResult], value), overwrite);
        } else {
            tap.measure(weight, drive(kResultBus, latches_[kResult], value),
                        compare(kWriteBackBus, latches_[kOtherWrite], value), overwrite);
        }
        remember(tap, number, 4);
        write_back_bus_ = kResult;
    }

    // A result that only sets the flags.
    template <class Tap>
    void comparison(Tap &tap, const V &value) {
        separate_write_back_bus();
        weigh_predicated(tap, kWeightResult, value);
        drive_predicated(tap, kResultBus, kResult, value);
    }

    // A value that reaches a register past the ALU, as a loaded one does.
    template <class Tap>
    void write_back(Tap &tap, u8 number, const V &old, const V &value) {
        if (tap.spares_lanes()) {
            separate_write_back_bus();
        }
        const Driving<W> bus{latches_[write_back_bus_], latches_[kOtherWrite], value};
        tap.measure(weigh(kWeightResult, value), sample_of(kWriteBackBus, bus),
                    compare(kRegisterOverwrite, old, value));
        remember(tap, number, 3);
        write_back_bus_ = kOtherWrite;
    }

    // A change of a register that crosses no data bus: a base's write-back, or a return address.
    template <class Tap>
    void overwrite_only(Tap &tap, u8 number, const V &old, const V &value) {
        tap.measure(compare(kRegisterOverwrite, old, value));
        weighed_ &= ~(u64{1} << number);
    }

    template <class Tap>
    void flags(Tap &tap, const V &old, const V &value) {
        tap.measure(compare(kFlags, old, value));
    }

    // Begins an access. All lanes use one bus, as Core::resolve_memory sees to.
    template <class Tap>
    void address(Tap &tap, const Address<W> &next, Bus bus) {
        bus_ = bus;
        Address<W> &held = buses_[bus_].address;
        if (next.uniform && held.uniform && !tap.spares_lanes()) {
            tap.constant(kAddressBus, held.common ^ next.common);
            held.common = next.common;
        } else {
            address_by_lane(tap, held, next);
        }
    }

    // These end it. They take the whole aligned word, whatever the width of the access.
    template <class Tap>
    void load(Tap &tap, const V &word) {
        BusLatches<W> &bus = buses_[bus_];
        if (tap.spares_lanes()) {
            bus.mix();
            tap.measure(drive(kLoadBus, bus.loaded, word), drive(kDataBus, bus.mixed, word));
        } else if (bus.last == Last::Loaded) {
            tap.measure(drive<2>(kLoadBus, bus.loaded, word));
        } else {
            tap.measure(drive(kLoadBus, bus.loaded, word), compare(kDataBus, bus.data(), word));
            bus.last = Last::Loaded;
        }
        tap.square(kSquareBus, word);
    }

    template <class Tap>
    void store(Tap &tap, const V &old, const V &word) {
        BusLatches<W> &bus = buses_[bus_];
        const auto overwrite = compare(kMemoryOverwrite, old, word);
        if (tap.spares_lanes()) {
            bus.mix();
            tap.measure(drive(kDataBus, bus.mixed, word), drive(kStoreBus, bus.stored, word),
                        overwrite);
        } else if (bus.last == Last::Stored) {
            tap.measure(drive<2>(kDataBus, bus.stored, word), overwrite);
        } else {
            tap.measure(compare(kDataBus, bus.data(), word), drive(kStoreBus, bus.stored, word),
                        overwrite);
            bus.last = Last::Stored;
        }
        tap.square(kSquareBus, word);
    }

private:
    template <int>
    friend class Probe;

    using Last = typename BusLatches<W>::Last;

    // After the three operand paths.
    static constexpr int kResult = 3;
    static constexpr int kOtherWrite = 4;
    static constexpr int kLatches = 5;

    // These three describe a sample. Nothing happens until a tap takes it.
    static auto weigh(Term term, const V &value) { return sample_of(term, WeightOf<W>{value}); }
    static auto compare(Term term, const V &a, const V &b) {
        return sample_of(term, Between<W>{a, b});
    }
    template <int Times = 1>
    static auto drive(Term term, V &latch, const V &value) {
        return sample_of<Times>(term, Driving<W>{latch, latch, value});
    }

    void separate_write_back_bus() {
        if (write_back_bus_ == kResult) {
            copy(latches_[kOtherWrite], latches_[kResult]);
            write_back_bus_ = kOtherWrite;
        }
    }

    template <class Tap>
    void address_by_lane(Tap &tap, Address<W> &held, const Address<W> &next) {
        if (held.uniform) {
            apply(held.lanes, [common = held.common] { return common; });
        }
        if (next.uniform) {
            apply(scratch_, [common = next.common] { return common; });
        }
        tap.measure(drive(kAddressBus, held.lanes, next.uniform ? scratch_ : next.lanes));
        held.common = next.common;
        held.uniform = next.uniform && !tap.spares_lanes();
    }

    template <class Tap>
    void weigh_predicated(Tap &tap, Term term, const V &value) {
        static constexpr V kZero{};
        tap.measure(weigh(term, where_executed(tap, scratch_, value, kZero)));
    }

    template <class Tap>
    void drive_predicated(Tap &tap, Term term, int latch, const V &value) {
        V &held = latches_[latch];
        tap.measure(drive(term, held, where_executed(tap, scratch_, value, held)));
    }

    // Keeps the weights of a register's new value, which were measured so many samples ago. SP is
    // left out, as exceptions change it too.
    template <class Tap>
    void remember(Tap &tap, u8 number, int samples) {
        weighed_ &= ~(u64{1} << number);
        if constexpr (Tap::kMakesRows) {
            copy(weights_[number], tap.back(samples));
            weighed_ |= u64{number != kSp} << number;
        }
    }

    // This bus carries what one of two latches took last, so it needs none of its own. Such short
    // cuts hold for all lanes or none, and so are not taken while some lanes wait.
    int write_back_bus_ = kOtherWrite;
    Bus bus_ = kDBus; // of the access under way
    u64 weighed_ = 0; // the registers whose weights are known
    std::array<Row<W>, kRegisters> weights_{};
    std::array<V, kLatches> latches_{};
    V scratch_{};
    std::array<BusLatches<W>, kBuses> buses_{};
};

} // namespace pqlab
