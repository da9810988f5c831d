// Central sums and histograms of the columns of a table of traces.
//
// Each column is summed in one fixed order, in doubles without fused operations, so the results do
// not depend on the instruction set or on how columns are shared among threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "rows.h"
#include "strip.h"

namespace pqlab {

// Row 0 holds each column's mean, and row p - 1 the sum of (x - mean)^p, for p from 2.
struct Central {
    double *values;
    std::ptrdiff_t stride;
    double count;

    double *operator[](int row) const { return values + row * stride; }
};

// Turns the sums of x^0 to x^Powers into those of (x + step)^p: Pascal's triangle, in place.
template <int Powers>
PQLAB_INLINE void translate(double (&sums)[Powers + 1], double step) {
#pragma GCC unroll 8
    for (int pass = 1; pass <= Powers; pass++) {
#pragma GCC unroll 8
        for (int p = Powers; p >= pass; p--) {
            sums[p] += step * sums[p - 1];
        }
    }
}

// Adds values to one column, given as the sums of the powers of their distance from `pivot`.
template <int Powers>
PQLAB_INLINE void absorb(const Central &into, std::size_t column, double (&sums)[Powers + 1],
                         double pivot) {
    double old[Powers + 1] = {into.count, 0};
    for (int p = 2; p <= Powers; p++) {
        old[p] = into[p - 1][column];
    }
    const double before = into[0][column];
    const double mean = before + ((pivot - before) * sums[0] + sums[1]) / (into.count + sums[0]);
    translate<Powers>(old, before - mean);
    translate<Powers>(sums, pivot - mean);
    into[0][column] = mean;
    for (int p = 2; p <= Powers; p++) {
        into[p - 1][column] = old[p] + sums[p];
    }
}

// `shift` is what the means of `other` lack to have the origin of `into`.
template <int Powers>
void merge(const Central &into, const Central &other, const double *shift, std::size_t width) {
    for (std::size_t column = 0; column < width; column++) {
        double sums[Powers + 1] = {other.count, 0};
        for (int p = 2; p <= Powers; p++) {
            sums[p] = other[p - 1][column];
        }
        absorb<Powers>(into, column, sums, other[0][column] + shift[column]);
    }
}

// A block's powers are taken about its first row. That row's own distance from the mean is part of
// each central sum, so cancellation costs at most a factor of about kBlockRows * 2^Powers.
constexpr std::size_t kBlockRows = 1024;
constexpr std::size_t kTileColumns = 4096;
constexpr std::size_t kTileStride = kTileColumns + 24; // keeps the rows off each other's cache sets
constexpr std::size_t kRowsAtOnce = 8;

// Row 0 of `tile` holds the pivots, and row p the sums of the p-th powers.
template <class T, int Powers>
PQLAB_INLINE void add_powers(const T *const (&rows)[kRowsAtOnce], std::size_t width,
                             double *__restrict tile) {
    for (std::size_t column = 0; column < width; column++) {
        double sums[Powers + 1];
        for (int p = 0; p <= Powers; p++) {
            sums[p] = tile[p * kTileStride + column];
        }
#pragma GCC unroll 8
        for (const T *row : rows) {
            const double x = static_cast<double>(row[column]) - sums[0];
            double power = x;
#pragma GCC unroll 8
            for (int p = 1; p <= Powers; p++) {
                sums[p] += power;
                power *= x;
            }
        }
        for (int p = 1; p <= Powers; p++) {
            tile[p * kTileStride + column] = sums[p];
        }
    }
}

// Adds the rows, less `origin`.
template <class T, int Powers>
PQLAB_INLINE void add_rows(const Rows<T> &rows, const double *origin, Central into) {
    thread_local std::vector<double> storage((Powers + 1) * kTileStride);
    double *tile = storage.data();
    for (std::size_t top = 0; top < rows.count; top += kBlockRows) {
        const std::size_t bottom = std::min(top + kBlockRows, rows.count);
        for (std::size_t left = 0; left < rows.width; left += kTileColumns) {
            const std::size_t width = std::min(kTileColumns, rows.width - left);
            std::copy_n(rows[top] + left, width, tile);
            for (int p = 1; p <= Powers; p++) {
                std::fill_n(tile + p * kTileStride, width, 0.0);
            }
            for (std::size_t row = top + 1; row < bottom; row += kRowsAtOnce) {
                const T *some[kRowsAtOnce];
                for (std::size_t k = 0; k < kRowsAtOnce; k++) {
                    some[k] = rows[row + k < bottom ? row + k : top] + left; // the pivot adds 0
                }
                add_powers<T, Powers>(some, width, tile);
            }
            for (std::size_t column = 0; column < width; column++) {
                double sums[Powers + 1] = {static_cast<double>(bottom - top)};
                for (int p = 1; p <= Powers; p++) {
                    sums[p] = tile[p * kTileStride + column];
                }
                absorb<Powers>(into, left + column, sums, tile[column] - origin[left + column]);
            }
        }
        into.count += static_cast<double>(bottom - top);
    }
}

// The same as `add_rows` for two powers, bit for bit: there too a block's sums are exact.
template <class T>
PQLAB_INLINE void add_integer_rows(const Rows<T> &rows, const double *origin, Central into) {
    thread_local const auto storage = std::make_unique<Strip<T, false>>();
    Strip<T, false> &strip = *storage;
    for (std::size_t top = 0; top < rows.count; top += kBlockRows) {
        const std::size_t count = std::min(kBlockRows, rows.count - top);
        for (std::size_t left = 0; left < rows.width; left += kStripColumns) {
            strip.begin(rows[top] + left, std::min(kStripColumns, rows.width - left));
            strip.add(count, [&](std::size_t k) { return rows[top + k] + left; });
            for (std::size_t column = 0; column < strip.width; column++) {
                double sums[] = {static_cast<double>(count), strip.sum(column),
                                 strip.squares(column)};
                absorb<2>(into, left + column, sums, strip.pivot(column) - origin[left + column]);
            }
        }
        into.count += static_cast<double>(count);
    }
}

// Counts each value x of a column in its bin floor((x - low) * scale) + 1. The first and the last
// of the `bins` take all that lies beyond.
template <class T>
void count_rows(const Rows<T> &rows, const double *low, const double *scale, std::size_t bins,
                std::uint32_t *counts) {
    constexpr std::size_t columns_at_once = 128; // whose counts stay in the first-level cache
    const auto last = static_cast<double>(bins - 1);
    for (std::size_t left = 0; left < rows.width; left += columns_at_once) {
        const std::size_t right = std::min(left + columns_at_once, rows.width);
        for (std::size_t row = 0; row < rows.count; row++) {
            const T *values = rows[row];
            for (std::size_t column = left; column < right; column++) {
                const double bin = (values[column] - low[column]) * scale[column] + 1;
                const double inside = bin > 0 ? std::min(bin, last) : 0; // NaN too becomes 0
                counts[column * bins + static_cast<std::int32_t>(inside)]++;
            }
        }
    }
}

} // namespace pqlab
