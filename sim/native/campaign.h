// Many traces from one snapshot.
#pragma once

#include <atomic>

#include "machine.h"

namespace pqlab {

constexpr u32 kNoStage = ~u32{0};

struct Script {
    // Trace a function from its entry to its return. Otherwise trace while the trigger is high;
    // the run then ends at the first byte that the firmware transmits.
    bool is_call = false;
    u64 window_start = 0;
    u64 window_end = 0;
    u64 max_cycles = 0;
    std::vector<Region> inputs;
    std::vector<Region> outputs;
    Model model = Model::Standard;
    u64 tick_period = 0; // from the trigger to the window's end; 0 for no tick
    Rewiring rewiring;
};

// Some traces of one group. Each pointer is to `size` rows.
struct Task {
    Mode mode = Mode::Silent;
    u64 seed = 0;
    std::size_t size = 0;
    const u64 *indices = nullptr;
    const u8 *inputs = nullptr;
    u8 *outputs = nullptr; // optional; without it, a run ends with its window
    i16 *traces = nullptr; // optional
    Accumulators into;
    int lanes = kLanes;
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a program has only a few
class Campaign {
public:
    const Core<1> snapshot;
    const Script script;
    const std::vector<i16> noise_levels;
    Layout layout;
    std::vector<Centres> centres; // pairing: by sample, once they are known
    ChipWeights chip;
    Locks locks;
    std::atomic<bool> cancelled{false};

    Campaign(const Machine &machine, Script its_script, std::vector<i16> its_noise_levels)
        : snapshot(machine.core), script(std::move(its_script)),
          noise_levels(std::move(its_noise_levels)) {}

    std::size_t samples(Mode mode) const {
        if (mode == Mode::Chip) {
            return std::size_t{layout.cycles} * chip.phases;
        }
        return mode == Mode::Power ? layout.cycles : layout.term.size();
    }
};

std::size_t total_size(const std::vector<Region> &regions);

// One thread's cores. A survey extends the layout, so nothing else may run beside it.
class Worker {
public:
    explicit Worker(Campaign &campaign);
    ~Worker();

    const Campaign &campaign() const { return campaign_; }

    // Returns the counts of the task's traces that are not zero.
    Counts run(const Task &task);
    // The instructions of the last task, each counted once for the lanes that ran it together.
    u64 issued() const;

private:
    struct Batches;

    Campaign &campaign_;
    std::unique_ptr<Batches> batches_;
};

} // namespace pqlab
