// The fault-free run of one call, and plain runs with a glitch. Immutable, so threads share one.
#pragma once

#include "glitch/glitch.h"

namespace pqlab {

// What the rest of the fault-free run depends on, at some time.
struct Live {
    u64 registers = 0;
    u32 flags = 0;
    std::vector<u64> words; // a bit for each word of RAM
};

// What is known of one executed instruction.
enum Trait : u8 {
    kHasResult = 1 << 0,
    kExecuted = 1 << 1, // its condition held
    kDead = 1 << 2,     // nothing that follows depends on it
};

class Baseline {
public:
    // `start` is at the entry of a call that returns after `length` instructions. A run is judged
    // by r0 and `outputs`, and hangs if it takes more than `budget` instructions.
    Baseline(const Machine &start, u32 length, std::vector<Region> outputs, u32 budget);

    std::vector<Region> outputs;
    u32 budget;
    // By time.
    std::vector<u32> pcs;
    std::vector<u8> it_states;
    std::vector<u8> traits;
    // False if the run needs more than lanes have, such as a peripheral. Then `live` is empty.
    bool suits_lanes = true;
    u32 live_interval;
    std::vector<Live> live; // at each multiple of that
    Machine end;

    u32 length() const { return static_cast<u32>(pcs.size()); }
    const Machine &start() const { return snapshots_.front(); }
    // The last snapshot that is not after `time`.
    const Machine &snapshot(u32 time) const { return snapshots_[time / snapshot_interval_]; }
    // The calls that are under way at that snapshot.
    i32 depth(u32 time) const { return depths_[time / snapshot_interval_]; }
    u32 time_of(const Machine &machine) const {
        return static_cast<u32>(machine.core.instructions - start().core.instructions);
    }

    // Takes `machine`, which is on the fault-free run, through the glitch to its end.
    Ending run(Machine &machine, GlitchKind kind, Glitch glitch) const;
    Ending finish(Machine &machine) const;

private:
    void find_live(std::vector<u32> addresses, u32 first_fpu_use);

    u32 snapshot_interval_;
    std::vector<Machine> snapshots_;
    std::vector<i32> depths_;
};

// Whether lanes can run `in`, if its addresses are in RAM or flash.
bool lanes_can_run(const Instruction &in);

} // namespace pqlab
