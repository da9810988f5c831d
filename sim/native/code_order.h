// An order of a function's instructions in which the paths of a branch come before their join, and
// a loop before what follows it, wherever the compiler has put them. It is a weak topological order
// of the control flow graph (Bourdoncle, 1993).
#pragma once

#include <vector>

#include "flash.h"

namespace pqlab {

class CodeOrder {
public:
    struct Ranks {
        u32 own = 0;
        u32 after_loop = 0; // of a loop's head: a rank between its body and what follows. Else 0
    };

    // Of all that can be reached from `entry`, stepping over calls.
    CodeOrder(const Flash &flash, u32 entry);

    // Null if the address was not reached.
    const Ranks *find(u32 address) const {
        const u32 index = (address - first_) / 2;
        return index < ranks_.size() && ranks_[index].own != 0 ? &ranks_[index] : nullptr;
    }

private:
    u32 first_ = 0;
    std::vector<Ranks> ranks_; // by halfword from there
};

} // namespace pqlab
