#include "taint/rules.h"

namespace pqlab {
namespace {

constexpr u32 all_if(u32 taint) {
    return taint != 0 ? kAllSecret : 0;
}

// In a sum or a product, a bit depends on those below it.
constexpr u32 upward(u32 taint) {
    return taint | -taint;
}

constexpr u32 half_of(u32 taint, bool top) {
    return taint & (top ? 0xffff0000 : 0xffff);
}

// One untainted 1 decides that a word is not zero.
u32 nz_taint(Word result) {
    return (result.taint & kFlagN) | (result.taint != 0 && result.least() == 0 ? kFlagZ : 0);
}

Word conjunction(Word x, Word y) {
    return {x.value & y.value, (x.least() & y.least()) ^ (x.most() & y.most())};
}

// Carries rise with the operands, so one that is the same at both extremes is the same throughout.
ResultTaints sum(Word x, Word y, Word carry) {
    const u64 least = u64{x.least()} + y.least() + carry.least();
    const u64 changes = least ^ (u64{x.most()} + y.most() + carry.most());
    const u32 taint = static_cast<u32>(changes) | x.taint | y.taint;
    return {taint, 0,
            nz_taint({static_cast<u32>(least), taint}) | (changes >> 32 != 0 ? kFlagC : 0) |
                (taint >> 3 & kFlagV)};
}

// An instruction that only moves bits moves their taints alike, so the ALU itself is its rule.
[[gnu::noinline]] ResultTaints moved(const Instruction &in, RegisterFile taints) {
    Arithmetic<1> alu{};
    alu.run(in, taints.r, taints.apsr, false);
    return {alu.low[0], alu.high[0], alu.flags[0]};
}

u32 shifted(const Instruction &in, RegisterFile file) {
    Arithmetic<1> alu{};
    const Vec<1> *output = alu.shifter_output(in, file.r, file.apsr);
    return output != nullptr ? (*output)[0] : file[in.rm];
}

u32 shifter_carry(const Instruction &in, RegisterFile taints) {
    if (in.has(kRotated) || in.amount == 0) {
        return in.has(kRotated) ? 0 : taints.apsr[0] & kFlagC;
    }
    const u32 last_out = in.shift == Shift::Lsl ? 32U - in.amount : in.amount - 1U;
    return taints[in.rm] >> last_out << 29 & kFlagC;
}

ResultTaints data_processing(const Instruction &in, RegisterFile values, RegisterFile taints) {
    Word x{values[in.rn], taints[in.rn]};
    Word y = in.rm == kNone ? Word{in.imm, 0} : Word{shifted(in, values), shifted(in, taints)};
    const bool cancels = in.op == Op::Eor || in.op == Op::Bic || in.op >= Op::Sub;
    if (cancels && in.rn == in.rm && in.amount == 0) {
        x.taint = y.taint = 0;
    }
    const Word carry{values.apsr[0] >> 29 & 1, taints.apsr[0] >> 29 & 1};
    Word result{};
    switch (in.op) {
    case Op::And:
        result = conjunction(x, y);
        break;
    case Op::Bic:
        result = conjunction(x, ~y);
        break;
    case Op::Orr:
    case Op::Mov:
        result = ~conjunction(~x, ~y);
        break;
    case Op::Orn:
    case Op::Mvn:
        result = ~conjunction(~x, y);
        break;
    case Op::Eor:
        result = {x.value ^ y.value, x.taint | y.taint};
        break;
    case Op::Add:
        return sum(x, y, {0, 0});
    case Op::Adc:
        return sum(x, y, carry);
    case Op::Sub:
        return sum(x, ~y, {1, 0});
    case Op::Sbc:
        return sum(x, ~y, carry);
    default: // RSB
        return sum(~x, y, {1, 0});
    }
    return {result.taint, 0, nz_taint(result) | shifter_carry(in, taints)};
}

ResultTaints shift_by_register(Instruction in, u32 taint, Word amount, const Vec<1> &apsr_taint) {
    if ((amount.taint & 0xff) != 0) {
        return {kAllSecret, 0, kAllSecret};
    }
    const Vec<1> operands[] = {{taint}, {amount.value}};
    in.rn = 0;
    in.rm = 1;
    const ResultTaints out = moved(in, {operands, apsr_taint});
    return {out.low, 0, nz_taint({0, out.low}) | (out.flags & kFlagC)};
}

// No carry crosses from one element to the next.
ResultTaints parallel(const Instruction &in, u32 n, u32 m) {
    const bool crossed = in.kind == kAddSubtract || in.kind == kSubtractAdd;
    const u32 bytes = in.kind == kAdd8 || in.kind == kSub8 ? 1 : 2;
    const u32 both = n | rotate_right(m, crossed ? 16 : 0);
    ResultTaints out{};
    for (u32 byte = 0; byte < 4; byte += bytes) {
        const u32 element = ((1U << (8 * bytes)) - 1) << (8 * byte);
        if ((both & element) != 0) {
            out.low |= element;
            out.flags |= ((1U << bytes) - 1) << (16 + byte);
        }
    }
    return out;
}

u32 selection(u32 n, u32 m, Word apsr) {
    const auto bytes_of = [](u32 flags) {
        return ((flags >> 16 & 15) * 0x00204081 & 0x01010101) * 0xff;
    };
    return blend(bytes_of(apsr.value), n, m) | bytes_of(apsr.taint);
}

// The taints of flags that `in` does not write mean nothing here.
ResultTaints results(const Instruction &in, RegisterFile values, RegisterFile taints) {
    if (in.is_data_processing()) {
        return data_processing(in, values, taints);
    }
    u32 n = taints[in.rn];
    u32 m = taints[in.rm];
    const u32 addends = taints[in.ra] | taints[in.ra2];
    switch (in.op) {
    case Op::ShiftByRegister:
        return shift_by_register(in, n, {values[in.rm], m}, taints.apsr);
    case Op::MoveTop:
        return {n & 0xffff, 0, 0};
    case Op::ExtractSigned:
    case Op::ExtractUnsigned:
    case Op::Insert:
    case Op::Pack:
    case Op::Reverse:
    case Op::MovePair:
        return moved(in, taints);
    case Op::Extend: {
        Instruction alone = in;
        alone.rn = kNone;
        const u32 extended = moved(alone, taints).low;
        return {in.rn == kNone ? extended : upward(extended | n), 0, 0};
    }
    case Op::Select:
        return {selection(n, m, {values.apsr[0], taints.apsr[0]}), 0, 0};
    case Op::Parallel:
        return parallel(in, n, m);
    case Op::Multiply:
        return {upward(n | m | addends), 0, all_if(n | m)};
    case Op::MultiplyHalves:
    case Op::MultiplyLongHalves:
        n = half_of(n, in.has(kTopN));
        [[fallthrough]];
    case Op::MultiplyWordByHalf:
        m = half_of(m, in.has(kTopM));
        [[fallthrough]];
    default: { // every bit may depend on every other; Q keeps what it had
        const u32 any = all_if(n | m | addends);
        return {any, any, any | taints.apsr[0]};
    }
    }
}

} // namespace

u32 flags_written(const Instruction &in, bool set_flags) {
    switch (in.op) {
    case Op::Parallel:
        return in.amount == kWrapping ? kFlagsGe : 0;
    case Op::Multiply:
        return set_flags ? kFlagN | kFlagZ : 0;
    case Op::MultiplyHalves:
    case Op::MultiplyWordByHalf:
    case Op::MultiplyDual:
    case Op::Saturate:
    case Op::SaturateHalves:
    case Op::SaturatingAdd:
        return kFlagQ;
    default:
        const bool adds = in.op >= Op::Add && in.op <= Op::Rsb;
        return !set_flags ? 0 : adds ? kFlagsNzcv : kFlagN | kFlagZ | kFlagC;
    }
}

ResultTaints arithmetic_taints(const Instruction &in, RegisterFile values, RegisterFile taints,
                               bool set_flags) {
    ResultTaints out = results(in, values, taints);
    out.flags = blend(flags_written(in, set_flags), out.flags, taints.apsr[0]);
    return out;
}

bool condition_is_secret(u32 condition, Word apsr) {
    const u32 free = apsr.taint >> 28;
    const u32 fixed = apsr.least() >> 28;
    for (u32 flips = free; flips != 0; flips = (flips - 1) & free) {
        if (condition_holds_for(condition, fixed | flips) !=
            condition_holds_for(condition, fixed)) {
            return true;
        }
    }
    return false;
}

} // namespace pqlab
