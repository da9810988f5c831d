#include "glitch/program.h"

namespace pqlab {
namespace {

Form with_constant(Line &line) {
    const Instruction &in = line.in;
    line.value = in.op == Op::Sub ? -in.imm : in.op == Op::Bic ? ~in.imm : in.imm;
    if (in.rn == kNone) {
        return in.op == Op::Mov ? Form::Constant : Form::Arithmetic;
    }
    if (in.op == Op::Add || in.op == Op::Sub) {
        return in.rd != kSp || in.rn == kSp ? Form::AddConstant : Form::Arithmetic;
    }
    return in.op == Op::And || in.op == Op::Bic ? Form::AndConstant : Form::Arithmetic;
}

Form with_register(Line &line) {
    const Instruction &in = line.in;
    if (in.amount >= 32 || (in.amount != 0 && (in.shift == Shift::Asr || in.shift == Shift::Rrx))) {
        return Form::Arithmetic;
    }
    const bool left = in.shift == Shift::Lsl;
    line.turn = (left ? 32 - in.amount : in.amount) % 32;
    line.value = left ? ~0U << in.amount : in.shift == Shift::Lsr ? ~0U >> in.amount : ~0U;
    if (in.rn == kNone) {
        return in.op == Op::Mov ? Form::Move : Form::Arithmetic;
    }
    constexpr std::pair<Op, Form> kForms[] = {{Op::Eor, Form::Eor}, {Op::And, Form::And},
                                              {Op::Bic, Form::Bic}, {Op::Orr, Form::Orr},
                                              {Op::Add, Form::Add}, {Op::Sub, Form::Sub}};
    for (const auto &[op, form] : kForms) {
        if (in.op == op) {
            return form;
        }
    }
    return Form::Arithmetic;
}

Form form_of(Line &line) {
    const Instruction &in = line.in;
    if (!lanes_can_run(in) || in.may_jump() || !(in.is_arithmetic() || in.is_memory())) {
        return Form::Other;
    }
    if (in.is_memory()) {
        const bool plain = !is_multiple(in) && in.kind == 4 && in.rm == kNone && in.rn != kPc &&
                           in.rd != kSp && in.rd < kRegisters && in.rd != kPc &&
                           !in.has(kWriteBack);
        return !plain ? Form::Memory : in.stores() ? Form::StoreWord : Form::LoadWord;
    }
    const bool moves_sp_by_words = in.rn == kSp && in.rm == kNone && in.imm % 4 == 0;
    if (!in.is_data_processing() || in.flags != SetsFlags::Never || in.has(kReadsPc) ||
        in.rd == kNone || (in.rd == kSp && !moves_sp_by_words)) {
        return Form::Arithmetic;
    }
    return in.rm == kNone ? with_constant(line) : with_register(line);
}

// A loop ends, for the order, at its last jump back before it is first left.
void rank_by_first_use(std::vector<Line> &lines, const Baseline &baseline) {
    const auto unused = static_cast<u32>(lines.size());
    std::vector<std::vector<Line *>> open_loops(1); // of each call under way
    const auto line_at = [&](u32 time) { return &lines[Flash::offset(baseline.pcs[time]) / 2]; };
    line_at(0)->rank = unused;
    for (u32 time = 1; time < baseline.length(); time++) {
        const Line &from = *line_at(time - 1);
        Line &to = *line_at(time);
        to.rank = to.rank < unused ? unused + time : to.rank;
        to.is_late = to.rank - unused > baseline.length() - baseline.length() / 64;
        if (baseline.pcs[time] == baseline.pcs[time - 1] + from.in.size) {
            continue;
        }
        if (is_call(from.in)) {
            open_loops.emplace_back();
        } else if (is_return(from.in) && open_loops.size() > 1) {
            open_loops.pop_back();
        } else if (to.rank <= from.rank) {
            std::vector<Line *> &open = open_loops.back();
            while (!open.empty() && open.back()->rank > to.rank) {
                open.pop_back();
            }
            if (to.loop_end == 0) {
                open.push_back(&to);
            }
            if (!open.empty() && open.back() == &to) {
                to.loop_end = unused + time;
            }
        }
    }
}

} // namespace

std::vector<Line> make_program(const Baseline &baseline) {
    std::vector<Line> lines;
    if (!baseline.suits_lanes) {
        return lines;
    }
    const Flash &flash = *baseline.start().core.flash;
    for (u32 index = 0; const Instruction *in = flash.instruction(2 * index); index++) {
        Line &line = lines.emplace_back(Line{*in});
        line.form = form_of(line);
        line.rank = index;
    }
    rank_by_first_use(lines, baseline);
    return lines;
}

} // namespace pqlab
