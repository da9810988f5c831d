// The registers that program and erase the flash (RM0090, 3.6 and 3.9). They say what is to change
// and when. The core then changes the cells, between two instructions.
#pragma once

#include "chip/clocks.h"
#include "chip/systick.h"
#include "flash.h"
#include "stream.h"

namespace pqlab {

class FlashInterface {
public:
    static constexpr u32 kBase = 0x40023c00;
    static constexpr u32 kControlAddress = kBase + 0x10;

    u32 protected_sectors = 0; // a bit for each. Option bytes, which only the host can change

    // Every register but FLASH_ACR, which belongs with the clocks.
    u32 access(const Access &access, u32 core_hz);
    // A store of the low `bytes` of `data` to the flash.
    void program(u32 address, u32 bytes, u32 data, u64 now, u32 core_hz);

    bool locked() const { return (control_ & kLock) != 0; }
    bool busy() const { return done_at_ != kNever; }
    u64 done_at() const { return done_at_; }
    bool requests_interrupt() const { return (status_ & (control_ >> 24) & 3) != 0; }

    // These end the operation under way: in its time, or early, as a reset does.
    void finish(Flash &cells);
    void abort(Flash &cells, u64 now, const Stream<1> &chance);

private:
    static constexpr u32 kLock = 1U << 31;

    enum class Keys : u8 { None, First, LockedUp };

    void take_key(const Access &access);
    void erase(u64 now, u32 core_hz);
    u32 parallelism() const;
    void begin(u64 now, u64 microseconds, u32 core_hz);
    void refuse(u32 flag);

    u32 control_ = kLock;
    u32 status_ = 0;
    Keys keys_ = Keys::None;

    // The operation under way.
    u64 began_at_ = 0;
    u64 done_at_ = kNever;
    u32 address_ = 0;
    u32 erased_bytes_ = 0; // 0 when it programs
    u32 word_ = 0;         // its zeros are the bits to program
};

} // namespace pqlab
