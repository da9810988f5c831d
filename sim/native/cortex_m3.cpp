// What the Cortex-M3 makes of an ARMv7E-M instruction.
#include "instruction.h"

namespace pqlab {
namespace {

// The DSP extension is what A7.7 marks "ARMv7E-M".
bool needs_extension(const Instruction &in) {
    switch (in.op) {
    case Op::Extend:
        return in.rn != kNone || in.kind == kExtendTwoBytes;
    case Op::WriteSpecial:
        return in.imm < 4 && (in.kind & 1) != 0; // the GE flags
    case Op::Pack:
    case Op::Select:
    case Op::SaturateHalves:
    case Op::SaturatingAdd:
    case Op::Parallel:
    case Op::SumOfDifferences:
    case Op::MultiplyHalves:
    case Op::MultiplyDual:
    case Op::MultiplyWordByHalf:
    case Op::MultiplyHigh:
    case Op::MultiplyLongHalves:
    case Op::MultiplyLongDual:
    case Op::MultiplyAddAdd:
    case Op::FloatingPoint:
        return true;
    default:
        return in.has(kFpu);
    }
}

} // namespace

Instruction decode(Cpu cpu, u16 first, u16 second) {
    Instruction in = decode(first, second);
    if (cpu != Cpu::CortexM3) {
        return in;
    }
    if (needs_extension(in)) {
        Instruction refused;
        refused.op = Op::NotOnM3;
        refused.size = in.size;
        return refused;
    }
    if (in.op == Op::MultiplyLong || (in.op == Op::Multiply && in.ra != kNone)) {
        in.options |= kSlowMultiply;
    }
    return in;
}

} // namespace pqlab
