// One chip, driven by the host: it boots, talks over its UART and serves as a campaign's snapshot.
#pragma once

#include <map>

#include "core.h"

namespace pqlab {

// Bytes of one lane's memory. Both throw std::out_of_range where there is no such memory.
template <int W>
void read_bytes(const Core<W> &core, int lane, u32 address, u8 *out, std::size_t size) {
    for (std::size_t done = 0; done < size;) {
        const u32 at = address + static_cast<u32>(done);
        const u32 index = core.ram.index(at);
        if (index == Ram<W>::kAbsent && !Flash::contains(at)) {
            throw std::out_of_range("there is no memory at " + hex(at));
        }
        const u32 word =
            index != Ram<W>::kAbsent ? core.ram.word(index)[lane] : core.flash->word(at);
        for (u32 byte = at & 3; byte < 4 && done < size; byte++) {
            out[done++] = static_cast<u8>(word >> (8 * byte));
        }
    }
}

template <int W>
void write_bytes(Core<W> &core, int lane, u32 address, const u8 *data, std::size_t size) {
    for (std::size_t done = 0; done < size;) {
        const u32 at = address + static_cast<u32>(done);
        const u32 index = core.ram.index(at);
        if (index == Ram<W>::kAbsent) {
            throw std::out_of_range("there is no RAM at " + hex(at));
        }
        u32 &word = core.ram.writable(index)[lane];
        for (u32 byte = at & 3; byte < 4 && done < size; byte++) {
            word = blend(0xffU << (8 * byte), u32{data[done++]} << (8 * byte), word);
        }
    }
}

class Machine {
public:
    Core<1> core;
    // Of the last time the trigger was high.
    u64 window_cycles = 0;
    u64 window_instructions = 0;
    Hold window_hold;     // the longest
    bool reboots = false; // whether `run` carries out the firmware's request for a reset

    Machine(std::vector<u8> flash, Region extra_ram, u32 hse_hz, Cpu cpu);

    // A system reset. Flash and RAM are kept, but for what the flash was changing.
    void reset(bool by_software);

    u32 run(u64 until, u32 stop_on);
    // One instruction, and no exception. Returns its events.
    u32 step();
    // Runs to the host's return address, or to `until`, and gives the cycles spent at each address.
    std::map<u32, u64> profile(u64 until);

private:
    u32 run_or_reset(u64 until, u32 stop_on);

    u64 rose_at_cycle_ = 0;
    u64 rose_at_instruction_ = 0;
};

} // namespace pqlab
