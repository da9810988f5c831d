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
    StrictProbe<W> strict;
    // Inside an IT block: all ones in the lanes that execute. The others drive nothing.
    const V *predicate = nullptr;

    Probe(const LaneSet<W> &lanes, Model model, Layout &layout, Collector &collector)
        : recorder(lanes, model, layout, collector), strict(lanes, recorder), lanes_(lanes) {}

    void reset() {
        latches_.fill(V{});
        strict.reset();
        forget_weights();
        write_back_bus_ = kOtherWrite;
        buses_.fill({});
        predicate = nullptr;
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
    void operand(Path path, u8 number, const V &value) {
        const int index = static_cast<int>(path);
        const auto weight = static_cast<Term>(kWeightA + index);
        const auto latch = static_cast<Term>(kLatchA + index);
        if (predicate != nullptr) {
            weigh_predicated(weight, value);
            drive_predicated(latch, index, value);
        } else if (recorder.makes_rows() && (weighed_ >> number & 1) != 0) {
            copy(recorder.terms.add(), weights_[number]);
            recorder.measure(drive(latch, latches_[index], value));
        } else {
            recorder.measure(weigh(weight, value), drive(latch, latches_[index], value));
        }
    }

    // A result of the ALU or the multiplier, which replaces `old` in register `number`.
    void result(u8 number, const V &old, const V &value) {
        const auto weight = weigh(kWeightResult, value);
        const auto overwrite = compare(kRegisterOverwrite, old, value);
        if (predicate != nullptr || lanes_.shared()) {
            comparison(value);
            drive_predicated(kWriteBackBus, kOtherWrite, value);
            return overwrite_only(number, old, value);
        }
        if (write_back_bus_ == kResult) {
            recorder.measure(weight, drive<2>(kResultBus, latches_[kResult], value), overwrite);
        } else {
            recorder.measure(weight, drive(kResultBus, latches_[kResult], value),
                             compare(kWriteBackBus, latches_[kOtherWrite], value), overwrite);
        }
        remember(number, 4);
        write_back_bus_ = kResult;
    }

    // A result that only sets the flags.
    void comparison(const V &value) {
        separate_write_back_bus();
        weigh_predicated(kWeightResult, value);
        drive_predicated(kResultBus, kResult, value);
    }

    // A value that reaches a register past the ALU, as a loaded one does.
    void write_back(u8 number, const V &old, const V &value) {
        if (lanes_.shared()) {
            separate_write_back_bus();
        }
        const Driving<W> bus{latches_[write_back_bus_], latches_[kOtherWrite], value};
        recorder.measure(weigh(kWeightResult, value), sample_of(kWriteBackBus, bus),
                         compare(kRegisterOverwrite, old, value));
        remember(number, 3);
        write_back_bus_ = kOtherWrite;
    }

    // A change of a register that crosses no data bus: a base's write-back, or a return address.
    void overwrite_only(u8 number, const V &old, const V &value) {
        recorder.measure(compare(kRegisterOverwrite, old, value));
        weighed_ &= ~(u64{1} << number);
    }

    void flags(const V &old, const V &value) { recorder.measure(compare(kFlags, old, value)); }

    // Begins an access. All lanes use one bus, as Core::resolve_memory sees to.
    void address(const Address<W> &next, Bus bus) {
        bus_ = bus;
        Address<W> &held = buses_[bus_].address;
        if (next.uniform && held.uniform && !lanes_.shared()) {
            recorder.constant(kAddressBus, held.common ^ next.common);
            held.common = next.common;
        } else {
            address_by_lane(held, next);
        }
    }

    // These end it. They take the whole aligned word, whatever the width of the access.
    void load(const V &word) {
        BusLatches<W> &bus = buses_[bus_];
        if (lanes_.shared()) {
            bus.mix();
            recorder.measure(drive(kLoadBus, bus.loaded, word), drive(kDataBus, bus.mixed, word));
        } else if (bus.last == Last::Loaded) {
            recorder.measure(drive<2>(kLoadBus, bus.loaded, word));
        } else {
            recorder.measure(drive(kLoadBus, bus.loaded, word),
                             compare(kDataBus, bus.data(), word));
            bus.last = Last::Loaded;
        }
        square_bus(word);
    }

    void store(const V &old, const V &word) {
        BusLatches<W> &bus = buses_[bus_];
        const auto overwrite = compare(kMemoryOverwrite, old, word);
        if (lanes_.shared()) {
            bus.mix();
            recorder.measure(drive(kDataBus, bus.mixed, word), drive(kStoreBus, bus.stored, word),
                             overwrite);
        } else if (bus.last == Last::Stored) {
            recorder.measure(drive<2>(kDataBus, bus.stored, word), overwrite);
        } else {
            recorder.measure(compare(kDataBus, bus.data(), word),
                             drive(kStoreBus, bus.stored, word), overwrite);
            bus.last = Last::Stored;
        }
        square_bus(word);
    }

private:
    template <int>
    friend class Probe;

    using Last = typename BusLatches<W>::Last;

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
        return sample_of<Times>(term, Driving<W>{latch, latch, value});
    }

    void separate_write_back_bus() {
        if (write_back_bus_ == kResult) {
            copy(latches_[kOtherWrite], latches_[kResult]);
            write_back_bus_ = kOtherWrite;
        }
    }

    [[gnu::noinline]] void address_by_lane(Address<W> &held, const Address<W> &next) {
        if (held.uniform) {
            apply(held.lanes, [common = held.common] { return common; });
        }
        if (next.uniform) {
            apply(scratch_, [common = next.common] { return common; });
        }
        recorder.measure(drive(kAddressBus, held.lanes, next.uniform ? scratch_ : next.lanes));
        held.common = next.common;
        held.uniform = next.uniform && !lanes_.shared();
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

    // Keeps the weights of a register's new value, which were measured so many samples ago. SP is
    // left out, as exceptions change it too.
    [[gnu::always_inline]] void remember(u8 number, int samples) {
        weighed_ &= ~(u64{1} << number);
        if (recorder.makes_rows() && number != kSp) {
            copy(weights_[number], recorder.terms.back(samples));
            weighed_ |= u64{1} << number;
        }
    }

    const LaneSet<W> &lanes_;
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
