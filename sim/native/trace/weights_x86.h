// The weigher of a whole batch in AVX2, and its busiest part in AVX-512.
#pragma once

#include <immintrin.h>

#include "trace/weights.h"

namespace pqlab {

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

#ifdef __AVX512BW__
    template <class Bits>
    [[gnu::always_inline]] static Sums sums(Bits bits) {
        const __m512i x = fold(fold(wide_weights(bits, 0), wide_weights(bits, 1)),
                               fold(wide_weights(bits, 2), wide_weights(bits, 3)));
        const __m512i squares = _mm512_madd_epi16(_mm512_maddubs_epi16(x, x), _mm512_set1_epi16(1));
        // Each 64 bits then hold a total, and above it a total of squares.
        const __m512i pairs =
            _mm512_mask_add_epi32(_mm512_sad_epu8(x, _mm512_setzero_si512()), 0xaaaa, squares,
                                  _mm512_slli_epi64(squares, 32));
        return add_pairs(
            _mm256_add_epi32(_mm512_castsi512_si256(pairs), _mm512_extracti64x4_epi64(pairs, 1)));
    }
#else
    template <class Bits>
    [[gnu::always_inline]] static Sums sums(Bits bits) {
        const __m256i x = half_of_lanes(bits, 0);
        const __m256i y = half_of_lanes(bits, 4);
        const __m256i squares =
            _mm256_add_epi16(_mm256_maddubs_epi16(x, x), _mm256_maddubs_epi16(y, y));
        return reduce(_mm256_sad_epu8(_mm256_add_epi8(x, y), _mm256_setzero_si256()),
                      widen(squares));
    }
#endif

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

#ifdef __AVX512BW__
    template <class Bits>
    [[gnu::always_inline]] static __m512i wide_weights(Bits bits, int i) {
        using WideChunk = u32 __attribute__((vector_size(64)));
        const __m512i table = _mm512_set4_epi32(0x04030302, 0x03020201, 0x03020201, 0x02010100);
        const __m512i nibble = _mm512_set1_epi8(15);
        const auto x = reinterpret_cast<__m512i>(bits.template take<WideChunk>(i));
        return _mm512_add_epi8(_mm512_shuffle_epi8(table, x & nibble),
                               _mm512_shuffle_epi8(table, _mm512_srli_epi16(x, 4) & nibble));
    }

    static __m512i fold(__m512i x, __m512i y) {
        const __m512i ones = _mm512_set1_epi8(1);
        return _mm512_packus_epi16(_mm512_maddubs_epi16(x, ones), _mm512_maddubs_epi16(y, ones));
    }
#endif

    // `totals` has its terms in the even elements, `squares` in all.
    static Sums reduce(__m256i totals, __m256i squares) {
        return add_pairs(_mm256_blend_epi32(
            totals, _mm256_add_epi32(squares, _mm256_slli_epi64(squares, 32)), 0xaa));
    }

    static Sums add_pairs(__m256i pairs) {
        const __m128i two =
            _mm_add_epi32(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
        const i64 one = _mm_cvtsi128_si64(_mm_add_epi32(two, _mm_unpackhi_epi64(two, two)));
        return __builtin_bit_cast(Sums, one);
    }
};

} // namespace pqlab
