#include "tick.h"

#include "core.h"

namespace pqlab {

u32 tick_cycles() {
    Timing timing;
    u32 cycles = kEntryCycles + kReturnCycles;
    for (u32 address = kTickHandlerAddress; in_tick_handler(address);) {
        const Instruction in = tick_instruction(address, true);
        Outcome outcome;
        outcome.jumps = in.op == Op::BranchExchange;
        cycles += timing.charge(in, address, outcome);
        address += in.size;
    }
    return cycles;
}

} // namespace pqlab
