// What stops the simulated chip: something it would refuse, or something that is not modelled.
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>

#include "lanes.h"

namespace pqlab {

struct Fault : std::runtime_error {
    explicit Fault(const std::string &cause) : std::runtime_error(cause) {}
    // Filled in by the core as the fault passes through it.
    u32 pc = 0;
    u32 lr = 0;
};

// SYSRESETREQ. Only a machine that has booted carries it out; for any other run it is the end.
struct ResetRequest : Fault {
    ResetRequest() : Fault("the firmware asks for a system reset") {}
};

inline std::string hex(u32 value) {
    char text[11];
    std::snprintf(text, sizeof text, "0x%08x", value);
    return text;
}

} // namespace pqlab
