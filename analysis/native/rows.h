// Some rows of a table of traces.
#pragma once

#include <cstddef>
#include <cstdint>

// These loops are compiled once for each instruction set, into the function that calls them.
#define PQLAB_INLINE __attribute__((always_inline)) inline

// Before a loop whose turns touch different memory, so that it becomes vectors without a check.
#ifdef __clang__
#define PQLAB_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define PQLAB_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace pqlab {

template <class T>
struct Rows {
    const T *table;
    std::ptrdiff_t stride;
    const std::int64_t *chosen;
    std::size_t count;
    std::size_t width;

    const T *operator[](std::size_t row) const { return table + chosen[row] * stride; }
};

} // namespace pqlab
