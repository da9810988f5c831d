// The samples of successive steps, one for each term, until there are enough to hand on.
#pragma once

#include "trace/cursor.h"
#include "trace/outlet.h"

namespace pqlab {

template <int W>
class TermSheet {
public:
    // Pairing, by sample; null while they are not known.
    const Centres *centres = nullptr;
    Row<W> *next = nullptr; // where the next sample goes

    TermSheet(const Layout &layout, Outlet<W> &outlet) : layout_(layout), outlet_(outlet) {}
    TermSheet(const TermSheet &) = delete;

    // The pairing model has two rows for each sample.
    void reset(bool paired) {
        shift_ = paired ? 1 : 0;
        next = rows_.data();
        room_ = 0;
        span_.lanes = 0;
    }

    // The cursor has taken a step. `onward` says that it is the one after the last.
    [[gnu::always_inline]] void begin_step(const Cursor<W> &cursor, bool onward) {
        if (!onward || next != rows_.data() + (room_ << shift_)) {
            return begin_span(cursor);
        }
        if (next >= rows_.data() + kEnough) {
            drain();
        }
        room_ += cursor.together() ? layout_.samples_of(cursor.step()) : *cursor.place().samples;
    }

    // A step may give more samples than the layout has room for, which are dropped, or fewer.
    [[gnu::noinline]] void drain() {
        const u32 count = std::min(static_cast<u32>(next - rows_.data()) >> shift_, room_);
        next = rows_.data();
        room_ = 0;
        if (count == 0 || span_.lanes == 0) {
            return;
        }
        if (shift_ == 0) {
            outlet_.weights(rows_.data(), count, span_);
        } else if (centres != nullptr) {
            outlet_.products(rows_.data(), count, span_, centres);
        } else {
            outlet_.factors(rows_.data(), count, span_);
        }
        span_.skip(count);
    }

private:
    // It stays in the first-level cache. One step adds at most 400 rows: a VPUSH, paired.
    static constexpr u32 kEnough = 112;

    [[gnu::noinline]] void begin_span(const Cursor<W> &cursor) {
        drain();
        span_.lanes = cursor.placed();
        span_.together = cursor.together();
        span_.ragged = false;
        const u32 *first_sample = layout_.first_sample.data();
        if (span_.lanes == 0) {
            return;
        }
        if (span_.together) {
            span_.first = first_sample[cursor.step()];
            room_ = layout_.samples_of(cursor.step());
            return;
        }
        for_each_lane(span_.lanes,
                      [&](int lane) { span_.firsts[lane] = first_sample[cursor.step(lane)]; });
        outlet_.prefetch(span_);
        span_.ragged = !cursor.place().samples;
        room_ = cursor.place().samples.value_or(Outlet<W>::kMostRows);
        for_each_lane(span_.ragged ? span_.lanes : 0,
                      [&](int lane) { span_.ends[lane] = first_sample[cursor.step(lane) + 1]; });
    }

    const Layout &layout_;
    Outlet<W> &outlet_;
    u32 shift_ = 0;
    u32 room_ = 0; // the samples that the layout has for these steps
    Span<W> span_;
    std::array<Row<W>, Outlet<W>::kMostRows> rows_{};
};

} // namespace pqlab
