// What the fault-free run still depends on at each time, found by going through it backwards.
//
// Every address, condition and jump target is live, and so are the outputs at the end. Other
// operands are live only if a result is. So a run that agrees with the fault-free one in all that
// is live takes the same path from there, and gives the same outputs.
#include "glitch/baseline.h"
#include "taint/rules.h"

namespace pqlab {
namespace {

constexpr u32 flags_of_condition(u32 condition) {
    u32 flags = 0;
    for (u32 nzcv = 0; nzcv < 16; nzcv++) {
        for (u32 flag = 1; flag < 16; flag *= 2) {
            if (condition_holds_for(condition, nzcv) !=
                condition_holds_for(condition, nzcv ^ flag)) {
                flags |= flag << 28;
            }
        }
    }
    return flags;
}

class Backwards {
public:
    explicit Backwards(const Ram<1> &ram) : ram_(ram), bytes_(ram.words()) {
        now.words.resize(ram.words() / 64 + 1);
        for (u32 condition = 0; condition < 16; condition++) {
            condition_flags_[condition] = flags_of_condition(condition);
        }
    }

    Live now;

    void use(u8 number) { now.registers |= number < kRegisters ? u64{1} << number : 0; }
    void use_condition(u32 condition) { now.flags |= condition_flags_[condition]; }

    // Returns whether any of these bytes was live.
    bool set_memory(u32 address, u32 size, bool live) {
        bool was = false;
        for (u32 done = 0; done < size;) {
            const u32 at = address + done;
            const u32 count = std::min(size - done, 4 - (at & 3));
            const u32 index = ram_.index(at);
            done += count;
            if (index != Ram<1>::kAbsent) {
                const u32 mask = ((1U << count) - 1) << (at & 3);
                was |= (bytes_[index] & mask) != 0;
                bytes_[index] = live ? bytes_[index] | mask : bytes_[index] & ~mask;
                u64 &word = now.words[index / 64];
                word = (word & ~(u64{1} << index % 64)) | u64{bytes_[index] != 0} << index % 64;
            }
        }
        return was;
    }

    // These three return whether the instruction matters.
    bool arithmetic(const Instruction &in, bool set_flags) {
        const u32 written = flags_written(in, set_flags);
        const bool low = define(in.rd);
        if (!define(in.rd2) && !low && (now.flags & written) == 0) {
            return false;
        }
        // Q is sticky, and C may pass through any instruction but a sum.
        const bool adds = in.op >= Op::Add && in.op <= Op::Rsb;
        now.flags &= ~(written & (adds ? kFlagsNzcv : kFlagN | kFlagZ | kFlagsGe));
        const bool reads_carry = in.op == Op::Adc || in.op == Op::Sbc || in.shift == Shift::Rrx;
        now.flags |= (reads_carry ? kFlagC : 0) | (in.op == Op::Select ? kFlagsGe : 0);
        for (const u8 number : {in.rn, in.rm, in.ra, in.ra2}) {
            use(number);
        }
        return true;
    }

    bool memory(const Instruction &in, u32 address) {
        bool matters = in.has(kWriteBack) && (now.registers >> in.rn & 1) != 0;
        const auto move = [&](u8 number, u32 size) {
            if (in.stores() && set_memory(address, size, false)) {
                use(number);
                matters = true;
            } else if (!in.stores() &&
                       (define(number) || number == kPc || in.op == Op::TableBranch)) {
                set_memory(address, size, true);
                matters = true;
            }
            address += size;
        };
        if (is_multiple(in)) {
            in.for_each_word([&](u8 number) { move(number, 4); });
        } else {
            move(in.rd, in.kind);
        }
        use(in.rn);
        use(in.rm);
        return matters;
    }

    bool control(const Instruction &in) {
        if (in.op == Op::BranchLink || in.has(kLink)) {
            define(kLr);
        }
        if (in.op == Op::Branch || in.op == Op::BranchLink) {
            use_condition(in.kind);
        } else if (in.op == Op::ReadSpecial) {
            define(in.rd);
            now.flags |= in.imm < kMsp ? ~u32{0} : 0;
        } else if (in.op == Op::WriteSpecial) {
            now.flags &= ~flags_written_by_msr(in);
        }
        use(in.rn);
        use(in.rm);
        return in.op != Op::Nop;
    }

private:
    // Returns whether the register was live.
    bool define(u8 number) {
        const bool was = (now.registers >> number & 1) != 0;
        now.registers &= ~(u64{1} << number);
        return was;
    }

    const Ram<1> &ram_;
    std::vector<u8> bytes_; // four bits for each word
    u32 condition_flags_[16]{};
};

} // namespace

void Baseline::find_live(std::vector<u32> addresses, u32 first_fpu_use) {
    Backwards back(end.core.ram);
    back.use(0);
    for (const Region &output : outputs) {
        back.set_memory(output.base, output.size, true);
    }
    live.resize((length() - 1) / live_interval + 1);
    for (u32 time = length(); time-- > 0;) {
        const Instruction &in = *end.core.flash->instruction(pcs[time]);
        bool matters = false;
        if ((traits[time] & kExecuted) == 0) {
            // It does nothing, skipped or not.
        } else if (in.is_arithmetic()) {
            matters = back.arithmetic(in, sets_flags(in, it_states[time]));
        } else if (in.is_memory()) {
            matters = back.memory(in, addresses.back());
            addresses.pop_back();
        } else {
            matters = back.control(in);
        }
        if (it_states[time] != 0) {
            back.use_condition(it_states[time] >> 4);
        }
        back.now.registers &= ~(u64{1} << kPc);
        traits[time] |= matters || time == first_fpu_use ? 0 : kDead; // that sets CONTROL.FPCA
        if (time % live_interval == 0) {
            live[time / live_interval] = back.now;
        }
    }
}

} // namespace pqlab
