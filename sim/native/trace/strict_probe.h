// What the strict model adds: operand pairs, forwarding, the barrel shifter, the decoder's reads
// and the register file's read port.
#pragma once

#include <utility>

#include "instruction.h"
#include "trace/recorder.h"

namespace pqlab {

template <int W>
class StrictProbe {
public:
    using V = Vec<W>;

    u8 loading = kNone; // the destination of the last instruction, if it is a single load

    StrictProbe(const LaneSet<W> &lanes, Recorder<W> &recorder)
        : lanes_(lanes), recorder_(recorder) {}

    void reset() {
        latches_.fill(V{});
        loading = just_loaded_ = kNone;
    }

    void take_lane(const StrictProbe<kLanes> &batch, int lane) {
        for (int i = 0; i < kLatches; i++) {
            latches_[i][0] = batch.latches_[i][lane];
        }
    }

    // The register file's ports follow the fields of `in`. With none, they keep their values.
    void decode(const Instruction *in, const V *r) {
        predicate_ = nullptr;
        just_loaded_ = std::exchange(loading, kNone);
        for (int port = 0; port < kPorts; port++) {
            if (in == nullptr || in->fields[port] == kPc) {
                recorder_.constant(kDecodePort, 0);
            } else {
                drive(kDecodePort, port, r[in->fields[port]]);
            }
        }
    }

    // `shifted` is the shifter's output, if it has one. `predicate` is as in Probe.
    void operands(const Instruction &in, const V *r, const V *shifted, const V &last_written,
                  const V *predicate) {
        predicate_ = predicate;
        std::array<const V *, 4> read{};
        std::size_t count = 0;
        const auto take = [&](u8 number) {
            if (number != kNone) {
                compare(kForwarding, last_written, r[number]);
                for (std::size_t i = 0; i < count; i++) {
                    compare(kOperandPair, *read[i], r[number]);
                }
                read[count++] = &r[number];
            }
        };
        if (in.is_arithmetic()) {
            for (const u8 number : {in.rn, in.rm, in.ra, in.ra2}) {
                take(number);
            }
            shift(in, r, shifted);
        } else if (in.op == Op::StoreWords) {
            in.for_each_word([&](u8 number) { compare(kForwarding, last_written, r[number]); });
        } else if (in.is_memory()) {
            take(in.rm);
            take(in.stores() ? in.rd : kNone);
        } else if (in.op == Op::CompareBranch || in.op == Op::WriteSpecial ||
                   in.op == Op::WriteFpscr) {
            take(in.rn);
        }
        read_port(in, r);
    }

private:
    template <int>
    friend class StrictProbe;

    static constexpr int kPorts = 3;
    static constexpr int kShifter = kPorts;
    static constexpr int kAfterShifter = kPorts + 1;
    static constexpr int kRead = kPorts + 2;
    static constexpr int kBeforeLoad = kPorts + 3; // what register `loading` held
    static constexpr int kLatches = kPorts + 4;

    // One port reads Rm and a store's data, and keeps its value until its next read. Measured on a
    // SAM4S (docs/reference/leakage-models.md): a 32-bit load reads its destination there as a
    // store would, a 16-bit load does not, and a store in the data cycle of a load finds the
    // register still unwritten.
    void read_port(const Instruction &in, const V *r) {
        const auto read = [&](u8 number) {
            if (number < kS0) {
                drive(kReadPort, kRead, r[number]);
            }
        };
        const bool indexed = in.rm != kNone;
        read(in.rm);
        if (in.op == Op::StoreWords) {
            in.for_each_word(read);
        } else if (in.op == Op::Store && !indexed && in.rd == just_loaded_) {
            drive(kReadPort, kRead, latches_[kBeforeLoad]);
        } else if (in.stores()) {
            read(in.rd);
        } else if (in.op == Op::Load && in.rd != kPc) {
            if (in.size == 4 && !indexed) {
                read(in.rd);
            }
            loading = in.rd;
            lanes_.write(latches_[kBeforeLoad], r[in.rd]);
        }
    }

    void shift(const Instruction &in, const V *r, const V *shifted) {
        if (shifted != nullptr) {
            const bool by_register = in.op == Op::ShiftByRegister;
            compare(kShifterInOut, r[by_register ? in.rn : in.rm], *shifted);
            drive(kShifterOutput, kShifter, *shifted);
            if (in.rn != kNone && !by_register) {
                compare(kOperandPair, r[in.rn], *shifted);
            }
        }
        if (in.rm != kNone) {
            drive(kLatchShifted, kAfterShifter, shifted != nullptr ? *shifted : r[in.rm]);
        }
    }

    // `value` in the lanes that execute, and `old` in the others.
    const V &where_executed(const V &value, const V &old) {
        if (predicate_ == nullptr) {
            return value;
        }
        apply(scratch_, blend, *predicate_, value, old);
        return scratch_;
    }

    [[gnu::noinline]] void compare(Term term, const V &a, const V &b) {
        recorder_.measure(sample_of(term, Between<W>{a, where_executed(b, a)}));
    }

    [[gnu::noinline]] void drive(Term term, int latch, const V &value) {
        V &held = latches_[latch];
        recorder_.measure(sample_of(term, Driving<W>{held, held, where_executed(value, held)}));
    }

    const LaneSet<W> &lanes_;
    Recorder<W> &recorder_;
    const V *predicate_ = nullptr;
    u8 just_loaded_ = kNone; // `loading` of the instruction before
    std::array<V, kLatches> latches_{};
    V scratch_{};
};

} // namespace pqlab
