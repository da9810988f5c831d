// Hamming distances over all lanes. A campaign spends most of its time here.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "trace/terms.h"

namespace pqlab {

// Of one sample, over the lanes of one batch.
struct Sums {
    i32 total;
    i32 squares;
};

// Each byte of the result counts the ones in that byte of x.
constexpr u32 byte_weights(u32 x) {
    x -= (x >> 1) & 0x55555555;
    x = (x & 0x33333333) + ((x >> 2) & 0x33333333);
    return (x + (x >> 4)) & 0x0f0f0f0f;
}

constexpr u32 byte_sum(u32 x) {
    x = (x & 0x00ff00ff) + ((x >> 8) & 0x00ff00ff);
    return (x + (x >> 16)) & 0xffff;
}

constexpr u32 weight(u32 x) {
    return byte_sum(byte_weights(x));
}

// The sources of a sample's bits. Each gives them for element i of the lanes, seen as an
// array of T: a single lane, or a whole vector. Until then, `before` and `after` are the two values
// that the pairing model weighs.
template <int W>
struct WeightOf {
    const Vec<W> &value;

    const Vec<W> &before() const { return value; }
    const Vec<W> &after() const { return value; }

    template <class T>
    T take(int i) const {
        return reinterpret_cast<const T *>(value.lane)[i];
    }
};

template <int W>
struct Between {
    const Vec<W> &a;
    const Vec<W> &b;

    const Vec<W> &before() const { return a; }
    const Vec<W> &after() const { return b; }

    template <class T>
    T take(int i) const {
        return reinterpret_cast<const T *>(a.lane)[i] ^ reinterpret_cast<const T *>(b.lane)[i];
    }
};

// The latch takes the value as it goes.
template <int W>
struct Driving {
    Vec<W> &latch;
    const Vec<W> &value;

    const Vec<W> &before() const { return latch; }
    const Vec<W> &after() const { return value; }

    template <class T>
    T take(int i) const {
        const T next = reinterpret_cast<const T *>(value.lane)[i];
        const T flips = reinterpret_cast<T *>(latch.lane)[i] ^ next;
        reinterpret_cast<T *>(latch.lane)[i] = next;
        return flips;
    }
};

// The same for a bus whose last value may lie in another latch.
template <int W>
struct Relaying {
    const Vec<W> &last;
    Vec<W> &latch;
    const Vec<W> &value;

    const Vec<W> &before() const { return last; }
    const Vec<W> &after() const { return value; }

    template <class T>
    T take(int i) const {
        const T flips = Between<W>{last, value}.template take<T>(i);
        reinterpret_cast<T *>(latch.lane)[i] = WeightOf<W>{value}.template take<T>(i);
        return flips;
    }
};

// The number of ones among `bits` is a sample of `term`, and of the next term too if Times is 2.
template <class Bits, int Times>
struct Sample {
    static constexpr int kTimes = Times;
    Term term;
    Bits bits;
};

template <int Times = 1, class Bits>
Sample<Bits, Times> sample_of(Term term, Bits bits) {
    return {term, bits};
}

template <int W, class Bits>
void lane_weights(Vec<W> &out, Bits bits) {
#pragma GCC ivdep
    for (int i = 0; i < W; i++) {
        out[i] = weight(bits.template take<u32>(i));
    }
}

// Drives the latch, if there is one, and weighs nothing.
template <int W, class Bits>
void settle(Bits bits) {
#pragma GCC ivdep
    for (int i = 0; i < W; i++) {
        bits.template take<u32>(i);
    }
}

// What a sample of the pairing model subtracts from its two weights: each from 0 to 32.
struct Centres {
    u8 before;
    u8 after;
};

// Each lies within +-1024, so the squares of 64 fit in Sums.
template <int W>
void centred_products(Vec<W> &out, const Vec<W> &before, const Vec<W> &after, Centres centres) {
    apply(
        out,
        [=](u32 x, u32 y) { return (weight(x) - centres.before) * (weight(y) - centres.after); },
        before, after);
}

template <int W>
struct Weigher {
    // Adds the samples to `bytes`, byte by byte, in one pass. 31 words' worth fit.
    template <class... Samples>
    static void add(Vec<W> &bytes, Samples... samples) {
#pragma GCC ivdep
        for (int i = 0; i < W; i++) {
            u32 sum = bytes[i];
            ((sum += Samples::kTimes * byte_weights(samples.bits.template take<u32>(i))), ...);
            bytes[i] = sum;
        }
    }

    template <class Bits>
    static Sums sums(Bits bits) {
        Vec<W> weights;
        lane_weights(weights, bits);
        return sums_of(weights);
    }

    // Of each lane's four bytes plus `offset`.
    static Sums sums_of_bytes(const Vec<W> &bytes, u32 offset) {
        Vec<W> values;
        apply(
            values, [offset](u32 x) { return byte_sum(x) + offset; }, bytes);
        return sums_of(values);
    }

    static Sums sums_of_products(const Vec<W> &before, const Vec<W> &after, Centres centres) {
        Vec<W> products;
        centred_products(products, before, after, centres);
        return sums_of(products);
    }

private:
    static Sums sums_of(const Vec<W> &values) {
        Sums sums{};
        for (int i = 0; i < W; i++) {
            const auto value = static_cast<i16>(values[i]);
            sums.total += value;
            sums.squares += value * value;
        }
        return sums;
    }
};

#ifdef __AVX2__
template <>
struct Weigher<kLanes> {
    using V = Vec<kLanes>;
    using Chunk = u32 __attribute__((vector_size(32))); // aliases u32 and nothing else

    template <class... Samples>
    [[gnu::always_inline]] static void add(V &bytes, Samples... samples) {
        auto *out = reinterpret_cast<Chunk *>(bytes.lane);
#pragma GCC unroll 8
        for (int i = 0; i < kLanes / 8; i++) {
            Chunk sum = out[i];
            ((sum += reinterpret_cast<Chunk>(weights<Samples::kTimes>(samples.bits, i))), ...);
            out[i] = sum;
        }
    }

    template <class Bits>
    [[gnu::always_inline]] static Sums sums(Bits bits) {
        const __m256i x = half_of_lanes(bits, 0);
        const __m256i y = half_of_lanes(bits, 4);
        const __m256i squares =
            _mm256_add_epi16(_mm256_maddubs_epi16(x, x), _mm256_maddubs_epi16(y, y));
        return reduce(_mm256_sad_epu8(_mm256_add_epi8(x, y), _mm256_setzero_si256()),
                      widen(squares));
    }

    [[gnu::always_inline]] static Sums sums_of_bytes(const V &bytes, u32 offset) {
        const auto *in = reinterpret_cast<const __m256i *>(bytes.lane);
        __m256i totals = _mm256_setzero_si256();
        __m256i squares = totals;
#pragma GCC unroll 4
        for (int i = 0; i < kLanes / 8; i += 2) {
            const __m256i x = _mm256_add_epi16(
                _mm256_packus_epi32(widen(add_neighbours(in[i])), widen(add_neighbours(in[i + 1]))),
                _mm256_set1_epi16(static_cast<i16>(offset)));
            totals = _mm256_add_epi16(totals, x);
            squares = _mm256_add_epi32(squares, _mm256_madd_epi16(x, x));
        }
        totals = widen(totals);
        return reduce(_mm256_add_epi32(totals, _mm256_srli_epi64(totals, 32)), squares);
    }

    static Sums sums_of_products(const V &before, const V &after, Centres centres) {
        const auto centred = [](const V &value, u8 centre, int i) {
            return _mm256_sub_epi8(half_of_lanes(WeightOf<kLanes>{value}, i),
                                   _mm256_set1_epi8(static_cast<char>(centre)));
        };
        __m256i totals = _mm256_setzero_si256();
        __m256i squares = totals;
        for (const int i : {0, 4}) {
            const __m256i x = centred(before, centres.before, i);
            const __m256i y = centred(after, centres.after, i);
            // The multiplier takes one unsigned byte, so the other gets both signs.
            const __m256i magnitudes = _mm256_abs_epi8(x);
            const __m256i factors = _mm256_sign_epi8(y, x);
            const __m256i both = _mm256_maddubs_epi16(magnitudes, factors);
            const __m256i even = _mm256_maddubs_epi16(magnitudes & _mm256_set1_epi16(255), factors);
            const __m256i odd = _mm256_sub_epi16(both, even);
            totals = _mm256_add_epi16(totals, both);
            squares = _mm256_add_epi32(squares, _mm256_add_epi32(_mm256_madd_epi16(even, even),
                                                                 _mm256_madd_epi16(odd, odd)));
        }
        totals = widen(totals);
        return reduce(_mm256_add_epi32(totals, _mm256_srli_epi64(totals, 32)), squares);
    }

private:
    static __m256i add_neighbours(__m256i bytes) {
        return _mm256_maddubs_epi16(bytes, _mm256_set1_epi8(1));
    }
    static __m256i widen(__m256i halves) {
        return _mm256_madd_epi16(halves, _mm256_set1_epi16(1));
    }

    // By a table look-up for each nibble.
    template <int T, class Bits>
    [[gnu::always_inline]] static __m256i weights(Bits bits, int i) {
        const __m256i table =
            _mm256_setr_epi8(0, T, T, 2 * T, T, 2 * T, 2 * T, 3 * T, T, 2 * T, 2 * T, 3 * T, 2 * T,
                             3 * T, 3 * T, 4 * T, 0, T, T, 2 * T, T, 2 * T, 2 * T, 3 * T, T, 2 * T,
                             2 * T, 3 * T, 2 * T, 3 * T, 3 * T, 4 * T);
        const __m256i nibble = _mm256_set1_epi8(15);
        const auto x = reinterpret_cast<__m256i>(bits.template take<Chunk>(i));
        return _mm256_add_epi8(_mm256_shuffle_epi8(table, x & nibble),
                               _mm256_shuffle_epi8(table, _mm256_srli_epi16(x, 4) & nibble));
    }

    static __m256i fold(__m256i x, __m256i y) {
        return _mm256_packus_epi16(add_neighbours(x), add_neighbours(y));
    }

    // One byte for each of 32 lanes, in no useful order.
    template <class Bits>
    [[gnu::always_inline]] static __m256i half_of_lanes(Bits bits, int i) {
        return fold(fold(weights<1>(bits, i), weights<1>(bits, i + 1)),
                    fold(weights<1>(bits, i + 2), weights<1>(bits, i + 3)));
    }

    // `totals` has its terms in the even elements, `squares` in all.
    static Sums reduce(__m256i totals, __m256i squares) {
        const __m256i pairs = _mm256_blend_epi32(
            totals, _mm256_add_epi32(squares, _mm256_slli_epi64(squares, 32)), 0xaa);
        const __m128i two =
            _mm_add_epi32(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
        const i64 one = _mm_cvtsi128_si64(_mm_add_epi32(two, _mm_unpackhi_epi64(two, two)));
        return __builtin_bit_cast(Sums, one);
    }
};
#endif

} // namespace pqlab
