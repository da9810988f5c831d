// The buses over which the core reaches data, and what each holds between accesses.
//
// The address alone picks the bus. On the STM32F4, flash and the core-coupled RAM are on the D-bus,
// and SRAM and the peripherals on the S-bus (RM0090, 2.1.2 and 2.1.3). The core's own registers
// are on its private peripheral bus. An access on one leaves the others' last values standing.
#pragma once

#include "lanes.h"

namespace pqlab {

enum Bus : u8 { kDBus, kSBus, kPrivateBus, kBuses };

constexpr Bus bus_of(u32 address) {
    if (address < 0x20000000) {
        return kDBus;
    }
    return address - 0xe0000000 < 0x100000 ? kPrivateBus : kSBus;
}

template <int W>
struct BusLatches {
    Vec<W> loaded{};
    Vec<W> stored{};
    Vec<W> mixed{};
    Address<W> address{{}, 0, true};
    // Which word the data lines hold. `mixed` is for lanes that differ in that.
    enum class Last : u8 { Loaded, Stored, Mixed } last = Last::Loaded;

    const Vec<W> &data() const {
        return last == Last::Loaded ? loaded : last == Last::Stored ? stored : mixed;
    }

    void mix() {
        if (last != Last::Mixed) {
            copy(mixed, data());
            last = Last::Mixed;
        }
    }

    void take_lane(const BusLatches<kLanes> &batch, int lane) {
        loaded[0] = batch.loaded[lane];
        stored[0] = batch.stored[lane];
        address = {{}, batch.address.at(lane), true};
        mixed[0] = batch.data()[lane];
        last = Last::Mixed;
    }
};

} // namespace pqlab
