// The 32-bit data-processing, multiply and DSP encodings (A5.3.1 to A5.3.3, A5.3.11 to A5.3.17).
#include "decode.h"

namespace pqlab {
namespace {

// In these fields register 15 means "absent".
u8 optional(u8 number) {
    return number == kPc ? kNone : number;
}

Instruction three_registers(Op op, u32 w) {
    return make(op, field(w, 11, 8), field(w, 19, 16), field(w, 3, 0));
}

u32 shift_amount(u32 w) {
    return bits(w, 14, 12) << 2 | bits(w, 7, 6);
}
u32 immediate12(u32 w) {
    return bits(w, 26, 26) << 11 | bits(w, 14, 12) << 8 | (w & 0xff);
}

// The opcodes that the shifted-register and modified-immediate groups share.
Instruction data_processing(u32 w) {
    constexpr Op kOps[16] = {Op::And,       Op::Bic,       Op::Orr,       Op::Orn,
                             Op::Eor,       Op::Undefined, Op::Undefined, Op::Undefined,
                             Op::Add,       Op::Undefined, Op::Adc,       Op::Sbc,
                             Op::Undefined, Op::Sub,       Op::Rsb,       Op::Undefined};
    Instruction in = make(kOps[bits(w, 24, 21)], field(w, 11, 8), field(w, 19, 16));
    in.flags = bit(w, 20) ? SetsFlags::Always : SetsFlags::Never;
    if (in.rn == kPc && (in.op == Op::Orr || in.op == Op::Orn)) {
        in.op = in.op == Op::Orr ? Op::Mov : Op::Mvn;
        in.rn = kNone;
    }
    if (bit(w, 20) &&
        (in.op == Op::And || in.op == Op::Eor || in.op == Op::Add || in.op == Op::Sub)) {
        in.rd = optional(in.rd);
    }
    return in;
}

Instruction shifted_register(u32 w) {
    const bool pack = bits(w, 24, 20) == 12 && !bit(w, 4);
    Instruction in = pack ? three_registers(Op::Pack, w) : data_processing(w);
    in.rm = field(w, 3, 0);
    set_shift(in, bits(w, 5, 4), shift_amount(w));
    return bit(w, 15) ? Instruction{} : in;
}

// ThumbExpandImm (A5.3.2).
Instruction modified_immediate(u32 w) {
    constexpr u32 kPatterns[4] = {1, 0x00010001, 0x01000100, 0x01010101};
    Instruction in = data_processing(w);
    const u32 code = immediate12(w);
    if (code < 0x400) {
        in.imm = (code & 0xff) * kPatterns[code >> 8];
    } else {
        in.imm = rotate_right(0x80 | (code & 0x7f), code >> 7);
        in.options |= kRotated;
    }
    return in;
}

Instruction saturate(u32 w) {
    const bool is_signed = !bit(w, 23);
    const bool halves = bit(w, 21) && shift_amount(w) == 0;
    Instruction in =
        make(halves ? Op::SaturateHalves : Op::Saturate, field(w, 11, 8), kNone, field(w, 19, 16));
    in.options = option_if(is_signed, kSigned);
    in.kind = field(w, 4, 0) + (is_signed ? 1 : 0);
    if (!halves) {
        set_shift(in, bit(w, 21) ? 2 : 0, shift_amount(w));
    }
    return halves && bit(w, 4) ? Instruction{} : in;
}

Instruction bit_field(Op op, u32 w) {
    const u8 rd = field(w, 11, 8);
    const i32 lowest = static_cast<i32>(shift_amount(w));
    const i32 width = static_cast<i32>(bits(w, 4, 0)) + 1 - (op == Op::Insert ? lowest : 0);
    Instruction in = op == Op::Insert ? make(op, rd, rd, optional(field(w, 19, 16)))
                                      : make(op, rd, kNone, field(w, 19, 16));
    in.amount = static_cast<u8>(lowest);
    in.kind = static_cast<u8>(width);
    return width < 1 || lowest + width > 32 ? Instruction{} : in;
}

Instruction plain_immediate(u32 w) {
    const u8 rd = field(w, 11, 8);
    const u32 code = bits(w, 24, 20);
    const u32 immediate16 = bits(w, 19, 16) << 12 | immediate12(w);
    if (code >= 16 && (bit(w, 26) || bit(w, 5))) {
        return {};
    }
    switch (code) {
    case 0:
    case 10: {
        Instruction in =
            make(code == 0 ? Op::Add : Op::Sub, rd, field(w, 19, 16), kNone, immediate12(w));
        in.options = kAlignPc;
        return in;
    }
    case 4:
        return make(Op::Mov, rd, kNone, kNone, immediate16);
    case 12:
        return make(Op::MoveTop, rd, rd, kNone, immediate16 << 16);
    case 16:
    case 18:
    case 24:
    case 26:
        return saturate(w);
    case 20:
        return bit_field(Op::ExtractSigned, w);
    case 22:
        return bit_field(Op::Insert, w);
    case 28:
        return bit_field(Op::ExtractUnsigned, w);
    default:
        return {};
    }
}

Instruction extend(u32 w) {
    constexpr u8 kKinds[3] = {kExtendHalf, kExtendTwoBytes, kExtendByte};
    if (bits(w, 22, 21) == 3 || bit(w, 6)) {
        return {};
    }
    Instruction in = three_registers(Op::Extend, w);
    in.rn = optional(in.rn);
    in.kind = kKinds[bits(w, 22, 21)];
    in.options = option_if(!bit(w, 20), kSigned);
    in.amount = static_cast<u8>(bits(w, 5, 4) * 8);
    return in;
}

Instruction miscellaneous(u32 w) {
    const u32 group = bits(w, 22, 20);
    const u8 form = field(w, 5, 4);
    Instruction in = three_registers(Op::Undefined, w);
    if (bit(w, 6)) {
        return {};
    }
    if (group == 0) {
        in.op = Op::SaturatingAdd;
        in.options = option_if(bit(w, 4), kDouble) | option_if(bit(w, 5), kSubtract);
    } else if (group == 2 && form == 0) {
        in.op = Op::Select;
    } else if (in.rn == in.rm && (group == 1 || (group == 3 && form == 0))) {
        in.op = group == 1 ? Op::Reverse : Op::CountZeros;
        in.kind = form;
        in.rn = kNone;
    }
    return in;
}

Instruction register_operation(u32 w) {
    if (bits(w, 15, 12) != 15) {
        return {};
    }
    if (bit(w, 7)) {
        return bit(w, 23) ? miscellaneous(w) : extend(w);
    }
    if (bit(w, 23)) {
        Instruction in = three_registers(Op::Parallel, w);
        in.kind = field(w, 22, 20);
        in.amount = field(w, 5, 4);
        in.options = option_if(!bit(w, 6), kSigned);
        return (in.kind & 3) == 3 || in.amount == 3 ? Instruction{} : in;
    }
    Instruction in = three_registers(Op::ShiftByRegister, w);
    in.shift = static_cast<Shift>(bits(w, 22, 21));
    in.flags = bit(w, 20) ? SetsFlags::Always : SetsFlags::Never;
    return bits(w, 6, 4) == 0 ? in : Instruction{};
}

Instruction multiply(u32 w) {
    constexpr Op kOps[8] = {Op::Multiply,           Op::MultiplyHalves,  Op::MultiplyDual,
                            Op::MultiplyWordByHalf, Op::MultiplyDual,    Op::MultiplyHigh,
                            Op::MultiplyHigh,       Op::SumOfDifferences};
    const u32 group = bits(w, 22, 20);
    const u32 form = bits(w, 7, 4);
    Instruction in = three_registers(kOps[group], w);
    in.ra = optional(field(w, 15, 12));
    in.options = option_if(bit(w, 5), kTopN) | option_if(bit(w, 4), kTopM) |
                 option_if(bit(w, 4), kRound) |
                 option_if(group == 4 || group == 6 || (group == 0 && form == 1), kSubtract);
    const u32 forms = group == 1 ? 4 : group == 7 ? 1 : 2;
    const bool lacks_minuend = in.has(kSubtract) && group != 4 && in.ra == kNone;
    return form >= forms || lacks_minuend ? Instruction{} : in;
}

Instruction long_multiply_or_divide(u32 w) {
    const u32 group = bits(w, 22, 20);
    const u32 form = bits(w, 7, 4);
    Instruction in = three_registers(Op::Undefined, w);
    in.options = option_if(!bit(w, 21), kSigned);
    if ((group == 1 || group == 3) && form == 15 && bits(w, 15, 12) == 15) {
        in.op = Op::Divide;
        return in;
    }
    in.rd2 = in.rd;
    in.rd = field(w, 15, 12);
    if (group >= 4) {
        in.ra = in.rd;
        in.ra2 = in.rd2;
    }
    if (form == 0 && group % 2 == 0) {
        in.op = Op::MultiplyLong;
    } else if (group == 4 && form >> 2 == 2) {
        in.op = Op::MultiplyLongHalves;
        in.options |= option_if(bit(w, 5), kTopN) | option_if(bit(w, 4), kTopM);
    } else if ((group == 4 || group == 5) && form >> 1 == 6) {
        in.op = Op::MultiplyLongDual;
        in.options |= option_if(group == 5, kSubtract) | option_if(bit(w, 4), kTopM);
    } else if (group == 6 && form == 6) {
        in.op = Op::MultiplyAddAdd;
    }
    return in.rd == in.rd2 ? Instruction{} : in;
}

Instruction by_group(u32 w) {
    if (bits(w, 28, 25) == 5) {
        return shifted_register(w);
    }
    if (!bit(w, 27)) {
        return bit(w, 25) ? plain_immediate(w) : modified_immediate(w);
    }
    if (!bit(w, 24)) {
        return register_operation(w);
    }
    return bit(w, 23) ? long_multiply_or_divide(w) : multiply(w);
}

} // namespace

// The manual calls any use of the PC here unpredictable, ADR aside; we refuse it.
Instruction decode_wide_data(u32 w) {
    const Instruction in = by_group(w);
    const bool uses_pc =
        in.rd == kPc || in.rd2 == kPc || in.rm == kPc || (in.rn == kPc && !in.has(kAlignPc));
    return uses_pc ? Instruction{} : in;
}

} // namespace pqlab
