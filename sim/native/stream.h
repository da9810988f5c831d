// Reproducible random words: each trace has its own stream, whatever lane or thread runs it.
#pragma once

#include "lanes.h"

namespace pqlab {

// A keyed permutation of the 32-bit counter, so a stream never repeats a word. It is made for
// statistics, not secrecy: three keyed rounds of multiplication and xorshift.
template <int W>
class Stream {
public:
    void seed(int lane, u64 seed, u64 trace) {
        const u64 first = scramble(scramble(seed) + trace * kGolden);
        keys_[0][lane] = static_cast<u32>(first);
        keys_[1][lane] = static_cast<u32>(first >> 32);
        keys_[2][lane] = static_cast<u32>(scramble(first));
    }

    void words(Vec<W> &out, u32 counter) const { words(out, Vec<W>::all(counter)); }

    void words(Vec<W> &out, const Vec<W> &counters) const {
        apply(
            out, [](u32 n, u32 a, u32 b, u32 c) { return mix(mix(mix(n ^ a) + b) ^ c); }, counters,
            keys_[0], keys_[1], keys_[2]);
    }

    Stream<1> of_lane(int lane) const {
        Stream<1> one;
        for (int k = 0; k < 3; k++) {
            one.keys_[k][0] = keys_[k][lane];
        }
        return one;
    }

private:
    template <int>
    friend class Stream;

    static constexpr u64 kGolden = 0x9e3779b97f4a7c15; // 2^64 / the golden ratio

    // The constants of SplitMix64.
    static u64 scramble(u64 x) {
        x += kGolden;
        x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
        x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
        return x ^ (x >> 31);
    }

    // The constants of MurmurHash3's finaliser.
    static u32 mix(u32 x) {
        x = (x ^ (x >> 16)) * 0x85ebca6b;
        x = (x ^ (x >> 13)) * 0xc2b2ae35;
        return x ^ (x >> 16);
    }

    Vec<W> keys_[3]{};
};

} // namespace pqlab
