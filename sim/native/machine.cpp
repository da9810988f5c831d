#include "machine.h"

namespace pqlab {

Machine::Machine(std::vector<u8> flash, Region extra_ram, u32 hse_hz, Cpu cpu)
    : core({extra_ram, cpu == Cpu::CortexM4}) {
    core.flash = std::make_shared<const Flash>(std::move(flash), cpu);
    core.io.system.cpu = core.io.clocks.cpu = core.timing.cpu = cpu;
    core.io.clocks.hse_hz = hse_hz;
}

u32 Machine::run(u64 until, u32 stop_on) {
    for (;;) {
        const u32 events = core.run(until, stop_on | kTriggerRose | kTriggerFell);
        if ((events & kTriggerRose) != 0) {
            rose_at_cycle_ = core.cycles;
            rose_at_instruction_ = core.instructions;
            core.holds.restart(core.cycles);
        } else if ((events & kTriggerFell) != 0) {
            window_cycles = core.cycles - rose_at_cycle_;
            window_instructions = core.instructions - rose_at_instruction_;
            if (core.primask != 0) {
                core.holds.end(core.cycles);
            }
            window_hold = core.holds.longest();
        }
        if (events == 0 || (events & stop_on) != 0) {
            return events & stop_on;
        }
    }
}

u32 Machine::step() {
    try {
        core.step();
        return std::exchange(core.io.events, 0);
    } catch (Fault &fault) {
        core.locate(fault);
        throw;
    }
}

std::map<u32, u64> Machine::profile(u64 until) {
    std::map<u32, u64> spent;
    while (core.cycles < until && core.pc != kHostAddress) {
        const u64 before = core.cycles;
        u64 &here = spent[core.pc];
        step();
        here += core.cycles - before;
    }
    return spent;
}

} // namespace pqlab
