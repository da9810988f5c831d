// Which bits of an arithmetic instruction's results may depend on a secret.
//
// A taint has a one for each such bit. A rule is sound if, whatever the tainted bits of the
// operands are, the untainted bits of the results stay what they are. Rules may use untainted
// values.
#pragma once

#include "arithmetic.h"

namespace pqlab {

constexpr u32 kAllSecret = ~u32{0};

// A value and its taint.
struct Word {
    u32 value;
    u32 taint;

    u32 least() const { return value & ~taint; }
    u32 most() const { return value | taint; }
    Word operator~() const { return {~value, taint}; }
};

// The registers of a core, or their taints, with the APSR beside them.
struct RegisterFile {
    const Vec<1> *r;
    const Vec<1> &apsr;

    u32 operator[](u8 number) const { return number == kNone ? 0 : r[number][0]; }
};

struct ResultTaints {
    u32 low;   // of rd
    u32 high;  // of rd2
    u32 flags; // of the APSR afterwards
};

ResultTaints arithmetic_taints(const Instruction &in, RegisterFile values, RegisterFile taints,
                               bool set_flags);

// The flags that `in` may change.
u32 flags_written(const Instruction &in, bool set_flags);

// Whether the tainted flags decide if `condition` holds.
bool condition_is_secret(u32 condition, Word apsr);

} // namespace pqlab
