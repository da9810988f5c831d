// Hamming distances over all lanes. A campaign spends most of its time here.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "lanes.h"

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

// Adds the distance between a and b to `bytes`, byte by byte. 31 distances fit.
template <int W>
void add_distance(Vec<W> &bytes, const Vec<W> &a, const Vec<W> &b) {
    apply(
        bytes, [](u32 sum, u32 x, u32 y) { return sum + byte_weights(x ^ y); }, bytes, a, b);
}

template <int W>
Sums distance_sums(const Vec<W> &a, const Vec<W> &b) {
    Sums sums{};
    for (int i = 0; i < W; i++) {
        const auto distance = static_cast<i16>(weight(a[i] ^ b[i]));
        sums.total += distance;
        sums.squares += distance * distance;
    }
    return sums;
}

#ifdef __AVX2__
namespace avx2 {

inline __m256i load(const Vec<kLanes> &v, int chunk) {
    return _mm256_load_si256(reinterpret_cast<const __m256i *>(v.lane) + chunk);
}

inline __m256i byte_distances(const Vec<kLanes> &a, const Vec<kLanes> &b, int chunk) {
    const __m256i table =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const __m256i nibble = _mm256_set1_epi8(15);
    const __m256i x = load(a, chunk) ^ load(b, chunk);
    return _mm256_add_epi8(_mm256_shuffle_epi8(table, x & nibble),
                           _mm256_shuffle_epi8(table, _mm256_srli_epi16(x, 4) & nibble));
}

// Adds neighbouring bytes and packs both inputs into one vector. Lane order is lost.
inline __m256i fold(__m256i x, __m256i y) {
    const __m256i ones = _mm256_set1_epi8(1);
    return _mm256_packus_epi16(_mm256_maddubs_epi16(x, ones), _mm256_maddubs_epi16(y, ones));
}

// One byte for each of 32 lanes.
inline __m256i distances(const Vec<kLanes> &a, const Vec<kLanes> &b, int chunk) {
    return fold(fold(byte_distances(a, b, chunk), byte_distances(a, b, chunk + 1)),
                fold(byte_distances(a, b, chunk + 2), byte_distances(a, b, chunk + 3)));
}

} // namespace avx2

template <>
inline void add_distance(Vec<kLanes> &bytes, const Vec<kLanes> &a, const Vec<kLanes> &b) {
#pragma GCC unroll 8
    for (int chunk = 0; chunk < kLanes / 8; chunk++) {
        _mm256_store_si256(
            reinterpret_cast<__m256i *>(bytes.lane) + chunk,
            _mm256_add_epi8(avx2::load(bytes, chunk), avx2::byte_distances(a, b, chunk)));
    }
}

template <>
[[gnu::always_inline]] inline Sums distance_sums(const Vec<kLanes> &a, const Vec<kLanes> &b) {
    const __m256i x = avx2::distances(a, b, 0);
    const __m256i y = avx2::distances(a, b, 4);
    const __m256i totals = _mm256_sad_epu8(_mm256_add_epi8(x, y), _mm256_setzero_si256());
    const __m256i squares =
        _mm256_madd_epi16(_mm256_add_epi16(_mm256_maddubs_epi16(x, x), _mm256_maddubs_epi16(y, y)),
                          _mm256_set1_epi16(1));
    // Each 64-bit element gets its total in the low half and its squares in the high half.
    const __m256i pairs =
        _mm256_blend_epi32(totals, _mm256_add_epi32(squares, _mm256_slli_epi64(squares, 32)), 0xaa);
    const __m128i two =
        _mm_add_epi32(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
    const i64 one = _mm_cvtsi128_si64(_mm_add_epi32(two, _mm_unpackhi_epi64(two, two)));
    return {static_cast<i32>(one), static_cast<i32>(one >> 32)};
}
#endif

} // namespace pqlab
