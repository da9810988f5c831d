// The SysTick timer (ARMv7-M, B3.3). It is brought up to date when looked at, not every cycle.
#pragma once

#include "chip/clocks.h"

namespace pqlab {

constexpr u64 kNever = ~u64{0};

class SysTick {
public:
    // Returns whether it has asked for its exception since the last call.
    bool advance(u64 now) {
        u64 ticks = (now - updated_) / divider();
        updated_ += ticks * divider();
        if ((control_ & kEnable) == 0) {
            return false;
        }
        bool wrapped = value_ != 0 && ticks >= value_;
        const u64 to_zero = ticks < value_ ? ticks : value_;
        value_ -= static_cast<u32>(to_zero);
        ticks -= to_zero;
        if (ticks != 0 && reload_ != 0) {
            const u64 period = u64{reload_} + 1;
            wrapped |= ticks >= period;
            value_ = static_cast<u32>((period - ticks % period) % period);
        }
        counted_ |= wrapped;
        return wrapped && (control_ & kInterrupt) != 0;
    }

    u64 next_interrupt() const {
        const bool stopped = value_ == 0 && reload_ == 0;
        if ((control_ & kEnable) == 0 || (control_ & kInterrupt) == 0 || stopped) {
            return kNever;
        }
        return updated_ + divider() * (value_ != 0 ? value_ : u64{reload_} + 1);
    }

    // Call `advance` first.
    u32 access(const Access &access) {
        switch (access.address & 15) {
        case 0: {
            const u32 flag = counted_ ? 1U << 16 : 0;
            counted_ &= access.is_write;
            return access.plain(control_, 7) | flag;
        }
        case 4:
            return access.plain(reload_, 0xffffff);
        case 8:
            if (access.is_write) {
                value_ = 0;
                counted_ = false;
            }
            return value_;
        default:
            return 0x4000493e; // CALIB: 18750 (RM0090, 12.1.2)
        }
    }

private:
    static constexpr u32 kEnable = 1;
    static constexpr u32 kInterrupt = 2;

    u64 divider() const { return (control_ & 4) != 0 ? 1 : 8; }

    u32 control_ = 0;
    u32 reload_ = 0;
    u32 value_ = 0;
    bool counted_ = false;
    u64 updated_ = 0;
};

} // namespace pqlab
