// Gathers one thread's results and adds them to accumulators that all threads share. Everything is
// an integer, so the order in which threads arrive changes nothing.
#pragma once

#include <array>
#include <mutex>
#include <unordered_map>

#include "trace/weights.h"

namespace pqlab {

// Sparse counts, under the key kind << 32 | index.
enum class Count : u64 {
    StepEdge,  // the change, at this step, in the number of traces that ran it
    CycleEdge, // the same by sample, for the power model
    OtherPath, // traces that left this step for another site than the pilot did
    OtherData, // traces whose address or latency here was not the pilot's
    Length,    // traces of this many cycles
    Unaligned, // at index 0: cycles, over all traces, that have no place in the layout
    NewCode,   // by address: traces for which this was the first instruction that no pilot ran
    Stray,     // a scout, by its row, that the layout does not cover
    Ticks,     // traces in whose window this many ticks were served
};

// Pairs of (total, total of squares) by sample. Exactly one pointer is set.
struct Accumulators {
    i32 *narrow = nullptr;
    i64 *wide = nullptr;
};

using Locks = std::array<std::mutex, 251>;

class Collector {
public:
    std::unordered_map<u64, i64> counts;

    Collector(Accumulators into, Locks &locks) : into_(into), locks_(locks) {}

    void count(Count kind, u32 index, i64 amount) {
        const auto entry = counts.try_emplace(static_cast<u64>(kind) << 32 | index).first;
        if ((entry->second += amount) == 0) {
            counts.erase(entry);
        }
    }

    [[gnu::always_inline]] void add(u32 sample, Sums sums) {
        if (sample != end_ || sample % kBlock == 0) {
            flush();
            begin_ = sample;
        }
        block_[sample % kBlock] = sums;
        end_ = sample + 1;
    }

    [[gnu::noinline]] void flush() {
        const std::lock_guard<std::mutex> guard(locks_[begin_ / kBlock % locks_.size()]);
        if (into_.narrow != nullptr) {
            add_block(into_.narrow);
        } else if (into_.wide != nullptr) {
            add_block(into_.wide);
        }
        begin_ = end_;
    }

private:
    static constexpr u32 kBlock = 512;

    template <class T>
    void add_block(T *pairs) const {
        T *out = pairs + u64{2} * begin_;
        const Sums *in = &block_[begin_ % kBlock];
        for (u64 i = 0; i < end_ - begin_; i++) {
            out[2 * i] += in[i].total;
            out[2 * i + 1] += in[i].squares;
        }
    }

    Accumulators into_;
    Locks &locks_;
    std::array<Sums, kBlock> block_{};
    u32 begin_ = 0;
    u32 end_ = 0;
};

// Counts the traces that visit each index, as edges, so that an unbroken run costs two entries.
class Visits {
public:
    void visit(Collector &collector, Count kind, u32 index, int lanes) {
        if (index != end_ || lanes != lanes_) {
            close(collector, kind);
            begin_ = index;
            lanes_ = lanes;
        }
        end_ = index + 1;
    }

    void close(Collector &collector, Count kind) {
        if (begin_ != end_) {
            collector.count(kind, begin_, lanes_);
            collector.count(kind, end_, -lanes_);
        }
        begin_ = end_;
    }

private:
    u32 begin_ = 0;
    u32 end_ = 0;
    int lanes_ = 0;
};

} // namespace pqlab
