// What each row of a table of traces is like, beside a typical one.
//
// A row is summed in a fixed number of lanes, so the results do not depend on the instruction set.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>

#include "sums.h"

namespace pqlab {

template <class T>
using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;

// A value x of a column lies z = (x - centre) * inverse from the typical one. It is far if it is
// outside `low` to `high`.
template <class T>
struct Typical {
    const T *low;
    const T *high;
    const Real<T> *centre;
    const Real<T> *inverse;
    const float *weight;
    float most;         // the greatest z^2 that counts
    std::size_t stride; // of the runs of kLanes columns that the sums take
};

// A row's facts: the sums of z^2, of z and of z * weight; the greatest magnitude of a far value, or
// -1 if it has none; and whether all its values are equal.
enum Fact : std::uint8_t { kEnergy, kLevel, kLikeness, kFarthest, kFlat, kFacts };

constexpr std::size_t kLanes = 8;
template <class T>
using LanesOf [[gnu::vector_size(kLanes * sizeof(T))]] = T;
using Lanes = LanesOf<float>;

PQLAB_INLINE float total(const Lanes &x) {
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
}

template <class T>
PQLAB_INLINE void sum_row(const T *row, std::size_t width, const Typical<T> &typical,
                          float *facts) {
    Lanes energy = {};
    Lanes level = {};
    Lanes likeness = {};
    for (std::size_t left = 0; left + kLanes <= width; left += typical.stride) {
        LanesOf<Real<T>> x;
        LanesOf<Real<T>> centre;
        LanesOf<Real<T>> inverse;
        Lanes weight;
        if constexpr (std::is_integral_v<T>) {
            const T *v = row + left;
            const LanesOf<std::int32_t> whole = {v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]};
            x = __builtin_convertvector(whole, Lanes);
        } else {
            std::memcpy(&x, row + left, sizeof x);
        }
        std::memcpy(&centre, typical.centre + left, sizeof centre);
        std::memcpy(&inverse, typical.inverse + left, sizeof inverse);
        std::memcpy(&weight, typical.weight + left, sizeof weight);
        const Lanes z = __builtin_convertvector((x - centre) * inverse, Lanes);
        const Lanes square = z * z;
        energy += square < typical.most ? square : typical.most;
        level += z;
        likeness += z * weight;
    }
    facts[kEnergy] = total(energy);
    facts[kLevel] = total(level);
    facts[kLikeness] = total(likeness);
}

template <class T>
PQLAB_INLINE bool has_far_value(const T *row, std::size_t width, const Typical<T> &typical) {
    std::conditional_t<std::is_integral_v<T>, T, std::int32_t> far = 0;
    for (std::size_t column = 0; column < width; column++) {
        far |= (row[column] < typical.low[column]) | (row[column] > typical.high[column]);
    }
    return far != 0;
}

// Adds z^2 of each far value to `excess`, and returns the greatest magnitude among them.
template <class T>
float add_far_values(const T *row, std::size_t width, const Typical<T> &typical, double *excess) {
    double farthest = 0;
    for (std::size_t column = 0; column < width; column++) {
        if (row[column] < typical.low[column] || row[column] > typical.high[column]) {
            const double x = row[column];
            const double z = (x - typical.centre[column]) * typical.inverse[column];
            excess[column] += z * z;
            farthest = std::max(farthest, std::abs(x));
        }
    }
    return static_cast<float>(std::min<double>(farthest, std::numeric_limits<float>::max()));
}

constexpr std::size_t kKeys = 512;
constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;

constexpr std::uint64_t scrambled(std::uint64_t word) {
    for (int round = 0; round < 3; round++) {
        word = (word ^ word >> 31) * kOdd;
    }
    return word ^ word >> 32;
}

inline constexpr auto keys = [] {
    std::array<std::uint64_t, kKeys> words{};
    for (std::size_t k = 0; k < kKeys; k++) {
        words[k] = scrambled(k + 1);
    }
    return words;
}();

// Tells rows apart: each word is keyed by its place and adds the product of its halves, as in the
// hash NH (Black, Halevi, Krawczyk, Krovetz and Rogaway, CRYPTO 1999).
PQLAB_INLINE std::uint64_t fingerprint(const void *row, std::size_t size) {
    const auto *bytes = static_cast<const unsigned char *>(row);
    std::uint64_t print = 0;
    for (std::size_t first = 0; first < size / 8; first += kKeys) {
        const std::size_t words = std::min(kKeys, size / 8 - first);
        std::uint64_t sum = 0;
        for (std::size_t k = 0; k < words; k++) {
            std::uint64_t word = 0;
            std::memcpy(&word, bytes + 8 * (first + k), 8);
            const std::uint64_t keyed = word + keys[k];
            sum += (keyed & 0xFFFFFFFF) * (keyed >> 32) + word;
        }
        print = scrambled(print + sum);
    }
    std::uint64_t rest = 0;
    for (std::size_t k = size - size % 8; k < size; k++) {
        rest = rest << 8 | bytes[k];
    }
    return scrambled(print + rest);
}

// Fills `facts` and `prints` at the number of each chosen row.
template <class T>
PQLAB_INLINE void survey_rows(const Rows<T> &rows, const Typical<T> &typical, float *facts,
                              std::uint64_t *prints, double *excess) {
    for (std::size_t row = 0; row < rows.count; row++) {
        const T *values = rows[row];
        float *own = facts + kFacts * rows.chosen[row];
        prints[rows.chosen[row]] = fingerprint(values, rows.width * sizeof(T));
        sum_row(values, rows.width, typical, own);
        own[kFarthest] = has_far_value(values, rows.width, typical)
                             ? add_far_values(values, rows.width, typical, excess)
                             : -1;
        own[kFlat] = std::equal(values + 1, values + rows.width, values, std::equal_to<>());
    }
}

} // namespace pqlab
