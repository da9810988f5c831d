// The flash memory and its instructions, decoded once. Cores and threads share one, and a core
// that changes it first takes a copy of its own.
#pragma once

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "instruction.h"

namespace pqlab {

class Flash {
public:
    static constexpr u32 kBase = 0x08000000;
    static constexpr u32 kSize = 1 << 20;

    Flash(std::vector<u8> content, Cpu cpu) : cpu_(cpu), bytes_(std::move(content)) {
        if (bytes_.size() > kSize) {
            throw std::invalid_argument("the image is larger than the flash");
        }
        const std::size_t halfwords = (bytes_.size() + 1) / 2;
        bytes_.resize(kSize + 2, 0xff);
        decode_range(0, halfwords);
    }

    // The chip boots from flash, so the flash also appears at address 0.
    static u32 offset(u32 address) { return address & ~kBase; }
    static bool contains(u32 address) { return offset(address) < kSize; }

    u32 word(u32 address) const { return read<u32>(offset(address) & ~3U); }

    const u8 *bytes() const { return bytes_.data(); }

    // Null outside the programmed part.
    const Instruction *instruction(u32 address) const {
        const u32 index = offset(address) / 2;
        return index < decoded_.size() ? &decoded_[index] : nullptr;
    }

    // Gives bytes within the flash any value. No instruction may be running.
    void write(u32 address, const u8 *data, std::size_t size) {
        const std::size_t at = offset(address);
        std::copy_n(data, size, &bytes_[at]);
        const bool blank = std::all_of(data, data + size, [](u8 byte) { return byte == 0xff; });
        const std::size_t end = (at + size + 1) / 2;
        // A wide instruction may begin in the halfword before.
        decode_range(std::min(std::max<std::size_t>(at / 2, 1) - 1, decoded_.size()),
                     blank ? std::min(end, decoded_.size()) : end);
    }

    void write_word(u32 address, u32 value) {
        write(address, reinterpret_cast<const u8 *>(&value), sizeof value);
    }

private:
    void decode_range(std::size_t first, std::size_t end) {
        decoded_.resize(std::max(end, decoded_.size()));
        for (std::size_t i = first; i < end; i++) {
            decoded_[i] = decode(cpu_, read<u16>(2 * i), read<u16>(2 * i + 2));
        }
    }

    template <class T>
    T read(std::size_t at) const {
        T value;
        std::memcpy(&value, &bytes_[at], sizeof value);
        return value;
    }

    Cpu cpu_;
    std::vector<u8> bytes_;
    std::vector<Instruction> decoded_;
};

} // namespace pqlab
