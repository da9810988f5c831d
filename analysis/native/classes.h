// Sums of the rows of each class, for several ways ("parts") to deal the same rows into classes.
//
// A single part reads the table a class at a time. For several, a panel of it is copied into tiles,
// each narrow enough to stay in the cache while they all read it. Values are summed in one
// fixed order, so the results depend neither on the instruction set nor on threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <type_traits>
#include <vector>

#include "rows.h"
#include "strip.h"

namespace pqlab {

constexpr std::size_t kClassColumns = 32; // of a tile
constexpr std::size_t kPanelRows = 1 << 14, kPanelBytes = 256;

// Of x - origin: the sum of squares, the least and the greatest.
enum Spread : std::uint8_t { kSquares, kLeast, kGreatest, kSpreads };

// `Sum` is double; or int32_t, if the values and the origin are integers and no sum can overflow.
template <class Sum>
struct ClassSums {
    Sum *sums;                   // of x - origin, by tile, part, class and column
    double *spread;              // by tile, `Spread` and column
    const double *origin;        // padded to whole tiles
    const std::uint16_t *labels; // by part and row
    std::size_t parts;
    std::size_t classes;

    [[nodiscard]] Sum *of(std::size_t tile, std::size_t part, std::size_t label) const {
        return sums + ((tile * parts + part) * classes + label) * kClassColumns;
    }
};

// The numbers of some rows, sorted by class. Class c has those from `starts[c]` to the next.
struct Dealt {
    std::vector<std::uint16_t> order;
    std::vector<std::uint32_t> starts;

    Dealt(const std::uint16_t *labels, std::size_t count, std::size_t classes)
        : order(count), starts(classes + 2) {
        for (std::size_t row = 0; row < count; row++) {
            starts[labels[row] + 2]++;
        }
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        for (std::size_t row = 0; row < count; row++) {
            order[starts[labels[row] + 1]++] = static_cast<std::uint16_t>(row);
        }
    }
};

template <class T, class Sum>
PQLAB_INLINE void add_spread(const Strip<T, true> &strip, double count, std::size_t left,
                             const ClassSums<Sum> &into) {
    for (std::size_t column = 0; column < strip.width; column++) {
        const std::size_t tile = (left + column) / kClassColumns;
        double *spread = into.spread + tile * kSpreads * kClassColumns + column % kClassColumns;
        double &least = spread[kLeast * kClassColumns];
        double &greatest = spread[kGreatest * kClassColumns];
        const double origin = into.origin[left + column];
        const double shift = strip.pivot(column) - origin;
        spread[kSquares * kClassColumns] +=
            strip.squares(column) + shift * (2 * strip.sum(column) + count * shift);
        least = std::min(least, strip.least(column) - origin);
        greatest = std::max(greatest, strip.greatest(column) - origin);
    }
}

template <class T, class Sum>
PQLAB_INLINE void add_one_part(const Rows<T> &rows, const Dealt &dealt,
                               const ClassSums<Sum> &into) {
    const auto strip = std::make_unique<Strip<T, true>>();
    for (std::size_t left = 0; left < rows.width; left += kStripColumns) {
        const std::size_t width = std::min(kStripColumns, rows.width - left);
        strip->begin(rows[0] + left, width);
        for (std::size_t label = 0; label < into.classes; label++) {
            const std::uint16_t *order = dealt.order.data() + dealt.starts[label];
            const std::size_t count = dealt.starts[label + 1] - dealt.starts[label];
            if (count == 0) {
                continue;
            }
            strip->mark();
            strip->add(count, [&](std::size_t k) { return rows[order[k]] + left; });
            for (std::size_t first = 0; first < width; first += kClassColumns) {
                Sum *__restrict sums = into.of((left + first) / kClassColumns, 0, label);
                for (std::size_t k = 0; k < std::min(kClassColumns, width - first); k++) {
                    const double shift = strip->pivot(first + k) - into.origin[left + first + k];
                    sums[k] += static_cast<Sum>(strip->recent_sum(first + k) +
                                                static_cast<double>(count) * shift);
                }
            }
        }
        add_spread(*strip, static_cast<double>(rows.count), left, into);
    }
}

// A row of a tile.
template <class T>
struct alignas(std::min(kLineBytes, kClassColumns * sizeof(T))) Line {
    T values[kClassColumns];
};

// Columns past the table's last keep what they held, and their sums mean nothing.
template <class T>
PQLAB_INLINE void copy_panel(const Rows<T> &rows, std::size_t left, std::size_t width,
                             Line<T> *panel, std::size_t height) {
    constexpr std::size_t rows_ahead = 16;
    for (std::size_t row = 0; row < rows.count; row++) {
        const T *ahead = rows[std::min(row + rows_ahead, rows.count - 1)] + left;
        for (std::size_t column = 0; column < width; column += kLineBytes / sizeof(T)) {
            __builtin_prefetch(ahead + column);
        }
        __builtin_prefetch(ahead + width - 1);
        const T *values = rows[row] + left;
        Line<T> *line = panel + row;
        for (std::size_t tile = 0; tile < width / kClassColumns; tile++) {
            std::memcpy(line, values, sizeof *line);
            values += kClassColumns;
            line += height;
        }
        if (width % kClassColumns != 0) {
            std::copy_n(values, width % kClassColumns, line->values);
        }
    }
}

template <class T, std::size_t Count>
PQLAB_INLINE void add_lines(const Line<T> *__restrict lines, const std::uint16_t *order,
                            const double *__restrict origin, Total<T> *__restrict totals) {
    const T *rows[Count];
    for (std::size_t k = 0; k < Count; k++) {
        rows[k] = lines[order[k]].values;
    }
    PQLAB_INDEPENDENT
    for (std::size_t column = 0; column < kClassColumns; column++) {
        Total<T> total = totals[column];
#pragma GCC unroll 8
        for (const T *row : rows) {
            if constexpr (std::is_integral_v<T>) {
                total += row[column];
            } else {
                total += row[column] - origin[column];
            }
        }
        totals[column] = total;
    }
}

template <class T, class Sum>
PQLAB_INLINE void add_tile(const Line<T> *lines, const Dealt &dealt,
                           const double *__restrict origin, Sum *__restrict sums) {
    constexpr std::size_t classes_ahead = 8;
    Sum offsets[kClassColumns] = {}; // what each row adds beyond x - origin
    if constexpr (std::is_integral_v<T>) {
        std::transform(origin, origin + kClassColumns, offsets,
                       [](double x) { return static_cast<Sum>(x); });
    }
    const std::uint16_t *order = dealt.order.data();
    for (std::size_t label = 0; label + 2 < dealt.starts.size(); label++, sums += kClassColumns) {
        const std::size_t start = dealt.starts[label];
        const std::size_t end = dealt.starts[label + 1];
        if (start == end) {
            continue;
        }
        for (std::size_t column = 0; column < kClassColumns; column += kLineBytes / sizeof *sums) {
            __builtin_prefetch(sums + classes_ahead * kClassColumns + column);
        }
        Total<T> totals[kClassColumns] = {};
        std::size_t row = start;
        for (; row + 4 <= end; row += 4) {
            add_lines<T, 4>(lines, order + row, origin, totals);
        }
        for (; row < end; row++) {
            add_lines<T, 1>(lines, order + row, origin, totals);
        }
        const auto count = static_cast<Sum>(end - start);
#pragma GCC unroll 1
        for (std::size_t column = 0; column < kClassColumns; column++) {
            sums[column] += totals[column] - count * offsets[column];
        }
    }
}

template <class T, class Sum>
PQLAB_INLINE void add_several_parts(const Rows<T> &rows, const std::vector<Dealt> &parts,
                                    const ClassSums<Sum> &into) {
    constexpr std::size_t columns = kPanelBytes / sizeof(T);
    const std::size_t height = rows.count | 1; // keeps the tiles off each other's cache sets
    const auto strip = std::make_unique<Strip<T, true>>();
    std::vector<Line<T>> panel(height * columns / kClassColumns);
    for (std::size_t left = 0; left < rows.width; left += columns) {
        const std::size_t width = std::min(columns, rows.width - left);
        copy_panel(rows, left, width, panel.data(), height);
        for (std::size_t tile = 0; tile * kClassColumns < width; tile++) {
            const std::size_t first = left + tile * kClassColumns;
            const Line<T> *lines = &panel[tile * height];
            strip->begin(lines->values, kClassColumns);
            strip->add(rows.count, [lines](std::size_t row) { return lines[row].values; });
            add_spread(*strip, static_cast<double>(rows.count), first, into);
            for (std::size_t part = 0; part < parts.size(); part++) {
                add_tile(lines, parts[part], into.origin + first,
                         into.of(first / kClassColumns, part, 0));
            }
        }
    }
}

template <class T, class Sum>
PQLAB_INLINE void add_by_class(const Rows<T> &rows, const ClassSums<Sum> &into) {
    const std::size_t most = into.parts > 1 ? kPanelRows : kStripRows;
    const std::size_t blocks = (rows.count + most - 1) / most;
    for (std::size_t block = 0; block < blocks; block++) {
        const std::size_t top = rows.count * block / blocks;
        Rows<T> some = rows;
        some.chosen += top;
        some.count = rows.count * (block + 1) / blocks - top;
        std::vector<Dealt> parts;
        parts.reserve(into.parts);
        for (std::size_t part = 0; part < into.parts; part++) {
            parts.emplace_back(into.labels + part * rows.count + top, some.count, into.classes);
        }
        if (into.parts == 1) {
            add_one_part(some, parts[0], into);
        } else {
            add_several_parts(some, parts, into);
        }
    }
}

// For one tile and part: the sum over the classes of weight * sum^2.
template <class Sum>
PQLAB_INLINE void weigh_squares(const Sum *__restrict sums, const double *weights,
                                std::size_t classes, double *__restrict weighed) {
    std::fill_n(weighed, kClassColumns, 0.0);
    for (std::size_t label = 0; label < classes; label++, sums += kClassColumns) {
#pragma GCC unroll 1
        for (std::size_t column = 0; column < kClassColumns; column++) {
            const double sum = sums[column];
            weighed[column] += weights[label] * sum * sum;
        }
    }
}

} // namespace pqlab
