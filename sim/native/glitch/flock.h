// Runs 64 lanes that each have a PC of their own.
//
// Lanes at one instruction form a group and run together. A branch can split a group. The deepest
// in calls then runs first, and among those the earliest by `Line::rank`, so they soon merge again.
#pragma once

#include "glitch/lane_state.h"

namespace pqlab {

struct Group {
    u64 lanes = 0;
    u32 pc = 0;
    u8 it_state = 0;
    i32 depth = 0;
    i64 turn = 0; // the least runs first
};

// Why lanes have left the flock. `Unusual` ones are before an instruction that only `Core` can run.
enum class Exit : u8 { Returned, Crashed, Hung, Unusual };

struct Departure {
    Group group;
    Exit exit;
};

class Flock : public LaneState {
public:
    V executed{}; // instructions since the call began
    // They must be read, and this cleared, before the next `run`.
    std::vector<Departure> departures;

    Flock(const Baseline &baseline, const std::vector<Line> &program)
        : LaneState(baseline), program_(program), budget_(baseline.budget) {}

    // Starts `lanes`, with lane 0, from a snapshot. The others are held back until `release`.
    void start(const Core<1> &core, u32 time, i32 depth, u64 lanes) {
        remove(lanes);
        for (Group &group : groups_) {
            deepen(group, -kHurry);
        }
        load(core, lanes);
        for_each_lane(lanes, [&](int lane) { executed[lane] = time; });
        park({lanes, core.pc, core.it_state, depth});
    }

    void release() {
        for (Group &group : groups_) {
            deepen(group, group.depth < -kHurry / 2 ? kHurry : 0);
        }
    }

    bool empty() const { return groups_.empty(); }

    // The group of lane 0, which must still be running.
    Group &first_group() {
        return *std::find_if(groups_.begin(), groups_.end(),
                             [](const Group &group) { return (group.lanes & 1) != 0; });
    }

    // Idle lanes become copies of lane 0.
    void add(u64 lanes) {
        copy_lane_0(lanes);
        for_each_lane(lanes, [&](int lane) { executed[lane] = executed[0]; });
        first_group().lanes |= lanes;
    }

    void remove(u64 lanes) {
        for (std::size_t i = groups_.size(); i-- > 0;) {
            if ((groups_[i].lanes &= ~lanes) == 0) {
                take(i);
            }
        }
    }

    // Runs the group whose turn it is for a while. Lane 0 stops when it has executed `until`.
    void run(u32 until) {
        if (steps_apart_ > kLongApart) {
            hurry_late_groups();
        }
        const auto earlier = [](const Group &a, const Group &b) { return a.turn < b.turn; };
        run_group(take(std::min_element(groups_.begin(), groups_.end(), earlier) - groups_.begin()),
                  until);
    }

    // Runs one instruction in the group of lane 0, except in the lanes `skipping`.
    void step_first_group(u64 skipping) {
        Group group = take(&first_group() - groups_.data());
        if (skipping != 0) {
            const u32 next = group.pc + line_at(group.pc)->in.size;
            for_each_lane(skipping, [&](int lane) { executed[lane]++; });
            park({skipping, next, advance_it(group.it_state), group.depth});
            group.lanes &= ~skipping;
        }
        run_group(group, executed[0] + 1);
    }

    const Line *line_at(u32 pc) const {
        const u32 index = Flash::offset(pc) / 2;
        return index < program_.size() ? &program_[index] : nullptr;
    }

private:
    static constexpr u32 kLongApart = 1 << 16; // instructions
    static constexpr i32 kHurry = 1 << 20;     // a depth that no call reaches

    static constexpr i64 turn_of(i32 depth, u32 rank) { return rank - depth * (i64{1} << 32); }

    // Lanes that are nearly done stop waiting, since the others run faster by themselves.
    void hurry_late_groups() {
        steps_apart_ = 0;
        for (Group &group : groups_) {
            deepen(group, line_at(group.pc)->is_late && group.depth < kHurry / 2 ? kHurry : 0);
        }
    }

    static void deepen(Group &group, i32 by) {
        group.depth += by;
        group.turn += turn_of(by, 0);
    }

    Group take(std::size_t index) {
        const Group group = groups_[index];
        groups_[index] = groups_.back();
        groups_.pop_back();
        return group;
    }

    void depart(Group group, u64 lanes, Exit exit) {
        group.lanes = lanes;
        departures.push_back({group, exit});
    }

    // It waits until its own rank, or `least_rank`, has its turn.
    void park(Group group, u32 least_rank = 0) {
        if (group.lanes == 0) {
            return;
        }
        const Line *line = line_at(group.pc);
        if (line == nullptr) {
            const Exit exit = index(group.pc) != kAbsent ? Exit::Unusual : Exit::Crashed;
            return depart(group, group.lanes, group.pc == kHostAddress ? Exit::Returned : exit);
        }
        group.turn = turn_of(group.depth, std::max(line->rank, least_rank));
        for (Group &other : groups_) {
            if (other.pc == group.pc && other.it_state == group.it_state &&
                other.depth == group.depth) {
                other.lanes |= group.lanes;
                other.turn = std::max(other.turn, group.turn);
                return;
            }
        }
        groups_.push_back(group);
    }

    void run_group(Group group, u32 until) {
        const bool alone = (group.lanes & (group.lanes - 1)) == 0;
        u32 most = 0;
        if (alone) {
            select_for_one(group.lanes);
            most = executed[leader_];
        } else {
            select(group.lanes);
            for (int i = 0; i < kLanes; i++) {
                most = std::max(most, executed[i] & mask_[i]);
            }
        }
        if (most >= budget_) {
            const u64 hung = lanes_equal(executed, most) & group.lanes;
            depart(group, hung, Exit::Hung);
            group.lanes &= ~hung;
            return park(group);
        }
        const u32 steps =
            std::min(budget_ - most, (group.lanes & 1) != 0 ? until - executed[0] : ~0U);
        if (alone) {
            run_steps<Reach::One>(group, steps);
        } else if (groups_.empty()) {
            steps_apart_ = 0;
            run_steps<Reach::All>(group, steps);
        } else {
            const u32 before = executed[leader_];
            const int lane = leader_;
            run_steps<Reach::Some>(group, std::min(steps, kLongApart));
            steps_apart_ += executed[lane] - before;
        }
    }

    template <Reach R>
    [[gnu::noinline]] void run_steps(Group group, u32 steps);
    template <Reach R>
    bool run_other(const Line &line, Group &group, i64 others);
    template <Reach R>
    u64 run_selected(const Instruction &in, const Group &group);
    template <Reach R>
    void run_special(const Instruction &in);
    template <Reach R>
    bool jump(const Line &line, Group &group, u64 taken, i64 others);

    const std::vector<Line> &program_;
    u32 budget_;
    u32 steps_apart_ = 0; // for which some groups have waited
    std::vector<Group> groups_;
};

} // namespace pqlab

#include "glitch/flock_steps.h"
