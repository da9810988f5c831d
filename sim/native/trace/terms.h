// The terms of the leakage model. docs/reference/leakage-models.md defines each.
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
    // Only in the strict model.
    kOperandPair,
    kForwarding,
    kShifterInOut,
    kShifterOutput,
    kLatchShifted,
    kDecodePort,
    kReadPort,
    // The pairing model's: one for each term up to kMemoryOverwrite, in that order, and one more.
    kFirstPaired,
    kSquareBus = kFirstPaired + kMemoryOverwrite + 1,
    kTerms,
};

// Which terms a campaign has. The power model sums the standard ones.
enum class Model : u8 { Standard, Strict, Pairing };

constexpr std::array<const char *, kTerms> kTermNames{
    "weight-a",
    "weight-b",
    "weight-c",
    "weight-result",
    "register-overwrite",
    "latch-a",
    "latch-b",
    "latch-c",
    "result-bus",
    "write-back-bus",
    "load-bus",
    "data-bus",
    "store-bus",
    "memory-overwrite",
    "address-bus",
    "flags",
    "operand-pair",
    "forwarding",
    "shifter-in-out",
    "shifter-output",
    "latch-shifted",
    "decode-port",
    "read-port",
    "square-a",
    "square-b",
    "square-c",
    "square-result",
    "pair-register-overwrite",
    "pair-latch-a",
    "pair-latch-b",
    "pair-latch-c",
    "pair-result-bus",
    "pair-write-back-bus",
    "pair-load-bus",
    "pair-data-bus",
    "pair-store-bus",
    "pair-memory-overwrite",
    "square-bus",
};

} // namespace pqlab
