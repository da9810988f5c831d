// The memory protection unit (ARMv7-M, B3.5).
#pragma once

#include <array>

#include "chip/clocks.h"

namespace pqlab {

enum class Use : u8 { Read, Write, Execute };

class Mpu {
public:
    bool enabled() const { return (control_ & 1) != 0; }

    bool allows(u32 address, Use use, bool privileged) const {
        if (address >= 0xe0000000) {
            return true;
        }
        for (int i = kRegions - 1; i >= 0; i--) {
            const u32 attributes = attributes_[i];
            const u32 size_bits = ((attributes >> 1) & 31) + 1;
            if ((attributes & 1) == 0 || u64{address ^ base_[i]} >> size_bits != 0) {
                continue;
            }
            if (size_bits >= 8 &&
                ((attributes >> (8 + ((address >> (size_bits - 3)) & 7))) & 1) != 0) {
                continue; // a disabled subregion
            }
            // Bit AP of each constant says whether that access is allowed.
            const u32 allowed =
                use == Use::Write ? (privileged ? 0x0e : 0x08) : (privileged ? 0xee : 0xcc);
            const bool never_executes = use == Use::Execute && (attributes & 1U << 28) != 0;
            return ((allowed >> ((attributes >> 24) & 7)) & 1) != 0 && !never_executes;
        }
        return privileged && (control_ & 4) != 0; // PRIVDEFENA
    }

    // 0xe000ed90 to 0xe000edbb. The last six registers are aliases of RBAR and RASR.
    u32 access(const Access &access) {
        switch (access.address & 0xff) {
        case 0x90:
            return kRegions << 8;
        case 0x94:
            return access.plain(control_, 7);
        case 0x98:
            return access.plain(number_, kRegions - 1);
        default:
            if ((access.address & 4) == 0) {
                return access.plain(attributes_.at(number_), 0x173fff3f);
            }
            if (access.is_write && (access.value & 16) != 0) {
                number_ = access.value & (kRegions - 1);
            }
            return access.plain(base_.at(number_), ~31U) | number_;
        }
    }

private:
    static constexpr int kRegions = 8;

    u32 control_ = 0;
    u32 number_ = 0;
    std::array<u32, kRegions> base_{};
    std::array<u32, kRegions> attributes_{};
};

} // namespace pqlab
