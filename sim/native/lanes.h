// One 32-bit value per trace. The plain loops here are what the compiler turns into vector code.
#pragma once

#include <cstdint>

namespace pqlab {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

// Traces that run in lockstep. A set of lanes fits one u64.
constexpr int kLanes = 64;

template <int W>
struct alignas(W >= 16 ? 64 : 4) Vec {
    u32 lane[W];

    u32 &operator[](int i) { return lane[i]; }
    const u32 &operator[](int i) const { return lane[i]; }

    static Vec all(u32 value) {
        Vec out;
        for (int i = 0; i < W; i++) {
            out[i] = value;
        }
        return out;
    }
};

// out[i] = f(inputs[i]...). `out` may be one of the inputs.
template <int W, class F, class... Inputs>
[[gnu::always_inline]] inline void apply(Vec<W> &out, F f, const Inputs &...inputs) {
#pragma GCC ivdep
    for (int i = 0; i < W; i++) {
        out[i] = static_cast<u32>(f(inputs[i]...));
    }
}

template <int W>
[[gnu::always_inline]] inline void copy(Vec<W> &out, const Vec<W> &in) {
    apply(
        out, [](u32 x) { return x; }, in);
}

constexpr u32 blend(u32 mask, u32 if_set, u32 if_clear) {
    return (if_set & mask) | (if_clear & ~mask);
}

constexpr u32 rotate_right(u32 x, u32 amount) {
    return (x >> (amount & 31)) | (x << (-amount & 31));
}

constexpr i32 sign_extend(u32 x, u32 bits) {
    return static_cast<i32>(x << (32 - bits)) >> (32 - bits);
}

// Thrown, before the instruction changes anything, when lanes cannot run it together.
struct Divergence {
    u64 dissenters;
};

// The lanes that hold a live trace. The others compute garbage that nothing may look at.
template <int W>
class LaneSet {
public:
    LaneSet() { assign(~u64{0} >> (64 - W)); }

    void assign(u64 bits) {
        bits_ = bits;
        count_ = __builtin_popcountll(bits);
        leader_ = bits != 0 ? __builtin_ctzll(bits) : 0;
        for (int i = 0; i < W; i++) {
            words_[i] = has(i) ? ~u32{0} : 0;
        }
    }

    u64 bits() const { return bits_; }
    int count() const { return count_; }
    bool full() const { return count_ == W; }
    const Vec<W> &words() const { return words_; } // all ones in live lanes
    bool has(int lane) const { return ((bits_ >> lane) & 1) != 0; }
    u32 first(const Vec<W> &v) const { return v[leader_]; }

    bool uniform(const Vec<W> &v) const {
        if constexpr (W == 1) {
            return true;
        }
        const u32 value = first(v);
        u32 differences = 0;
        for (int i = 0; i < W; i++) {
            differences |= (v[i] ^ value) & words_[i];
        }
        return differences == 0;
    }

    u64 unequal(const Vec<W> &v, u32 value) const {
        u64 lanes = 0;
        for (int i = 0; i < W; i++) {
            lanes |= u64{v[i] != value} << i;
        }
        return lanes & bits_;
    }

    // The value that all live lanes hold; throws Divergence if there is none.
    u32 agree(const Vec<W> &v) const {
        if (!uniform(v)) {
            throw Divergence{unequal(v, first(v))};
        }
        return first(v);
    }

private:
    Vec<W> words_{};
    u64 bits_ = 0;
    int count_ = 0;
    int leader_ = 0;
};

// An address per lane. Nearly always they are equal, and then only `common` is filled in.
template <int W>
struct Address {
    Vec<W> lanes;
    u32 common;
    bool uniform;

    u32 at(int lane) const { return uniform ? common : lanes[lane]; }

    void advance(u32 bytes) {
        common += bytes;
        if (!uniform) {
            apply(
                lanes, [bytes](u32 x) { return x + bytes; }, lanes);
        }
    }
};

} // namespace pqlab
