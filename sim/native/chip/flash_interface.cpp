#include "chip/flash_interface.h"

#include "fault.h"

namespace pqlab {
namespace {

constexpr u32 kKeys[2] = {0x45670123, 0xcdef89ab};

// FLASH_CR
constexpr u32 kProgram = 1U << 0;
constexpr u32 kSectorErase = 1U << 1;
constexpr u32 kMassErase = 1U << 2;
constexpr u32 kStart = 1U << 16;
constexpr u32 kEndInterrupt = 1U << 24;
constexpr u32 kErrorInterrupt = 1U << 25;
constexpr u32 kControlBits = 0x8301037f;

// FLASH_SR
constexpr u32 kEnd = 1U << 0;
constexpr u32 kOperationError = 1U << 1;
constexpr u32 kProtectionError = 1U << 4;
constexpr u32 kAlignmentError = 1U << 5;
constexpr u32 kParallelismError = 1U << 6;
constexpr u32 kSequenceError = 1U << 7;
constexpr u32 kBusy = 1U << 16;

constexpr u32 kFactoryOptions = 0x0fffaaed;
constexpr u32 kRowBytes = 16;
constexpr u32 kLeastHz = 1'000'000;

// Where each sector begins, in KB, and where the last ends (RM0090, table 5).
constexpr u32 kSectors = 12;
constexpr u32 kSectorKb[kSectors + 1] = {0,   16,  32,  48,  64,  128, 256,
                                         384, 512, 640, 768, 896, 1024};

// The typical times of the STM32F405's datasheet (DS8626, table 40).
constexpr u64 kProgramMicroseconds = 16;

u64 erase_milliseconds(u32 kb, u32 parallelism) {
    // For 16 KB, 64 KB, 128 KB and all the flash; with x8, x16 and x32.
    constexpr u64 kTimes[4][3] = {
        {400, 300, 250}, {1200, 700, 550}, {2000, 1300, 1000}, {16000, 11000, 8000}};
    return kTimes[kb == 16 ? 0 : kb == 64 ? 1 : kb == 128 ? 2 : 3][parallelism];
}

u32 sector_of(u32 address) {
    u32 sector = 0;
    while (Flash::offset(address) >= 1024 * kSectorKb[sector + 1]) {
        sector++;
    }
    return sector;
}

} // namespace

u32 FlashInterface::access(const Access &access, u32 core_hz) {
    switch (access.offset()) {
    case 0x04:
        if (access.is_write) {
            take_key(access);
        }
        return 0;
    case 0x0c:
        status_ &= access.is_write ? ~(access.value & access.mask) : ~0U;
        return status_ | (busy() ? kBusy : 0);
    case 0x10:
        if (access.is_write && busy()) { // the core waits before any store that it can foresee
            throw Fault("this kind of write to FLASH_CR during an operation is not modelled");
        }
        if (access.is_write && !locked() && (access.plain(control_, kControlBits) & kStart) != 0) {
            control_ &= ~kStart;
            erase(access.now, core_hz);
        }
        return control_ | (busy() && erased_bytes_ != 0 ? kStart : 0);
    case 0x14:
        if (!access.is_write) {
            return kFactoryOptions & ~(protected_sectors << 16);
        }
        [[fallthrough]];
    default:
        access.unmodelled();
    }
}

void FlashInterface::take_key(const Access &access) {
    if (!locked() || keys_ == Keys::LockedUp || access.mask != ~0U ||
        access.value != kKeys[keys_ == Keys::First ? 1 : 0]) {
        keys_ = Keys::LockedUp;
        control_ |= kLock;
        throw Fault("a wrong sequence of keys in FLASH_KEYR is a bus error, and locks FLASH_CR "
                    "until the next reset");
    }
    control_ &= keys_ == Keys::First ? ~kLock : ~0U;
    keys_ = keys_ == Keys::First ? Keys::None : Keys::First;
}

// PSIZE: the logarithm of the bytes that are changed at a time.
u32 FlashInterface::parallelism() const {
    const u32 size = (control_ >> 8) & 3;
    if (size == 3) {
        throw Fault("the flash's x64 parallelism needs a supply on VPP, which is not modelled");
    }
    return size;
}

void FlashInterface::program(u32 address, u32 bytes, u32 data, u64 now, u32 core_hz) {
    if (busy()) {
        throw Fault("programming the flash with a store of several words is not modelled");
    }
    if ((control_ & kProgram) == 0) {
        return refuse(kSequenceError);
    }
    if (address % kRowBytes + bytes > kRowBytes) {
        return refuse(kAlignmentError);
    }
    if (bytes != 1U << parallelism()) {
        return refuse(kParallelismError);
    }
    if (address % bytes != 0) {
        throw Fault("programming the flash with a misaligned store is not modelled");
    }
    if (((protected_sectors >> sector_of(address)) & 1) != 0) {
        return refuse(kProtectionError);
    }
    address_ = address & ~3U;
    erased_bytes_ = 0;
    word_ = ~((~data & (~0U >> (32 - 8 * bytes))) << (8 * (address & 3)));
    begin(now, kProgramMicroseconds, core_hz);
}

void FlashInterface::erase(u64 now, u32 core_hz) {
    const bool all = (control_ & kMassErase) != 0;
    // With neither, the manual forbids it. With both, 3.6.3 and 3.7.4 disagree on what happens.
    if (all == ((control_ & kSectorErase) != 0)) {
        throw Fault("FLASH_CR.STRT needs exactly one of SER and MER");
    }
    const u32 first = all ? 0 : (control_ >> 3) & 15;
    const u32 end = all ? kSectors : first + 1;
    if (end > kSectors || (protected_sectors & ((1U << end) - (1U << first))) != 0) {
        return refuse(kProtectionError);
    }
    const u32 kb = kSectorKb[end] - kSectorKb[first];
    address_ = Flash::kBase + 1024 * kSectorKb[first];
    erased_bytes_ = 1024 * kb;
    begin(now, 1000 * erase_milliseconds(kb, parallelism()), core_hz);
}

void FlashInterface::begin(u64 now, u64 microseconds, u32 core_hz) {
    if (core_hz < kLeastHz) {
        throw Fault("the flash cannot be changed with a core clock below 1 MHz");
    }
    began_at_ = now;
    done_at_ = now + (microseconds * core_hz + 999'999) / 1'000'000;
}

void FlashInterface::refuse(u32 flag) {
    status_ |= flag | ((control_ & kErrorInterrupt) != 0 ? kOperationError : 0);
}

void FlashInterface::finish(Flash &cells) {
    if (erased_bytes_ != 0) {
        const std::vector<u8> blank(erased_bytes_, 0xff);
        cells.write(address_, blank.data(), blank.size());
    } else {
        cells.write_word(address_, cells.word(address_) & word_);
    }
    status_ |= (control_ & kEndInterrupt) != 0 ? kEnd : 0;
    done_at_ = kNever;
}

// The manual says only that the contents are not guaranteed. So this leaves what is hardest to
// cope with: any of the bits that were to be programmed, or a sector in which each word is intact,
// erased or random. Early in an erase nearly all are intact, and late nearly all are erased.
void FlashInterface::abort(Flash &cells, u64 now, const Stream<1> &chance) {
    Stream<1> stream;
    Vec<1> drawn;
    chance.words(drawn, 0);
    stream.seed(0, drawn[0], now);
    u32 counter = 0;
    const auto draw = [&] {
        stream.words(drawn, counter++);
        return drawn[0];
    };
    if (erased_bytes_ == 0) {
        cells.write_word(address_, cells.word(address_) & (word_ | draw()));
    }
    const auto past = [&] { return (draw() * (done_at_ - began_at_)) >> 32 < now - began_at_; };
    for (u32 at = address_; at < address_ + erased_bytes_; at += 4) {
        const bool begun = past();
        const bool ended = past();
        if (begun || ended) {
            cells.write_word(at, begun && ended ? ~0U : draw());
        }
    }
    done_at_ = kNever;
}

} // namespace pqlab
