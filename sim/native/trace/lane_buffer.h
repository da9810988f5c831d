// Lines up the power samples of lanes that have drifted apart in time.
//
// Each lane's latest samples lie in a ring of its own. Once the lanes have moved on, a stretch of
// all rings is summed at once. That is far quicker than adding each lane to the accumulators.
#pragma once

#include <cstring>

#include "trace/collector.h"

namespace pqlab {

template <int W>
class LaneBuffer {
public:
    explicit LaneBuffer(Collector &collector) : collector_(collector) {}

    // Forgets what a batch that failed has left.
    void reset() {
        if (end_ > begin_) {
            rings_.clear();
        }
        begin_ = end_ = 0;
    }

    // Makes room for samples from `first` up to `end`, or else for the last of them. Returns the
    // first for which there is room.
    u32 reach(u32 first, u64 end) {
        if (rings_.empty()) {
            rings_.resize(W);
        }
        if (begin_ >= end_) {
            begin_ = first - first % kStretch;
        }
        end = (end + kStretch - 1) / kStretch * kStretch;
        flush_below(end > kSize ? end - kSize : 0);
        end_ = std::max(end_, end);
        return static_cast<u32>(begin_);
    }

    // Stores an octet, over whatever the lane had there.
    [[gnu::always_inline]] void put(int lane, u32 index, Octet values) {
        i16 *ring = rings_[lane].samples;
        const u32 at = index % kSize;
        if (at + kOctet <= kSize) {
            std::memcpy(ring + at, &values, sizeof values);
            return;
        }
        for (u32 j = 0; j < kOctet; j++) {
            ring[(at + j) % kSize] = values[j];
        }
    }

    void flush() {
        flush_below(end_);
        begin_ = end_ = 0;
    }

private:
    static constexpr u32 kSize = 8192;
    static constexpr u32 kStretch = 64;

    struct alignas(64) Ring {
        i16 samples[kSize + 32]; // the rest keeps the rings in different sets of the cache
    };

    void flush_below(u64 limit) {
        for (; begin_ < std::min(limit, end_); begin_ += kStretch) {
            sum_stretch();
        }
        begin_ = std::max(begin_, limit);
    }

    [[gnu::noinline]] void sum_stretch() {
        i32 totals[kStretch] = {};
        i32 squares[kStretch] = {};
        for (Ring &ring : rings_) {
            i16 *samples = ring.samples + begin_ % kSize;
            for (u32 j = 0; j < kStretch; j++) {
                totals[j] += samples[j];
                squares[j] += samples[j] * samples[j];
                samples[j] = 0;
            }
        }
        const u64 count = std::min<u64>(kStretch, collector_.samples() - begin_);
        Sums *sums = collector_.stage(static_cast<u32>(begin_), static_cast<u32>(count));
        for (u32 j = 0; j < count; j++) {
            sums[j] = {totals[j], squares[j]};
        }
    }

    Collector &collector_;
    std::vector<Ring> rings_; // all zeros, but from `begin_` to `end_`
    u64 begin_ = 0;
    u64 end_ = 0;
};

} // namespace pqlab
