// The flash's instructions as lanes run them: each with a short cut, and a place in an order.
//
// Of lanes that have parted, those that are earliest in that order run first, so that they catch up
// with the others. The order decides only the speed, never a result.
#pragma once

#include "glitch/baseline.h"

namespace pqlab {

// The commonest instructions, when they set no flags, have code of their own.
enum class Form : u8 {
    Eor,
    And,
    Bic,
    Orr,
    Add,
    Sub,
    Move,
    Constant,
    AddConstant,
    AndConstant,
    LoadWord,
    StoreWord,
    Arithmetic,
    Memory,
    Other,
};

struct Line {
    Instruction in;
    Form form = Form::Other;
    bool is_late = false; // the fault-free run first gets here shortly before its end
    // The second operand is rm, rotated right by `turn` and masked by `value`; or else `value`.
    u8 turn = 0;
    u32 value = 0;
    // Code that the fault-free run avoids is first. The rest is in the order of its first use.
    u32 rank = 0;
    // Lanes that jump back to here wait for the others of the loop, which have a rank below this.
    u32 loop_end = 0;
};

// A line for each halfword of the image.
std::vector<Line> make_program(const Baseline &baseline);

} // namespace pqlab
