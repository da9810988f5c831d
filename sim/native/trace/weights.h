// Hamming distances over all lanes. A campaign spends most of its time here.
#pragma once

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
#ifdef __AVX512VPOPCNTDQ__
    return __builtin_popcount(x);
#else
    return byte_sum(byte_weights(x));
#endif
}

// What a sample looks at: a value, the value before it if it is a distance, and the latch that then
// takes the value, if there is one.
template <int W>
struct Transition {
    const Vec<W> *before;
    const Vec<W> *after;
    Vec<W> *latch;
};

// The sources of a sample's bits. Each gives them for element i of the lanes, seen as an
// array of T: a single lane, or a whole vector.
template <int W>
struct WeightOf {
    const Vec<W> &value;

    Transition<W> transition() const { return {nullptr, &value, nullptr}; }

    template <class T>
    [[gnu::always_inline]] T take(int i) const {
        return reinterpret_cast<const T *>(value.lane)[i];
    }
};

template <int W>
struct Between {
    const Vec<W> &a;
    const Vec<W> &b;

    Transition<W> transition() const { return {&a, &b, nullptr}; }

    template <class T>
    [[gnu::always_inline]] T take(int i) const {
        return reinterpret_cast<const T *>(a.lane)[i] ^ reinterpret_cast<const T *>(b.lane)[i];
    }
};

// The latch takes the value as it goes. The value before it, `last`, usually lies there too.
template <int W>
struct Driving {
    const Vec<W> &last;
    Vec<W> &latch;
    const Vec<W> &value;

    Transition<W> transition() const { return {&last, &value, &latch}; }

    template <class T>
    [[gnu::always_inline]] T take(int i) const {
        const T next = reinterpret_cast<const T *>(value.lane)[i];
        const T flips = reinterpret_cast<const T *>(last.lane)[i] ^ next;
        reinterpret_cast<T *>(latch.lane)[i] = next;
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

// What a sample of the pairing model subtracts from its two weights: each from 0 to 32.
struct Centres {
    u8 before;
    u8 after;
};

// A byte for each lane, in the order of Weigher::column.
template <int W>
using Row = Vec<(W + 3) / 4>;

// kTileRows rows, turned so that each lane's bytes lie together, at Weigher::place_in_tile.
constexpr u32 kTileRows = 16;
template <int W>
struct alignas(64) Tile {
    u8 bytes[W * kTileRows];
};

// Successive samples of one lane.
constexpr u32 kOctet = 8;
using Octet = i16 __attribute__((vector_size(2 * kOctet)));

// The functions that sum several rows may read, and write, up to the next multiple of kOctet.
template <int W>
struct Weigher {
    using V = Vec<W>;
    static constexpr int kWords = (W + 3) / 4;

    // Of values below 256.
    static void pack(Row<W> &row, const V &values) {
        for (int i = 0; i < kWords; i++) {
            u32 word = 0;
            for (int k = 0; k < std::min(W, 4); k++) {
                word |= values[i + k * kWords] << (8 * k);
            }
            row[i] = word;
        }
    }

    template <class Bits>
    static void weigh(Row<W> &row, Bits bits) {
        V weights;
        lane_weights(weights, bits);
        pack(row, weights);
    }

    // `live` has all ones in the lanes that count.
    static void sum_weights(Sums *out, const Row<W> *rows, u32 count, const Row<W> &live) {
        for (u32 j = 0; j < count; j++) {
            Sums sums{};
            for (int i = 0; i < W; i++) {
                const i16 value = bytes(rows[j])[i] & bytes(live)[i];
                sums.total += value;
                sums.squares += value * value;
            }
            out[j] = sums;
        }
    }

    // Each product lies within +-1024, so the squares of 64 fit in Sums.
    static Sums sum_products(const Row<W> &before, const Row<W> &after, Centres centres,
                             const Row<W> &live) {
        Sums sums{};
        for (int i = 0; i < W; i++) {
            const auto value =
                static_cast<i16>((bytes(before)[i] - centres.before) *
                                 (bytes(after)[i] - centres.after) * (bytes(live)[i] & 1));
            sums.total += value;
            sums.squares += value * value;
        }
        return sums;
    }

    // A cycle's samples are summed in a form of the weigher's own, in which 31 words' worth fit.
    // Sum holds that form while the samples come.
    using Sum = V;
    static void load(Sum &sum, const V &cycle) { copy(sum, cycle); }
    static void store(V &cycle, const Sum &sum) { copy(cycle, sum); }

    template <class... Samples>
    static void add(Sum &sum, Samples... samples) {
#pragma GCC ivdep
        for (int i = 0; i < W; i++) {
            u32 lane = sum[i];
            ((lane += Samples::kTimes * addend(samples.bits.template take<u32>(i))), ...);
            sum[i] = lane;
        }
    }

    // The same bits in every lane.
    static void add_bits(Sum &sum, u32 bits) {
        apply(
            sum, [k = addend(bits)](u32 x) { return x + k; }, sum);
    }

    // Turns that form into plain numbers, which a single lane has anyway.
    static void finish(V &cycle) {
        if constexpr (W > 1) {
            apply(cycle, byte_sum, cycle);
        }
    }

    // Of numbers within +-4095.
    static void sum_values(Sums *out, const V *rows, u32 count, const V &live) {
        for (u32 j = 0; j < count; j++) {
            Sums sums{};
            for (int i = 0; i < W; i++) {
                const auto value = static_cast<i16>(rows[j][i] & live[i]);
                sums.total += value;
                sums.squares += value * value;
            }
            out[j] = sums;
        }
    }

    static constexpr int column(int lane) {
        return lane % kWords * 4 + lane / kWords;
    }
    static constexpr u32 place_in_tile(int lane) {
        return column(lane) * kTileRows;
    }

    static void turn(Tile<W> &tile, const Row<W> *rows) {
        for (int i = 0; i < W; i++) {
            for (u32 j = 0; j < kTileRows; j++) {
                tile.bytes[i * kTileRows + j] = bytes(rows[j])[i];
            }
        }
    }

    static Octet octet_of_bytes(const u8 *bytes) {
        Octet values{};
        for (u32 j = 0; j < kOctet; j++) {
            values[j] = bytes[j];
        }
        return values;
    }

    // Adds each value, and its square, to a pair of accumulators.
    template <class T>
    static void accumulate(T *pairs, Octet values) {
        for (std::size_t j = 0; j < kOctet; j++) {
            pairs[2 * j] += values[j];
            pairs[2 * j + 1] += i32{values[j] * values[j]};
        }
    }

private:
    static u32 addend(u32 bits) {
        return W == 1 ? weight(bits) : byte_weights(bits);
    }
    static const u8 *bytes(const Row<W> &row) {
        return reinterpret_cast<const u8 *>(row.lane);
    }
};

} // namespace pqlab

#ifdef __AVX2__
#include "trace/weights_x86.h"
#endif
