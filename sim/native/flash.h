// The flash memory and its instructions, decoded once. Immutable, so all threads share one.
#pragma once

#include <cstring>
#include <stdexcept>
#include <vector>

#include "instruction.h"

namespace pqlab {

class Flash {
public:
    static constexpr u32 kBase = 0x08000000;
    static constexpr u32 kSize = 1 << 20;

    Flash(std::vector<u8> content, Cpu cpu) : bytes_(std::move(content)) {
        if (bytes_.size() > kSize) {
            throw std::invalid_argument("the image is larger than the flash");
        }
        const std::size_t halfwords = (bytes_.size() + 1) / 2;
        bytes_.resize(kSize + 2, 0xff);
        decoded_.reserve(halfwords);
        for (std::size_t i = 0; i < halfwords; i++) {
            decoded_.push_back(decode(cpu, read<u16>(2 * i), read<u16>(2 * i + 2)));
        }
    }

    // The chip boots from flash, so the flash also appears at address 0.
    static u32 offset(u32 address) { return address & ~kBase; }
    static bool contains(u32 address) { return offset(address) < kSize; }

    u32 word(u32 address) const { return read<u32>(offset(address) & ~3U); }

    // Null outside the programmed part.
    const Instruction *instruction(u32 address) const {
        const u32 index = offset(address) / 2;
        return index < decoded_.size() ? &decoded_[index] : nullptr;
    }

private:
    template <class T>
    T read(std::size_t at) const {
        T value;
        std::memcpy(&value, &bytes_[at], sizeof value);
        return value;
    }

    std::vector<u8> bytes_;
    std::vector<Instruction> decoded_;
};

} // namespace pqlab
