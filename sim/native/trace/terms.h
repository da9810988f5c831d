// The terms of the leakage model. docs/leakage.md defines each.
#pragma once

#include <array>

#include "lanes.h"

namespace pqlab {

// Terms that often measure the same transition are neighbours: see Sample.
enum Term : u8 {
    kWeightA,
    kWeightB,
    kWeightC,
    kWeightResult,
    kRegisterOverwrite,
    kLatchA,
    kLatchB,
    kLatchC,
    kResultBus,
    kWriteBackBus,
    kLoadBus,
    kDataBus,
    kStoreBus,
    kMemoryOverwrite,
    kAddressBus,
    kFlags,
    kTerms,
};

constexpr std::array<const char *, kTerms> kTermNames{
    "weight-a",           "weight-b",         "weight-c",    "weight-result",
    "register-overwrite", "latch-a",          "latch-b",     "latch-c",
    "result-bus",         "write-back-bus",   "load-bus",    "data-bus",
    "store-bus",          "memory-overwrite", "address-bus", "flags",
};

} // namespace pqlab
