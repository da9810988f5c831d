// How the lanes of a batch part, wait and join again.
//
// Registers, latches and RAM stay where they are, as the party that runs writes only its own lanes.
// All parties share the chip. A party that needs it waits for the others, and the lanes that then
// differ in their path or their time are sent away, to finish one by one.
#pragma once

#include "batch.h"

namespace pqlab {

// Makes the party that runs the last of those that wait.
template <int W>
Party &Batch<W>::suspend() {
    const bool may_share_cycle =
        task_->mode >= Mode::Power && core_.timing.may_be_free(core_.certain_next(core_), core_.pc);
    Party &party = waiting_.emplace_back();
    party.lanes = core_.lanes.bits();
    party.depth = turns_.depth;
    party.loading = probe_.strict.loading;
    party.parted_at = parted_at_;
    party.flow = core_;
    party.progress = progress_;
    probe_.recorder.suspend(party.recorder, may_share_cycle);
    return party;
}

template <int W>
void Batch<W>::remove(std::size_t index) {
    if (index + 1 < waiting_.size()) {
        waiting_[index] = waiting_.back();
    }
    waiting_.pop_back();
}

template <int W>
void Batch<W>::resume(std::size_t index) {
    const Party &party = waiting_[index];
    const Turns::Key key = party.key;
    core_.lanes.assign(party.lanes, waiting_.size() > 1);
    static_cast<Flow &>(core_) = party.flow;
    turns_.depth = party.depth;
    probe_.strict.loading = party.loading;
    probe_.recorder.resume(party.recorder);
    parted_at_ = party.parted_at;
    progress_ = party.progress;
    attach_probe();
    remove(index);

    turns_.next_waiting = Turns::kLast;
    for (Party &other : waiting_) {
        if (other.key == key && key != Turns::kLast) { // it too goes round its loop
            other.key = turns_.locate(other.flow.pc);
        }
        turns_.next_waiting = std::min(turns_.next_waiting, other.key);
    }
}

template <int W>
void Batch<W>::resume_first() {
    const auto behind = [](const Party &a, const Party &b) { return a.key < b.key; };
    resume(std::min_element(waiting_.begin(), waiting_.end(), behind) - waiting_.begin());
}

// Not if the chip may change by itself, or through an instruction that does not claim it.
template <int W>
bool Batch<W>::can_wait() const {
    const Peripherals &io = core_.io;
    return core_.apart.active() ||
           (script_.tick_period == 0 && core_.cycles < io.attention && !io.flash.busy() &&
            io.system.nvic.current == 0 && (io.system.fpccr & System::kLazyPending) == 0);
}

template <int W>
void Batch<W>::part(u64 waiting) {
    if constexpr (W > 1) {
        if (waiting_.empty()) {
            turns_.anchor(core_.pc);
        }
        Party &party = suspend();
        const u64 others = party.lanes ^ waiting;
        if (!can_wait()) {
            send_away(party, count_lanes(waiting) <= count_lanes(others) ? waiting : others);
            return resume(0);
        }
        if (!core_.apart.active()) {
            core_.apart.begin(core_.io, core_.cycles);
        }
        party.parted_at = core_.instructions;
        waiting_.emplace_back(party).lanes = others;
        party.lanes = waiting;
        party.key = turns_.locate(core_.pc);
        resume(waiting_.size() - 1);
    }
}

template <int W>
bool Batch<W>::can_join(const Party &ours, const Party &theirs) const {
    // Lanes that have run nothing since they parted would only part again.
    const auto has_moved = [](const Party &p) { return p.flow.instructions != p.parted_at; };
    if (ours.key != theirs.key) {
        return false;
    }
    const Instruction *next = core_.certain_next(ours.flow);
    return has_moved(ours) && has_moved(theirs) && ours.flow.can_join(theirs.flow, next) &&
           ours.recorder.can_join(theirs.recorder) && ours.progress == theirs.progress &&
           (ours.loading == theirs.loading || (next != nullptr && next->op != Op::Store));
}

template <int W>
void Batch<W>::join(Party &ours, const Party &theirs) {
    const bool later = theirs.flow.cycles > ours.flow.cycles;
    const u64 cycles = std::max(ours.flow.cycles, theirs.flow.cycles);
    add_in_lanes(core_.apart.lag, later ? ours.lanes : theirs.lanes,
                 static_cast<u32>(cycles - (later ? ours : theirs).flow.cycles));
    ours.flow.cycles = cycles;
    probe_.recorder.join(ours.recorder, theirs.recorder, theirs.lanes);
    ours.lanes |= theirs.lanes;
}

// The last of the parties that wait joins another at the same place, if there is one.
template <int W>
void Batch<W>::settle() {
    for (std::size_t i = waiting_.size() - 1; i-- > 0;) {
        if (can_join(waiting_[i], waiting_.back())) {
            join(waiting_[i], waiting_.back());
            return waiting_.pop_back();
        }
    }
}

// The party that runs has come as far as `key`.
template <int W>
void Batch<W>::take_turns(Turns::Key key) {
    suspend().key = key;
    settle();
    resume_first();
}

template <int W>
void Batch<W>::fork() {
    const Fork &fork = core_.fork;
    if (waiting_.empty()) {
        turns_.anchor(fork.from);
    }
    const u32 recorded = probe_.recorder.prolong(fork.lanes, fork.more_cycles);
    Party &rest = suspend();
    Party takers = rest;
    rest.lanes ^= fork.lanes;
    rest.key = turns_.arrive(fork.from, core_.pc);
    settle();

    takers.lanes = fork.lanes;
    takers.flow.pc = fork.target;
    takers.flow.timing = fork.timing;
    takers.flow.cycles += fork.more_cycles;
    takers.recorder.cycle += recorded;
    waiting_.push_back(takers);
    if (task_->mode >= Mode::Power) { // closes their further cycles, so that they can join others
        resume(waiting_.size() - 1);
        suspend();
    }
    waiting_.back().key = turns_.arrive(fork.from, fork.target);
    settle();
    resume_first();
}

// Each call takes a step toward one party whose lanes agree on the time. The core then tries again.
template <int W>
void Batch<W>::claim_chip() {
    if (!waiting_.empty()) {
        const bool all_claim = turns_.next_waiting == Turns::kLast;
        const std::size_t others = waiting_.size();
        suspend();
        settle();
        if (all_claim && waiting_.size() > others) {
            const auto fewer = [](const Party &a, const Party &b) {
                return count_lanes(a.lanes) < count_lanes(b.lanes);
            };
            const auto smallest = std::min_element(waiting_.begin(), waiting_.end(), fewer);
            send_away(*smallest, smallest->lanes);
            remove(smallest - waiting_.begin());
        }
        return resume_first();
    }

    u64 staying = 0;
    for_each_lane(core_.lanes.bits(), [&](int lane) {
        const u64 alike = core_.apart.like(lane, core_.cycles, core_.lanes);
        staying = count_lanes(alike) > count_lanes(staying) ? alike : staying;
    });
    Party &party = suspend();
    send_away(party, party.lanes ^ staying);
    core_.apart.hand_over(__builtin_ctzll(staying), party.flow.cycles, core_.io);
    core_.apart.reset();
    resume(0);
}

template <int W>
void Batch<W>::send_away(Party &party, u64 lanes) {
    for_each_lane(lanes, [&](int lane) { spare_->finish_lane(*this, party, lane); });
    party.lanes ^= lanes;
}

template <int W>
void Batch<W>::finish_lane(const Batch<kLanes> &batch, const Party &party, int lane) {
    const Core<kLanes> &wide = batch.core_;
    task_ = batch.task_;
    first_ = batch.first_ + lane;

    static_cast<CoreState &>(core_) = wide;
    static_cast<Flow &>(core_) = party.flow;
    wide.apart.hand_over(lane, core_.cycles, core_.io);
    for (int i = 0; i < Core<W>::kVectors; i++) {
        core_.r[i][0] = wide.r[i][lane];
    }
    core_.ram.revert(campaign_.snapshot.ram);
    wide.ram.for_each_written([&](u32 i) { core_.ram.writable(i)[0] = wide.ram.word(i)[lane]; });
    core_.random = wide.random.of_lane(lane);

    runs_.assign(1, *party.progress.runs);
    progress_ = party.progress;
    progress_.runs = &runs_.back();
    triggered_at_[0] = batch.triggered_at_[lane];

    probe_.take_lane(batch.probe_, lane);
    probe_.strict.loading = party.loading;
    probe_.recorder.take_lane(batch.probe_.recorder, party.recorder, lane);
    attach_probe();
    advance();
}

} // namespace pqlab
