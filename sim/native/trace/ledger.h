// A count for each step or cycle of a trace. Time and memory go only to the parts that are used.
#pragma once

#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

#include "lanes.h"

namespace pqlab {

using Counts = std::vector<std::pair<u64, i64>>;

class Ledger {
public:
    // All counts are then zero.
    void reset(std::size_t size) {
        if (size > used_.size() * kPage) {
            used_.assign(size / kPage + 1, Use::No);
            // Unlike a vector's, this memory is not touched until it is used.
            cells_.reset(static_cast<i32 *>(std::calloc(used_.size() * kPage, sizeof(i32))));
            if (!cells_) {
                used_.clear();
                throw std::bad_alloc();
            }
        }
        Counts abandoned;
        empty_into(abandoned, 0);
    }

    [[gnu::always_inline]] void add(u32 index, i32 amount) {
        cells_.get()[index] += amount;
        used_[index / kPage] = Use::Yes;
    }

    // Appends each count that is not zero, under `base` plus its index.
    void empty_into(Counts &counts, u64 base) {
        for (std::size_t page = 0; page < used_.size(); page++) {
            if (std::exchange(used_[page], Use::No) == Use::No) {
                continue;
            }
            for (std::size_t i = page * kPage; i < (page + 1) * kPage; i++) {
                if (i32 &cell = cells_.get()[i]; cell != 0) {
                    counts.emplace_back(base + i, std::exchange(cell, 0));
                }
            }
        }
    }

private:
    static constexpr std::size_t kPage = 256;

    enum class Use : u8 { No, Yes }; // unlike a plain byte, it aliases nothing
    struct Free {
        void operator()(i32 *cells) const { std::free(cells); }
    };

    std::unique_ptr<i32, Free> cells_;
    std::vector<Use> used_;
};

} // namespace pqlab
