// The 16-bit Thumb encodings (A5.2).
#include "decode.h"

namespace pqlab {
namespace {

Instruction with_flags(Instruction in) {
    in.flags = in.rd == kNone ? SetsFlags::Always : SetsFlags::OutsideIt;
    return in;
}

Instruction shift_add_move(u32 w) {
    const u8 low = field(w, 2, 0);
    const u8 middle = field(w, 5, 3);
    const u8 high = field(w, 10, 8);
    switch (bits(w, 13, 11)) {
    case 3: {
        const Op op = bit(w, 9) ? Op::Sub : Op::Add;
        return with_flags(bit(w, 10) ? make(op, low, middle, kNone, bits(w, 8, 6))
                                     : make(op, low, middle, field(w, 8, 6)));
    }
    case 4:
        return with_flags(make(Op::Mov, high, kNone, kNone, w & 0xff));
    case 5:
        return with_flags(make(Op::Sub, kNone, high, kNone, w & 0xff));
    case 6:
        return with_flags(make(Op::Add, high, high, kNone, w & 0xff));
    case 7:
        return with_flags(make(Op::Sub, high, high, kNone, w & 0xff));
    default: {
        Instruction in = make(Op::Mov, low, kNone, middle);
        set_shift(in, bits(w, 12, 11), bits(w, 10, 6));
        return with_flags(in);
    }
    }
}

Instruction data_processing(u32 w) {
    const u8 d = field(w, 2, 0);
    const u8 m = field(w, 5, 3);
    const auto shifted = [=](Shift shift) {
        Instruction in = make(Op::ShiftByRegister, d, d, m);
        in.shift = shift;
        return in;
    };
    const Instruction forms[16] = {
        make(Op::And, d, d, m),     make(Op::Eor, d, d, m),      shifted(Shift::Lsl),
        shifted(Shift::Lsr),        shifted(Shift::Asr),         make(Op::Adc, d, d, m),
        make(Op::Sbc, d, d, m),     shifted(Shift::Ror),         make(Op::And, kNone, d, m),
        make(Op::Rsb, d, m),        make(Op::Sub, kNone, d, m),  make(Op::Add, kNone, d, m),
        make(Op::Orr, d, d, m),     make(Op::Multiply, d, m, d), make(Op::Bic, d, d, m),
        make(Op::Mvn, d, kNone, m),
    };
    return with_flags(forms[bits(w, 9, 6)]);
}

Instruction high_registers(u32 w) {
    const u8 d = static_cast<u8>(bits(w, 7, 7) << 3 | bits(w, 2, 0));
    const u8 m = field(w, 6, 3);
    switch (bits(w, 9, 8)) {
    case 0:
        return d == kPc ? make(Op::BranchRegister, kNone, d, m) : make(Op::Add, d, d, m);
    case 1:
        return with_flags(make(Op::Sub, kNone, d, m));
    case 2:
        return d == kPc ? make(Op::BranchRegister, kNone, kNone, m) : make(Op::Mov, d, kNone, m);
    default: {
        Instruction in = make(Op::BranchExchange, kNone, kNone, m);
        in.options = option_if(bit(w, 7), kLink);
        return bits(w, 2, 0) == 0 ? in : Instruction{};
    }
    }
}

Instruction transfer(bool load, u8 bytes, u8 rd, u8 rn, u8 rm, u32 offset) {
    Instruction in = make(load ? Op::Load : Op::Store, rd, rn, rm, offset);
    in.kind = bytes;
    return in;
}

Instruction register_offset(u32 w) {
    constexpr u8 kBytes[8] = {4, 2, 1, 1, 4, 2, 1, 2};
    const u32 form = bits(w, 11, 9);
    Instruction in =
        transfer(form >= 3, kBytes[form], field(w, 2, 0), field(w, 5, 3), field(w, 8, 6), 0);
    in.options = option_if(form == 3 || form == 7, kSigned);
    return in;
}

Instruction hint_or_it(u32 w) {
    if (bits(w, 3, 0) != 0) {
        return bits(w, 7, 4) == 15 ? Instruction{}
                                   : make(Op::IfThen, kNone, kNone, kNone, w & 0xff);
    }
    return make(bits(w, 7, 4) == 3 ? Op::Wait : Op::Nop);
}

Instruction miscellaneous(u32 w) {
    const u8 d = field(w, 2, 0);
    const u8 m = field(w, 5, 3);
    switch (bits(w, 11, 8)) {
    case 0:
        return make(bit(w, 7) ? Op::Sub : Op::Add, kSp, kSp, kNone, bits(w, 6, 0) * 4);
    case 1:
    case 3:
    case 9:
    case 11: {
        Instruction in =
            make(Op::CompareBranch, kNone, d, kNone, bits(w, 9, 9) << 6 | bits(w, 7, 3) << 1);
        in.options = option_if(bit(w, 11), kNonZero);
        return in;
    }
    case 2: {
        Instruction in = make(Op::Extend, d, kNone, m);
        in.kind = bit(w, 6) ? kExtendByte : kExtendHalf;
        in.options = option_if(!bit(w, 7), kSigned);
        return in;
    }
    case 4:
    case 5:
        return make_multiple(false, kSp, (w & 0xff) | bits(w, 8, 8) << kLr, true, true);
    case 6:
        return (w & 0xec) == 0x60 ? make(Op::ChangeInterruptMask, kNone, kNone, kNone, w & 0x13)
                                  : Instruction{};
    case 10: {
        Instruction in = make(Op::Reverse, d, kNone, m);
        in.kind = field(w, 7, 6);
        return in.kind == kReverseBits ? Instruction{} : in;
    }
    case 12:
    case 13:
        return make_multiple(true, kSp, (w & 0xff) | bits(w, 8, 8) << kPc, false, true);
    case 14:
        return make(Op::Breakpoint);
    case 15:
        return hint_or_it(w);
    default:
        return {};
    }
}

Instruction branch(u32 condition, i32 offset) {
    Instruction in = make(Op::Branch, kNone, kNone, kNone, static_cast<u32>(offset));
    in.kind = static_cast<u8>(condition);
    return in;
}

Instruction from_aligned_pc(Instruction in) {
    in.options |= kAlignPc;
    return in;
}

} // namespace

Instruction decode_narrow(u32 w) {
    const bool load = bit(w, 11);
    const u8 low = field(w, 2, 0);
    const u8 base = field(w, 5, 3);
    const u8 high = field(w, 10, 8);
    const u32 words = (w & 0xff) * 4;
    switch (bits(w, 15, 12)) {
    case 4:
        if (load) {
            return from_aligned_pc(transfer(true, 4, high, kPc, kNone, words));
        }
        return bit(w, 10) ? high_registers(w) : data_processing(w);
    case 5:
        return register_offset(w);
    case 6:
        return transfer(load, 4, low, base, kNone, bits(w, 10, 6) * 4);
    case 7:
        return transfer(load, 1, low, base, kNone, bits(w, 10, 6));
    case 8:
        return transfer(load, 2, low, base, kNone, bits(w, 10, 6) * 2);
    case 9:
        return transfer(load, 4, high, kSp, kNone, words);
    case 10:
        return bit(w, 11) ? make(Op::Add, high, kSp, kNone, words)
                          : from_aligned_pc(make(Op::Add, high, kPc, kNone, words));
    case 11:
        return miscellaneous(w);
    case 12:
        return make_multiple(load, high, w & 0xff, false, !(load && bit(w, high)));
    case 13:
        if (bits(w, 11, 9) == 7) {
            return bit(w, 8) ? make(Op::SupervisorCall) : Instruction{};
        }
        return branch(bits(w, 11, 8), sign_extend((w & 0xff) << 1, 9));
    case 14:
        return branch(kAlways, sign_extend(bits(w, 10, 0) << 1, 12));
    default:
        return shift_add_move(w);
    }
}

} // namespace pqlab
