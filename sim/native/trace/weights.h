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

// Another source, with zeros in the lanes that hold no trace.
template <int W, class Bits>
struct OfLiveLanes {
    Bits bits;
    const Vec<W> &live;

    template <class T>
    T take(int i) const {
        return bits.template take<T>(i) & WeightOf<W>{live}.template take<T>(i);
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

} // namespace pqlab

#ifdef __AVX2__
#include "trace/weights_x86.h"
#endif
