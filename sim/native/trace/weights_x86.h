// The weigher of a whole batch, in AVX-512 or in AVX2. weights.h says what each function does.
#pragma once

#include <immintrin.h>

#include "trace/weights.h"

#ifdef __AVX512VPOPCNTDQ__
#define PQLAB_SIMD(operation) _mm512_##operation
#else
#define PQLAB_SIMD(operation) _mm256_##operation
#endif

namespace pqlab {

template <>
struct Weigher<kLanes> {
    using V = Vec<kLanes>;
    using Bytes = Row<kLanes>;
#ifdef __AVX512VPOPCNTDQ__
    using Wide = __m512i;
    using Chunk = u32 __attribute__((vector_size(64))); // aliases u32 and nothing else
#else
    using Wide = __m256i;
    using Chunk = u32 __attribute__((vector_size(32)));
#endif
    static constexpr int kChunks = sizeof(V) / sizeof(Chunk);
    static constexpr int kRowChunks = sizeof(Bytes) / sizeof(Chunk);

    [[gnu::always_inline]] static void pack(Bytes &row, const V &values) {
        for (int i = 0; i < kRowChunks; i++) {
            put(row, i,
                narrow(get(values, 4 * i), get(values, 4 * i + 1), get(values, 4 * i + 2),
                       get(values, 4 * i + 3)));
        }
    }

    template <class Bits>
    [[gnu::always_inline]] static void weigh(Bytes &row, Bits bits) {
#pragma GCC unroll 2
        for (int i = 0; i < kRowChunks; i++) {
            const Wide a = weights<1>(bits, 4 * i);
            const Wide b = weights<1>(bits, 4 * i + 1);
            const Wide c = weights<1>(bits, 4 * i + 2);
            const Wide d = weights<1>(bits, 4 * i + 3);
#ifdef __AVX512VPOPCNTDQ__
            put(row, i, narrow(a, b, c, d));
#else
            put(row, i, fold(fold(a, b), fold(c, d)));
#endif
        }
    }

    static void sum_weights(Sums *out, const Bytes *rows, u32 count, const Bytes &live) {
        constexpr int kSquareBits = 17; // the total lies above them, in the same 32 bits
        for (u32 first = 0; first < count; first += kOctet) {
            const __m256i both = sum_eight([&](int j) {
                Wide totals{};
                Wide squares{};
                for (int i = 0; i < kRowChunks; i++) {
                    const Wide x = get(rows[first + j], i) & get(live, i);
                    totals = PQLAB_SIMD(add_epi8)(totals, x);
                    squares = PQLAB_SIMD(add_epi16)(squares, PQLAB_SIMD(maddubs_epi16)(x, x));
                }
                totals = PQLAB_SIMD(slli_epi32)(PQLAB_SIMD(sad_epu8)(totals, Wide{}), kSquareBits);
                return totals | widen(squares);
            });
            const __m256i ordered = _mm256_permute4x64_epi64(both, 0xd8);
            const __m256i totals = _mm256_srli_epi32(ordered, kSquareBits);
            const __m256i squares = ordered & _mm256_set1_epi32((1 << kSquareBits) - 1);
            auto *pairs = reinterpret_cast<__m256i *>(out + first);
            _mm256_storeu_si256(pairs, _mm256_unpacklo_epi32(totals, squares));
            _mm256_storeu_si256(pairs + 1, _mm256_unpackhi_epi32(totals, squares));
        }
    }

    [[gnu::always_inline]] static Sums sum_products(const Bytes &before, const Bytes &after,
                                                    Centres centres, const Bytes &live) {
        const auto half = [](const Bytes &row, int i) {
            return reinterpret_cast<const __m256i *>(row.lane)[i];
        };
        __m256i totals{};
        __m256i squares{};
        for (int i = 0; i < 2; i++) {
            const __m256i x = _mm256_sub_epi8(half(before, i),
                                              _mm256_set1_epi8(static_cast<char>(centres.before)));
            const __m256i y =
                _mm256_sub_epi8(half(after, i), _mm256_set1_epi8(static_cast<char>(centres.after)));
            // The multiplier takes one unsigned byte, so the other gets both signs.
            const __m256i magnitudes = _mm256_abs_epi8(x) & half(live, i);
            const __m256i factors = _mm256_sign_epi8(y, x);
            const __m256i both = _mm256_maddubs_epi16(magnitudes, factors);
            const __m256i even = _mm256_maddubs_epi16(magnitudes & _mm256_set1_epi16(255), factors);
            const __m256i odd = _mm256_sub_epi16(both, even);
            totals = _mm256_add_epi16(totals, both);
            squares = _mm256_add_epi32(squares, _mm256_add_epi32(_mm256_madd_epi16(even, even),
                                                                 _mm256_madd_epi16(odd, odd)));
        }
        const __m256i pairs = interleave(_mm256_madd_epi16(totals, _mm256_set1_epi16(1)), squares);
        const __m128i two =
            _mm_add_epi32(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
        const i64 one = _mm_cvtsi128_si64(_mm_add_epi32(two, _mm_unpackhi_epi64(two, two)));
        return __builtin_bit_cast(Sums, one);
    }

    struct Sum {
        Chunk chunks[kChunks];
    };

    static void load(Sum &sum, const V &cycle) {
#pragma GCC unroll 8
        for (int i = 0; i < kChunks; i++) {
            sum.chunks[i] = reinterpret_cast<Chunk>(get(cycle, i));
        }
    }

    static void store(V &cycle, const Sum &sum) {
#pragma GCC unroll 8
        for (int i = 0; i < kChunks; i++) {
            put(cycle, i, reinterpret_cast<Wide>(sum.chunks[i]));
        }
    }

    template <class... Samples>
    [[gnu::always_inline]] static void add(Sum &sum, Samples... samples) {
#pragma GCC unroll 8
        for (int i = 0; i < kChunks; i++) {
            ((sum.chunks[i] += reinterpret_cast<Chunk>(weights<Samples::kTimes>(samples.bits, i))),
             ...);
        }
    }

    static void add_bits(Sum &sum, u32 bits) {
        const u32 addend = sizeof(Chunk) == 64 ? weight(bits) : byte_weights(bits);
#pragma GCC unroll 8
        for (Chunk &chunk : sum.chunks) {
            chunk += addend;
        }
    }

#ifdef __AVX512VPOPCNTDQ__
    static void finish(V & /*cycle*/) {}
#else
    static void finish(V &cycle) {
        for (int i = 0; i < kChunks; i++) {
            put(cycle, i, widen(add_neighbours(get(cycle, i))));
        }
    }
#endif

    static void sum_values(Sums *out, const V *rows, u32 count, const V &live) {
        for (u32 first = 0; first < count; first += kOctet / 2) {
            Wide sums[kOctet];
#pragma GCC unroll 4
            for (std::size_t j = 0; j < kOctet / 2; j++) {
                Wide totals{};
                Wide squares{};
                for (int i = 0; i < kChunks; i += 2) {
                    const V &row = rows[first + j];
                    const Wide x = PQLAB_SIMD(packs_epi32)(get(row, i), get(row, i + 1)) &
                                   PQLAB_SIMD(packs_epi32)(get(live, i), get(live, i + 1));
                    totals = PQLAB_SIMD(add_epi16)(totals, x);
                    squares = PQLAB_SIMD(add_epi32)(squares, PQLAB_SIMD(madd_epi16)(x, x));
                }
                sums[2 * j] = widen(totals);
                sums[2 * j + 1] = squares;
            }
            _mm256_storeu_si256(reinterpret_cast<__m256i *>(out + first),
                                sum_eight([&](int j) { return sums[j]; }));
        }
    }

    // Packing works within each 128 bits, so it deals out the lanes of four chunks in fours.
    static constexpr int column(int lane) {
        constexpr int kEach = kLanes / kChunks;
        return lane / (4 * kEach) * (4 * kEach) + lane % kEach / 4 * 16 + lane / kEach % 4 * 4 +
               lane % 4;
    }
    static constexpr u32 place_in_tile(int lane) {
        return column(lane) % 16 * kLanes + column(lane) / 16 * 16;
    }

    // Four perfect shuffles transpose the 16 by 16 bytes in each 128 bits.
    static void turn(Tile<kLanes> &tile, const Bytes *rows) {
        for (int i = 0; i < kRowChunks; i++) {
            Wide x[2][kTileRows];
#pragma GCC unroll 16
            for (u32 j = 0; j < kTileRows; j++) {
                x[0][j] = get(rows[j], i);
            }
#pragma GCC unroll 4
            for (int pass = 0; pass < 4; pass++) {
                const Wide *in = x[pass % 2];
#pragma GCC unroll 8
                for (std::size_t j = 0; j < kTileRows / 2; j++) {
                    x[1 - pass % 2][2 * j] = PQLAB_SIMD(unpacklo_epi8)(in[j], in[j + 8]);
                    x[1 - pass % 2][2 * j + 1] = PQLAB_SIMD(unpackhi_epi8)(in[j], in[j + 8]);
                }
            }
#pragma GCC unroll 16
            for (u32 j = 0; j < kTileRows; j++) {
                reinterpret_cast<Wide *>(tile.bytes)[j * kRowChunks + i] = x[0][j];
            }
        }
    }

    [[gnu::always_inline]] static Octet octet_of_bytes(const u8 *bytes) {
        const __m128i eight = _mm_loadl_epi64(reinterpret_cast<const __m128i *>(bytes));
        return reinterpret_cast<Octet>(_mm_cvtepu8_epi16(eight));
    }

    template <class T>
    [[gnu::always_inline]] static void accumulate(T *pairs, Octet values) {
        const auto all = reinterpret_cast<__m128i>(values);
#ifdef __AVX512VPOPCNTDQ__
        const Wide twice = _mm512_shuffle_epi32(_mm512_cvtepu16_epi64(all), _MM_PERM_CCAA);
        const Wide factors = (twice & _mm512_set1_epi64(i64{0xffff} << 32)) | _mm512_set1_epi64(1);
        add_to(pairs, _mm512_madd_epi16(twice, factors));
#else
        for (int i = 0; i < 2; i++) {
            const __m128i four = i == 0 ? all : _mm_unpackhi_epi64(all, all);
            const Wide twice = _mm256_shuffle_epi32(_mm256_cvtepu16_epi64(four), 0xa0);
            const Wide factors = _mm256_blend_epi32(twice, _mm256_set1_epi32(1), 0x55);
            add_to(pairs + i * kOctet, _mm256_madd_epi16(twice, factors));
        }
#endif
    }

private:
    template <int N>
    [[gnu::always_inline]] static Wide get(const Vec<N> &v, int i) {
        return reinterpret_cast<Wide>(reinterpret_cast<const Chunk *>(v.lane)[i]);
    }
    template <int N>
    [[gnu::always_inline]] static void put(Vec<N> &v, int i, Wide x) {
        reinterpret_cast<Chunk *>(v.lane)[i] = reinterpret_cast<Chunk>(x);
    }

    static Wide add_neighbours(Wide bytes) {
        return PQLAB_SIMD(maddubs_epi16)(bytes, PQLAB_SIMD(set1_epi8)(1));
    }
    static Wide widen(Wide halves) {
        return PQLAB_SIMD(madd_epi16)(halves, PQLAB_SIMD(set1_epi16)(1));
    }
    static Wide narrow(Wide a, Wide b, Wide c, Wide d) {
        return PQLAB_SIMD(packus_epi16)(PQLAB_SIMD(packus_epi32)(a, b),
                                        PQLAB_SIMD(packus_epi32)(c, d));
    }
    static Wide fold(Wide x, Wide y) {
        return PQLAB_SIMD(packus_epi16)(add_neighbours(x), add_neighbours(y));
    }

    // T times the weights, in the form of `add`. AVX2 looks up each nibble in a table.
    template <int T, class Bits>
    [[gnu::always_inline]] static Wide weights(Bits bits, int i) {
        const auto x = reinterpret_cast<Wide>(bits.template take<Chunk>(i));
#ifdef __AVX512VPOPCNTDQ__
        return reinterpret_cast<Wide>(reinterpret_cast<Chunk>(_mm512_popcnt_epi32(x)) * T);
#else
        const Wide table = _mm256_broadcastsi128_si256(
            _mm_set_epi32(T * 0x04030302, T * 0x03020201, T * 0x03020201, T * 0x02010100));
        const Wide nibble = _mm256_set1_epi8(15);
        return _mm256_add_epi8(_mm256_shuffle_epi8(table, x & nibble),
                               _mm256_shuffle_epi8(table, _mm256_srli_epi16(x, 4) & nibble));
#endif
    }

    // Each even element gets two elements of x, and each odd one two of y.
    static __m256i interleave(__m256i x, __m256i y) {
        return _mm256_add_epi32(_mm256_unpacklo_epi32(x, y), _mm256_unpackhi_epi32(x, y));
    }

#ifdef __AVX512VPOPCNTDQ__
    static Wide interleave(Wide x, Wide y) {
        return _mm512_add_epi32(_mm512_unpacklo_epi32(x, y), _mm512_unpackhi_epi32(x, y));
    }
    static __m256i to_256_bits(Wide x) {
        return _mm256_add_epi32(_mm512_castsi512_si256(x), _mm512_extracti64x4_epi64(x, 1));
    }
    static void add_to(i32 *out, Wide x) {
        _mm512_storeu_si512(out, _mm512_add_epi32(_mm512_loadu_si512(out), x));
    }
    static void add_to(i64 *out, Wide x) {
        const Wide low = _mm512_cvtepi32_epi64(_mm512_castsi512_si256(x));
        const Wide high = _mm512_cvtepi32_epi64(_mm512_extracti64x4_epi64(x, 1));
        _mm512_storeu_si512(out, _mm512_loadu_si512(out) + low);
        _mm512_storeu_si512(out + 8, _mm512_loadu_si512(out + 8) + high);
    }
#else
    static __m256i to_256_bits(Wide x) {
        return x;
    }
    static void add_to(i32 *out, Wide x) {
        auto *at = reinterpret_cast<Wide *>(out);
        _mm256_storeu_si256(at, _mm256_add_epi32(_mm256_loadu_si256(at), x));
    }
    static void add_to(i64 *out, Wide x) {
        auto *at = reinterpret_cast<Wide *>(out);
        const Wide low = _mm256_cvtepi32_epi64(_mm256_castsi256_si128(x));
        const Wide high = _mm256_cvtepi32_epi64(_mm256_extracti128_si256(x, 1));
        _mm256_storeu_si256(at, _mm256_loadu_si256(at) + low);
        _mm256_storeu_si256(at + 1, _mm256_loadu_si256(at + 1) + high);
    }
#endif

    // Element j is the sum of all 32-bit elements of vector(j).
    template <class F>
    [[gnu::always_inline]] static __m256i sum_eight(F vector) {
        __m256i fours[2];
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++) {
            const Wide x = interleave(vector(4 * i), vector(4 * i + 1));
            const Wide y = interleave(vector(4 * i + 2), vector(4 * i + 3));
            fours[i] = to_256_bits(PQLAB_SIMD(add_epi32)(PQLAB_SIMD(unpacklo_epi64)(x, y),
                                                         PQLAB_SIMD(unpackhi_epi64)(x, y)));
        }
        return _mm256_add_epi32(_mm256_permute2x128_si256(fours[0], fours[1], 0x20),
                                _mm256_permute2x128_si256(fours[0], fours[1], 0x31));
    }
};

} // namespace pqlab

#undef PQLAB_SIMD
