// Runs many glitches of one call, each by itself, and collects how they end.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "glitch/program.h"

namespace pqlab {

// The distinct values that one output has taken, numbered from 0, which is the fault-free one.
class Distinct {
public:
    std::vector<const std::string *> values;

    u32 number(const std::string &value) {
        const auto [entry, is_new] = numbers_.try_emplace(value, values.size());
        if (is_new) {
            values.push_back(&entry->first);
        }
        return entry->second;
    }

private:
    std::unordered_map<std::string, u32> numbers_;
};

struct Endings {
    // For each glitch: its `Ending`, r0, and the number of each output's value.
    std::vector<u32> rows;
    std::vector<Distinct> outputs;
};

class Sweeper {
public:
    Sweeper(const Baseline &baseline, const std::vector<Line> &program);
    Sweeper(const Sweeper &) = delete;
    Sweeper &operator=(const Sweeper &) = delete;
    ~Sweeper();

    // With `plainly`, each runs alone from the call's entry.
    Endings run(GlitchKind kind, const std::vector<Glitch> &glitches, bool plainly);

private:
    class Work;
    std::unique_ptr<Work> work_;
};

} // namespace pqlab
