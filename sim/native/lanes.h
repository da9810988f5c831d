// One 32-bit value per trace. The plain loops here are what the compiler turns into vector code.
#pragma once

#include <algorithm>
#include <cstdint>

#ifdef __AVX2__
#include <immintrin.h>
#endif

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

// The lanes in which f(inputs[i]...) is not zero.
template <int W, class F, class... Inputs>
[[gnu::always_inline]] inline u64 lanes_where(F f, const Vec<W> &input, const Inputs &...inputs) {
    Vec<W> v;
    apply(v, f, input, inputs...);
    u64 lanes = 0;
#if defined(__AVX512F__)
    if constexpr (W == kLanes) {
        for (int i = 0; i < W; i += 16) {
            const __m512i x = _mm512_load_si512(&v[i]);
            lanes |= u64{_mm512_test_epi32_mask(x, x)} << i;
        }
        return lanes;
    }
#elif defined(__AVX2__)
    if constexpr (W == kLanes) {
        for (int i = 0; i < W; i += 8) {
            const __m256i x = _mm256_load_si256(reinterpret_cast<const __m256i *>(&v[i]));
            const __m256i zero = _mm256_cmpeq_epi32(x, _mm256_setzero_si256());
            lanes |= static_cast<u64>(_mm256_movemask_ps(_mm256_castsi256_ps(zero))) << i;
        }
        return ~lanes;
    }
#endif
    for (int i = 0; i < W; i++) {
        lanes |= u64{v[i] != 0} << i;
    }
    return lanes;
}

// All ones in these lanes, and zeros in the others.
template <int W>
void spread_lanes(Vec<W> &out, u64 lanes) {
    for (int half = 0; half < W; half += 32) {
        const auto bits = static_cast<u32>(lanes >> half);
        for (int i = 0; i < std::min(W, 32); i++) {
            out[half + i] = (bits & 1U << i) != 0 ? ~u32{0} : 0;
        }
    }
}

template <class F>
[[gnu::always_inline]] inline void for_each_lane(u64 lanes, F visit) {
    for (; lanes != 0; lanes &= lanes - 1) {
        visit(__builtin_ctzll(lanes));
    }
}

constexpr int count_lanes(u64 lanes) {
    return __builtin_popcountll(lanes);
}

// Thrown, before anything has changed, when lanes cannot go on together. Where that is common, the
// core reports kParts instead, which is far quicker.
struct Divergence {
    u64 dissenters;
};

// The lanes that run. The others compute garbage that nothing may look at. While `shared`, some of
// them hold traces that wait, and whatever outlasts an instruction must be stored with `write`.
template <int W>
class LaneSet {
public:
    LaneSet() { assign(~u64{0} >> (64 - W)); }

    void assign(u64 bits, bool shared = false) {
        bits_ = bits;
        count_ = count_lanes(bits);
        leader_ = bits != 0 ? __builtin_ctzll(bits) : 0;
        shared_ = shared;
        spread_lanes(words_, bits);
    }

    u64 bits() const { return bits_; }
    int count() const { return count_; }
    bool shared() const { return W > 1 && shared_; }
    const Vec<W> &words() const { return words_; } // all ones in the lanes that run
    bool has(int lane) const { return ((bits_ >> lane) & 1) != 0; }
    u32 first(const Vec<W> &v) const { return v[leader_]; }

    [[gnu::always_inline]] void write(Vec<W> &out, const Vec<W> &value) const {
        shared() ? apply(out, blend, words_, value, out) : copy(out, value);
    }

    template <class F, class... Inputs>
    [[gnu::always_inline]] u64 where(F f, const Inputs &...inputs) const {
        return lanes_where(f, inputs...) & bits_;
    }

    [[gnu::always_inline]] u64 unequal(const Vec<W> &v, u32 value) const {
        return where([value](u32 x) { return x ^ value; }, v);
    }

    [[gnu::always_inline]] u64 dissenters(const Vec<W> &v) const {
        return W == 1 ? 0 : unequal(v, first(v));
    }

    [[gnu::always_inline]] bool uniform(const Vec<W> &v) const { return dissenters(v) == 0; }

    // The value that all of them hold; throws Divergence if there is none.
    u32 agree(const Vec<W> &v) const {
        if (const u64 others = dissenters(v)) {
            throw Divergence{others};
        }
        return first(v);
    }

    u32 least(const Vec<W> &v) const {
        u32 value = ~u32{0};
        for (int i = 0; i < W; i++) {
            value = std::min(value, v[i] | ~words_[i]);
        }
        return value;
    }

    u32 greatest(const Vec<W> &v) const {
        u32 value = 0;
        for (int i = 0; i < W; i++) {
            value = std::max(value, v[i] & words_[i]);
        }
        return value;
    }

private:
    Vec<W> words_{};
    u64 bits_ = 0;
    int count_ = 0;
    int leader_ = 0;
    bool shared_ = false;
};

template <int W>
void add_in_lanes(Vec<W> &v, u64 lanes, u32 amount) {
    Vec<W> chosen;
    spread_lanes(chosen, lanes);
    apply(
        v, [amount](u32 x, u32 is_chosen) { return x + (amount & is_chosen); }, v, chosen);
}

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
