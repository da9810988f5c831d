// Takes rows of samples, one row for all lanes, to the accumulators and to the kept traces.
//
// Lanes at one place in the layout are summed first, which is the quick way. Otherwise the rows are
// turned, and each lane's samples are added at its own place.
#pragma once

#include <cstring>

#include "trace/lane_buffer.h"

namespace pqlab {

// Where successive samples belong.
template <int W>
struct Span {
    u64 lanes = 0;        // those that have a place
    bool together = true; // then they are all that run, and `first` is where they begin
    bool ragged = false;  // each lane has room only up to its own end
    u32 first = 0;
    Vec<W> firsts{};
    Vec<W> ends{};

    void skip(u32 samples) {
        first += samples;
        if (!together) {
            apply(
                firsts, [samples](u32 x) { return x + samples; }, firsts);
        }
    }
};

template <int W>
class Outlet {
public:
    using V = Vec<W>;

    static constexpr u32 kMostRows = 768; // in one call. Whole tiles must be there to read

    std::array<i16 *, W> traces{}; // where each lane's samples are kept, if they are

    Outlet(const LaneSet<W> &lanes, Collector &collector)
        : lanes_(lanes), collector_(collector), buffer_(collector) {}

    // Before a batch, and after it.
    void reset() { buffer_.reset(); }
    void finish() { buffer_.flush(); }

    // After a change of the lanes that run.
    void resume() {
        V bytes;
        apply(
            bytes, [](u32 x) { return x & 0xff; }, lanes_.words());
        Weigher<W>::pack(live_, bytes);
    }

    // Lanes that are not together will soon add samples here.
    [[gnu::always_inline]] void prefetch(const Span<W> &span) const {
        for (u64 rest = span.lanes; rest != 0; rest &= rest - 1) {
            collector_.prefetch(span.firsts[__builtin_ctzll(rest)], 3 * kOctet);
        }
    }

    void weights(const Row<W> *rows, u32 count, const Span<W> &span) {
        if (sums_together(span)) {
            Weigher<W>::sum_weights(collector_.stage(span.first, count), rows, count, live_);
        }
        by_lane<1, false>(rows, count, span, [](const u8 *bytes, u32, u32) {
            return Weigher<W>::octet_of_bytes(bytes);
        });
    }

    // Of the pairing model: each sample has a row for each of its two weights.
    void products(const Row<W> *rows, u32 count, const Span<W> &span, const Centres *centres) {
        if (sums_together(span)) {
            Sums *sums = collector_.stage(span.first, count);
            for (std::size_t j = 0; j < count; j++) {
                sums[j] = Weigher<W>::sum_products(rows[2 * j], rows[2 * j + 1],
                                                   centres[span.first + j], live_);
            }
        }
        by_lane<2, false>(rows, count, span, [centres](const u8 *bytes, u32 index, u32 size) {
            Octet means{};
            size >= kOctet ? std::memcpy(&means, centres + index, sizeof means)
                           : std::memcpy(&means, centres + index, size * sizeof(Centres));
            const Octet both = octet(bytes);
            return ((both & 0xff) - (means & 0xff)) * ((both >> 8) - (means >> 8));
        });
    }

    // The same before there are centres. A sample's two sums are then those of its two weights.
    void factors(const Row<W> *rows, u32 count, const Span<W> &span) {
        if (sums_together(span)) {
            Sums *sums = collector_.stage(span.first, count);
            for (std::size_t j = 0; j < count; j += kOctet / 2) {
                Sums each[kOctet];
                Weigher<W>::sum_weights(each, rows + 2 * j, kOctet, live_);
                for (std::size_t k = 0; k < kOctet / 2; k++) {
                    sums[j + k] = {each[2 * k].total, each[2 * k + 1].total};
                }
            }
            return;
        }
        turn(rows, 2 * count);
        change(count, span, span.lanes, [&](auto *pairs) {
            for_each_octet<2>(count, span, span.lanes,
                              [&](int, u32 index, const u8 *bytes, u32 size) {
                                  for (u32 k = 0; k < 2 * std::min(size, kOctet); k++) {
                                      pairs[u64{2} * index + k] += bytes[k];
                                  }
                              });
        });
    }

    // Of the power model.
    void values(const V *rows, u32 count, const Span<W> &span) {
        if (sums_together(span)) {
            Weigher<W>::sum_values(collector_.stage(span.first, count), rows, count,
                                   lanes_.words());
        }
        if (span.together && traces[0] == nullptr) {
            return;
        }
        for (u32 j = 0; j < 2 * count; j++) {
            V bytes;
            apply(
                bytes, [k = j % 2 * 8](u32 x) { return x >> k & 0xff; }, rows[j / 2]);
            Weigher<W>::pack(halves_[j], bytes);
        }
        by_lane<2, true>(halves_.data(), count, span,
                         [](const u8 *bytes, u32, u32) { return octet(bytes); });
    }

private:
    static Octet octet(const u8 *bytes) {
        Octet values;
        std::memcpy(&values, bytes, sizeof values);
        return values;
    }

    bool sums_together(const Span<W> &span) const {
        return span.together && collector_.accumulates();
    }

    void turn(const Row<W> *rows, u32 count) {
        for (u32 j = 0; j < count; j += kTileRows) {
            Weigher<W>::turn(tiles_[j / kTileRows], rows + j);
        }
    }

    // Where a lane's samples lie in the tiles, from sample `j` on.
    template <u32 Bytes>
    [[gnu::always_inline]] const u8 *in_tiles(int lane, u32 j) const {
        static constexpr auto kPlaces = [] {
            std::array<u16, W> places{};
            for (int each = 0; each < W; each++) {
                places[each] = Weigher<W>::place_in_tile(each);
            }
            return places;
        }();
        return &tiles_[j * Bytes / kTileRows].bytes[j * Bytes % kTileRows] + kPlaces[lane];
    }

    // Calls visit(lane, first sample, its bytes in the tiles, samples left in this lane).
    template <u32 Bytes, class F>
    void for_each_octet(u32 count, const Span<W> &span, u64 lanes, F visit) const {
        for_each_lane(lanes, [&](int lane) {
            const u32 first = span.together ? span.first : span.firsts[lane];
            const u32 size = span.ragged ? std::min(count, span.ends[lane] - first) : count;
            for (u32 j = 0; j < size; j += kOctet) {
                visit(lane, first + j, in_tiles<Bytes>(lane, j), size - j);
            }
        });
    }

    // The least and the greatest of these lanes' first samples.
    static std::pair<u32, u32> bounds(const Span<W> &span, u64 lanes) {
        V chosen;
        spread_lanes(chosen, lanes);
        u32 least = ~u32{0};
        u32 greatest = 0;
        for (int i = 0; i < W; i++) {
            least = std::min(least, span.firsts[i] | ~chosen[i]);
            greatest = std::max(greatest, span.firsts[i] & chosen[i]);
        }
        return {least, greatest};
    }

    template <class F>
    [[gnu::always_inline]] void change(u32 count, const Span<W> &span, u64 lanes, F add) {
        if (lanes != 0) {
            const auto [least, greatest] = bounds(span, lanes);
            collector_.change(least, std::size_t{greatest} + count + kOctet, add);
        }
    }

    // decode(bytes, first sample, samples left) gives an Octet. Its end may be garbage.
    template <u32 Bytes, bool Buffered, class F>
    void by_lane(const Row<W> *rows, u32 count, const Span<W> &span, F decode) {
        if (span.together && traces[0] == nullptr) {
            return;
        }
        turn(rows, Bytes * count);
        if (traces[0] != nullptr) {
            for_each_octet<Bytes>(
                count, span, span.lanes, [&](int lane, u32 index, const u8 *bytes, u32 size) {
                    const Octet values = decode(bytes, index, size);
                    size >= kOctet ? std::memcpy(traces[lane] + index, &values, sizeof values)
                                   : std::memcpy(traces[lane] + index, &values, size * sizeof(i16));
                });
        }
        if (span.together || !collector_.accumulates()) {
            return;
        }
        const u64 cramped = span.lanes & lacking_room(count, span);
        u64 roomy = span.lanes ^ cramped;
        if (Buffered && roomy != 0) {
            const auto [least, greatest] = bounds(span, roomy);
            const u32 oldest = buffer_.reach(least, u64{greatest} + count + kOctet);
            const u64 late = lanes_where([oldest](u32 x) { return x < oldest; }, span.firsts);
            whole_octets<Bytes>(
                count, span.firsts, roomy & ~late, decode,
                [this](int lane, u32 index, Octet values) { buffer_.put(lane, index, values); });
            roomy &= late;
        }
        change(count, span, roomy | cramped, [&](auto *pairs) {
            whole_octets<Bytes>(count, span.firsts, roomy, decode,
                                [pairs](int, u32 index, Octet values) {
                                    Weigher<W>::accumulate(pairs + u64{2} * index, values);
                                });
            for_each_octet<Bytes>(
                count, span, cramped, [&](int, u32 index, const u8 *bytes, u32 size) {
                    const Octet values = decode(bytes, index, size);
                    for (u32 j = 0; j < std::min(size, kOctet); j++) {
                        pairs[u64{2} * (index + j)] += values[j];
                        pairs[u64{2} * (index + j) + 1] += i32{values[j] * values[j]};
                    }
                });
        });
    }

    // The lanes that are too near their end, or that of the accumulators, for a whole last octet.
    u64 lacking_room(u32 count, const Span<W> &span) const {
        return lanes_where(
            [count, all = static_cast<u32>(collector_.samples()),
             own = span.ragged ? count + kOctet : 0](u32 first, u32 end) {
                return (all - first < count + kOctet) | (end - first < own);
            },
            span.firsts, span.ends);
    }

    // Calls take(lane, first sample, octet). The last octet is filled up with zeros.
    template <u32 Bytes, class F, class G>
    [[gnu::noinline]] void whole_octets(u32 count, const V &firsts, u64 lanes, F decode,
                                        G take) const {
        const u32 last = (count - 1) / kOctet * kOctet;
        const Octet wanted = Octet{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<i16>(count - last);
        for (; lanes != 0; lanes &= lanes - 1) {
            const int lane = __builtin_ctzll(lanes);
            const u32 first = firsts[lane];
            for (u32 j = 0; j < last; j += kOctet) {
                take(lane, first + j, decode(in_tiles<Bytes>(lane, j), first + j, kOctet));
            }
            const Octet values = decode(in_tiles<Bytes>(lane, last), first + last, kOctet);
            take(lane, first + last, values & wanted);
        }
    }

    const LaneSet<W> &lanes_;
    Collector &collector_;
    LaneBuffer<W> buffer_;
    Row<W> live_{};
    std::array<Tile<W>, kMostRows / kTileRows> tiles_{};
    std::array<Row<W>, kMostRows> halves_{};
};

} // namespace pqlab
