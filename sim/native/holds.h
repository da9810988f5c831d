// The stretches of time for which PRIMASK holds interrupts off.
#pragma once

#include "lanes.h"

namespace pqlab {

struct Hold {
    u64 cycles = 0;
    u32 address = 0; // of the instruction that set PRIMASK
};

class Holds {
public:
    void begin(u64 now, u32 address) {
        since_ = now;
        address_ = address;
    }

    void end(u64 now) {
        if (now - since_ > longest_.cycles) {
            longest_ = {now - since_, address_};
        }
    }

    // Forgets the past. A hold that is under way counts from now.
    void restart(u64 now) {
        since_ = now;
        longest_ = {};
    }

    Hold longest() const { return longest_; }

private:
    u64 since_ = 0;
    u32 address_ = 0;
    Hold longest_;
};

} // namespace pqlab
