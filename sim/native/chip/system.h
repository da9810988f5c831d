// The core's own registers at 0xe0000000: the cycle counter and the system control block.
#pragma once

#include "chip/clocks.h"
#include "fault.h"

namespace pqlab {

class System {
public:
    bool fpu_enabled() const { return (cpacr_ & kFpuAccess) == kFpuAccess; }
    void enable_fpu() { cpacr_ = kFpuAccess; }
    bool traps_unaligned() const { return (ccr_ & 8) != 0; }
    bool traps_zero_divisor() const { return (ccr_ & 16) != 0; }

    u32 access(const Access &access) {
        switch (access.address) {
        case 0xe0001000:
            count_until(access.now);
            return access.plain(dwt_control_, tracing() ? 1 : 0);
        case 0xe0001004:
            count_until(access.now);
            return access.plain(cycle_count_, tracing() ? ~u32{0} : 0);
        case 0xe000edfc:
            count_until(access.now);
            return access.plain(demcr_, kTraceEnable);
        case 0xe000ed00:
            return 0x410fc241; // CPUID: Cortex-M4 r0p1
        case 0xe000ed08:
            return access.plain(vtor_, 0x3fffff80);
        case 0xe000ed0c:
            return application_control(access);
        case 0xe000ed14:
            return access.plain(ccr_, 0x31b);
        case 0xe000ed88:
            return access.plain(cpacr_, kFpuAccess);
        default:
            access.unmodelled();
        }
    }

private:
    static constexpr u32 kFpuAccess = 0xf << 20;
    static constexpr u32 kTraceEnable = 1U << 24;

    bool tracing() const { return (demcr_ & kTraceEnable) != 0; }

    void count_until(u64 now) {
        if (tracing() && (dwt_control_ & 1) != 0) {
            cycle_count_ += static_cast<u32>(now - counted_until_);
        }
        counted_until_ = now;
    }

    u32 application_control(const Access &access) {
        if (access.is_write && access.value >> 16 == 0x05fa) {
            if ((access.value & 4) != 0) {
                throw Fault("the firmware asks for a system reset");
            }
            access.plain(aircr_, 0x700);
        }
        return aircr_;
    }

    u32 dwt_control_ = 0x40000000;
    u32 cycle_count_ = 0;
    u64 counted_until_ = 0;
    u32 demcr_ = 0;
    u32 vtor_ = 0;
    u32 aircr_ = 0xfa050000;
    u32 ccr_ = 0x200;
    u32 cpacr_ = 0;
};

} // namespace pqlab
