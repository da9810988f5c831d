#include "chip/usart.h"

#include <algorithm>

#include "fault.h"

namespace pqlab {

u32 Usart::bus_cycles_per_bit() const {
    const bool oversample_by_8 = (cr1_ & 1U << 15) != 0;
    return oversample_by_8 ? (brr_ >> 4) * 8 + (brr_ & 7) : brr_;
}

void Usart::reset() {
    Usart fresh;
    fresh.input_ = input_.substr(sent_);
    fresh.output_ = std::move(output_);
    fresh.idle_polls_ = idle_polls_;
    *this = std::move(fresh);
}

void Usart::send(const std::string &bytes, u64 now) {
    receive_until(now);
    input_.erase(0, sent_);
    sent_ = 0;
    input_ += bytes;
}

void Usart::receive_until(u64 now) {
    while (is_on(kReceive) && sent_ < input_.size()) {
        if (now < frame_start_ + frame_cycles_) {
            return;
        }
        frame_start_ += frame_cycles_;
        overrun_ |= full_;
        received_ = full_ ? received_ : static_cast<u8>(input_[sent_]);
        full_ = true;
        sent_++;
    }
    frame_start_ = now;
}

void Usart::transmit(u8 byte, u64 now) {
    if (!is_on(kTransmit)) {
        throw Fault("a byte is written to a USART whose transmitter is off");
    }
    if (now < empty_at_) {
        throw Fault("a byte is written to the USART before TXE, which loses the one before");
    }
    empty_at_ = std::max(now, complete_at_);
    complete_at_ = empty_at_ + frame_cycles_;
    output_.push_back(static_cast<char>(byte));
}

bool Usart::requests_interrupt(u64 now) {
    receive_until(now);
    return has_interrupts() && (status(now) & cr1_ & kInterrupts) != 0;
}

u64 Usart::next_change(u64 now) const {
    const u64 arrival =
        is_on(kReceive) && sent_ < input_.size() ? frame_start_ + frame_cycles_ : kNever;
    const u64 departure = empty_at_ > now ? empty_at_ : complete_at_ > now ? complete_at_ : kNever;
    return has_interrupts() ? std::min(arrival, departure) : kNever;
}

u32 Usart::status(u64 now) const {
    return (now >= empty_at_ ? 0x80 : 0) | (now >= complete_at_ ? 0x40 : 0) | (full_ ? 0x20 : 0) |
           (overrun_ ? 0x08 : 0);
}

u32 Usart::access(const Access &access, u32 divider) {
    receive_until(access.now);
    u32 value = 0;
    switch (access.offset()) {
    case 0x00:
        full_ &= !access.is_write || (access.value & 0x20) != 0;
        idle_polls_ += drained() && access.now >= complete_at_ ? 1 : 0;
        return status(access.now);
    case 0x04:
        if (access.is_write) {
            transmit(static_cast<u8>(access.value), access.now);
        } else {
            full_ = overrun_ = false;
        }
        return received_;
    case 0x08:
        value = access.plain(brr_, 0xffff);
        break;
    case 0x0c:
        value = access.plain(cr1_, 0xbfff);
        break;
    case 0x10:
        value = access.plain(cr2_, 0x7f6f);
        break;
    case 0x14:
        return access.plain(cr3_, 0xfff);
    default:
        access.unmodelled();
    }
    const u32 bits = 10 + ((cr1_ >> 12) & 1) + ((cr2_ >> 13) & 1); // a ninth bit, a second stop bit
    frame_cycles_ = u64{bits} * bus_cycles_per_bit() * divider;
    return value;
}

} // namespace pqlab
