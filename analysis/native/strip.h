// The running sums, sums of squares and extremes of some adjacent columns, about a pivot row.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "rows.h"

namespace pqlab {

constexpr std::size_t kStripColumns = 4096;
constexpr std::size_t kStripRows = 1 << 15; // whose 16-bit values sum to less than 2^31
constexpr std::size_t kLineBytes = 64;

// Integers are summed exactly and in lanes of 32 bits, which takes half the work of doubles.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, std::int32_t, double>;

// Up to `kStripRows` rows. The arrays are padded to keep them off each other's cache sets.
template <class T, bool Extremes>
class Strip {
public:
    std::size_t width = 0;

    PQLAB_INLINE void begin(const T *pivot, std::size_t columns) {
        width = columns;
        count_ = taken_ = 0;
        for (T *row : {pivot_, least_, greatest_}) {
            std::copy_n(pivot, width, row);
        }
        std::fill_n(totals_, width, 0);
        std::fill_n(earlier_, width, 0);
        std::fill_n(squares_, width, 0);
        std::fill_n(upper_, width, 0);
    }

    // Adds `count` rows, of which `row(k)` gives each one's first column.
    template <class Row>
    PQLAB_INLINE void add(std::size_t count, const Row &row) {
        std::size_t k = 0;
        for (; k + 8 <= count; k += 8) {
            add_rows<8>(row, k);
        }
        for (; k + 2 <= count; k += 2) {
            add_rows<2>(row, k);
        }
        if (k < count) {
            add_rows<1>(row, k);
        }
        count_ += count;
    }

    // The sum of x - pivot: of all rows, or of those since `mark`.
    [[nodiscard]] PQLAB_INLINE double sum(std::size_t column) const {
        return about_pivot(totals_[column], count_, column);
    }
    [[nodiscard]] PQLAB_INLINE double recent_sum(std::size_t column) const {
        return about_pivot(totals_[column] - earlier_[column], count_ - taken_, column);
    }
    PQLAB_INLINE void mark() {
        std::copy_n(totals_, width, earlier_);
        taken_ = count_;
    }

    // The sum of (x - pivot)^2. For integers every step is exact, as it stays below 2^53.
    [[nodiscard]] PQLAB_INLINE double squares(std::size_t column) const {
        if constexpr (kWhole) {
            const auto lower = static_cast<std::int32_t>(squares_[column] - (upper_[column] << 16));
            const double all = static_cast<std::int32_t>(upper_[column]) * 65536.0 + lower;
            return all - signed_value(pivot_[column]) * (totals_[column] + sum(column));
        } else {
            return squares_[column];
        }
    }

    [[nodiscard]] double pivot(std::size_t column) const { return pivot_[column]; }
    [[nodiscard]] double least(std::size_t column) const { return least_[column]; }
    [[nodiscard]] double greatest(std::size_t column) const { return greatest_[column]; }

private:
    static constexpr bool kWhole = std::is_integral_v<T>;
    static constexpr std::size_t kPadded = kStripColumns + 192;
    using Square = std::conditional_t<kWhole, std::uint32_t, double>;

    // Moved so that two squares sum to at most 2^31.
    static PQLAB_INLINE std::int16_t signed_value(T x) {
        return static_cast<std::int16_t>(std::is_same_v<T, std::uint16_t> ? x - 32768 : x);
    }

    [[nodiscard]] PQLAB_INLINE double about_pivot(Total<T> total, std::size_t count,
                                                  std::size_t column) const {
        if constexpr (kWhole) {
            return total - static_cast<double>(count) * signed_value(pivot_[column]);
        } else {
            return total;
        }
    }

    // Integer squares are summed mod 2^32, and beside that without their lower 16 bits.
    template <std::size_t Count, class Row>
    PQLAB_INLINE void add_rows(const Row &row, std::size_t first) {
        const T *rows[Count];
        for (std::size_t k = 0; k < Count; k++) {
            rows[k] = row(first + k);
        }
        const std::size_t columns = width;
        PQLAB_INDEPENDENT
        for (std::size_t column = 0; column < columns; column++) {
            Total<T> total = totals_[column];
            Square squares = squares_[column];
            std::uint32_t upper = upper_[column];
            Square pair = 0;
            T least = least_[column];
            T greatest = greatest_[column];
#pragma GCC unroll 8
            for (std::size_t k = 0; k < Count; k++) {
                const T x = rows[k][column];
                least = x < least ? x : least;
                greatest = x > greatest ? x : greatest;
                if constexpr (kWhole) {
                    const std::int32_t value = signed_value(x);
                    total += value;
                    pair += static_cast<Square>(value * value);
                    if (k % 2 == 1 || k + 1 == Count) {
                        squares += pair;
                        upper += pair >> 16;
                        pair = 0;
                    }
                } else {
                    const double value = static_cast<double>(x) - pivot_[column];
                    total += value;
                    squares += value * value;
                }
            }
            totals_[column] = total;
            squares_[column] = squares;
            if constexpr (kWhole) {
                upper_[column] = upper;
            }
            if constexpr (Extremes) {
                least_[column] = least;
                greatest_[column] = greatest;
            }
        }
    }

    std::size_t count_ = 0;
    std::size_t taken_ = 0;
    alignas(kLineBytes) T pivot_[kPadded];
    alignas(kLineBytes) T least_[kPadded];
    alignas(kLineBytes) T greatest_[kPadded];
    alignas(kLineBytes) Total<T> totals_[kPadded];
    alignas(kLineBytes) Total<T> earlier_[kPadded];
    alignas(kLineBytes) Square squares_[kPadded];
    alignas(kLineBytes) std::uint32_t upper_[kPadded];
};

} // namespace pqlab
