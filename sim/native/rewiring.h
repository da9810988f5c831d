// Puts parts of RAM on another bus, as if they had been linked into the other memory.
//
// The bus is all that tells SRAM from core-coupled RAM in the models. So one image serves for every
// placement, even with a stack that the 64 KB of core-coupled RAM could not hold.
#pragma once

#include <vector>

#include "ram.h"
#include "trace/buses.h"

namespace pqlab {

struct Rewiring {
    // The first that holds an address decides.
    std::vector<std::pair<Region, Bus>> regions;

    Bus bus(u32 address) const {
        for (const auto &[region, its_bus] : regions) {
            if (region.contains(address)) {
                return its_bus;
            }
        }
        return bus_of(address);
    }

    // The part of `memory` around `address` that is certain to be on one bus.
    Region on_one_bus(Region memory, u32 address) const {
        for (const auto &[region, its_bus] : regions) {
            memory.cut(region.base, address);
            memory.cut(region.base + region.size, address);
        }
        return memory;
    }
};

} // namespace pqlab
