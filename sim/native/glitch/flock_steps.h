// One group's instructions, until it splits or another group has its turn.
#pragma once

#include "glitch/flock.h"

namespace pqlab {

template <Reach R>
void Flock::run_steps(Group group, u32 steps) {
    i64 others = INT64_MAX;
    for (const Group &other : groups_) {
        others = std::min(others, other.turn);
    }
    const u64 lanes = group.lanes;
    const Line *const end = program_.data() + program_.size();
    const Line *line = line_at(group.pc);
    u32 done = 0;
    u32 options = 0;
    bool parked = false;
    const auto note_fpu_use = [&] { fpu_active |= (options & kFpu) != 0 ? lanes : 0; };
    do {
        done++;
        if (group.it_state == 0 && run_short_cut<R>(*line)) {
            // It is done.
        } else if (group.it_state == 0 && line->form == Form::Arithmetic) {
            run_arithmetic<R>(line->in, group.pc, line->in.flags != SetsFlags::Never);
        } else {
            note_fpu_use();
            Group moved = group; // so that `group` can stay in registers
            parked = !run_other<R>(*line, moved, others);
            group = moved;
            if (parked || (line = line_at(group.pc)) == nullptr) {
                break;
            }
            continue;
        }
        options |= line->in.options;
        group.pc += line->in.size;
        line += line->in.size / 2;
    } while (done < steps && line < end &&
             (R == Reach::All || turn_of(group.depth, line->rank) < others));
    note_fpu_use();
    set<R>(
        executed, [done](u32 x) { return x + done; }, executed);
    if (!parked) {
        park(group);
    }
    for (const Departure &each : departures) { // the last instruction is still ahead of these
        if (each.exit == Exit::Unusual && line_at(each.group.pc) != nullptr) {
            for_each_lane(each.group.lanes, [&](int lane) { executed[lane]--; });
        }
    }
}

// Returns false if it has parked the group, in one piece or in several.
template <Reach R>
bool Flock::run_other(const Line &line, Group &group, i64 others) {
    const Instruction &in = line.in;
    u64 active = group.it_state == 0 ? lanes_ : lanes_where<R>(group.it_state >> 4);
    fpu_active |= !in.has(kFpu) ? 0 : in.is_predicable() ? lanes_ : active;
    u64 refused = 0;
    if (line.form == Form::Other &&
        (!lanes_can_run(in) || (in.op == Op::IfThen && group.it_state != 0))) {
        refused = lanes_;
    } else if (in.op == Op::IfThen) {
        group.it_state = static_cast<u8>(in.imm);
        group.pc += in.size;
        return true;
    } else if (active == lanes_) {
        refused = run_selected<R>(in, group);
    } else if (active != 0) {
        select(active);
        refused = run_selected<Reach::Some>(in, group);
        select(group.lanes);
    }
    if (refused != 0) {
        depart(group, refused, Exit::Unusual);
        group.lanes &= ~refused;
        active &= ~refused;
    }
    group.it_state = advance_it(group.it_state);
    if (line.form == Form::Other && in.may_jump() && active != 0) {
        return jump<R>(line, group, active, refused != 0 ? INT64_MIN : others);
    }
    group.pc += in.size;
    if (refused != 0) {
        park(group);
    }
    return refused == 0;
}

// All of an instruction but its jump, whose target goes to r[kPc] unless it is a constant.
template <Reach R>
inline u64 Flock::run_selected(const Instruction &in, const Group &group) {
    if (in.is_arithmetic()) {
        run_arithmetic<R>(in, group.pc, sets_flags(in, group.it_state));
    } else if (in.is_memory()) {
        return run_memory<R>(in, group.pc);
    } else if (in.op == Op::BranchExchange || in.op == Op::BranchRegister) {
        if (in.has(kReadsPc)) {
            set_register<R>(kPc, [value = in.pc_operand(group.pc)] { return value; });
        }
        set_register<R>(
            kPc, [](u32 x) { return x; }, r[in.rm]);
    } else if (in.op > Op::Nop) {
        run_special<R>(in);
    }
    if (is_call(in)) {
        set_register<R>(kLr, [link = (group.pc + in.size) | 1] { return link; });
    }
    return 0;
}

template <Reach R>
void Flock::run_special(const Instruction &in) {
    if (in.op == Op::ChangeInterruptMask) {
        if ((in.imm & 2) != 0) {
            set<R>(primask, [value = in.imm >> 4] { return value; });
        }
    } else if (in.op == Op::WriteSpecial && in.imm == kPrimask) {
        set<R>(
            primask, [](u32 x) { return x & 1; }, r[in.rn]);
    } else if (in.op == Op::WriteSpecial) {
        set<R>(
            r[kApsr], [mask = flags_written_by_msr(in)](u32 x, u32 f) { return blend(mask, x, f); },
            r[in.rn], r[kApsr]);
    } else if (in.imm == kControl) {
        for (int i = 0; i < kLanes; i++) {
            scratch_[i] = (fpu_active >> i & 1) * kFpuActive;
        }
        set_register<R>(
            in.rd, [](u32 x) { return x; }, scratch_);
    } else {
        set_register<R>(
            in.rd, [keep = in.imm < 4 || in.imm == kPrimask ? ~0U : 0](u32 x) { return x & keep; },
            in.imm == kPrimask ? primask : r[kApsr]);
    }
}

// As `run_other`. `taken` are the lanes that have run the instruction.
template <Reach R>
bool Flock::jump(const Line &line, Group &group, u64 taken, i64 others) {
    const Instruction &in = line.in;
    const bool is_direct = in.op >= Op::Branch && in.op <= Op::CompareBranch;
    if (in.op == Op::CompareBranch) {
        const u64 zero = selected_equal<R>(r[in.rn], 0);
        taken &= in.has(kNonZero) ? ~zero : zero;
    } else if (is_direct && in.kind != kAlways) {
        taken &= lanes_where<R>(in.kind);
    }
    Group staying = group;
    staying.lanes &= ~taken;
    staying.pc += in.size;
    if (taken == 0 && others != INT64_MIN) {
        group = staying;
        return true;
    }
    const i32 deeper = is_call(in) ? 1 : is_return(in) ? -1 : 0;
    while (taken != 0) {
        Group going{taken, group.pc + 4 + in.imm, group.it_state, group.depth + deeper};
        if (!is_direct) {
            const u32 value = r[kPc][__builtin_ctzll(taken)];
            going.lanes &= selected_equal<R>(r[kPc], value);
            if (in.op == Op::TableBranch) {
                going.pc = group.pc + 4 + 2 * value;
            } else if (in.op == Op::BranchRegister) {
                going.pc = (value + (in.rn == kPc ? group.pc + 4 : 0)) & ~1U;
            } else { // without the Thumb bit, it goes where there is no code
                going.pc = (value & 1) != 0 ? value - 1 : kFirstExceptionReturn;
            }
        }
        const Line *to = line_at(going.pc);
        const bool loops = deeper == 0 && to != nullptr && to->rank <= line.rank;
        const u32 least_rank = loops ? std::max(line.rank, to->loop_end) : 0;
        if (going.lanes == group.lanes && turn_of(going.depth, least_rank) < others) {
            group = going;
            return true;
        }
        park(going, least_rank);
        taken &= ~going.lanes;
    }
    park(staying);
    return false;
}

} // namespace pqlab
