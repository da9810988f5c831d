// Takes rows of samples, one row for all lanes, to the accumulators and to the kept traces.
//
// Lanes at one place in the layout are summed first, which is the quick way. Otherwise the rows are
// turned, and each lane's samples are added at its own place.
#pragma once

#include <cstring>

#include "trace/collector.h"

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

    Outlet(const LaneSet<W> &lanes, Collector &collector) : lanes_(lanes), collector_(collector) {}

    // After a change of the lanes that run.
    void resume() {
        V bytes;
        apply(
            bytes, [](u32 x) { return x & 0xff; }, lanes_.words());
        Weigher<W>::pack(live_, bytes);
    }

    void weights(const Row<W> *rows, u32 count, const Span<W> &span) {
        if (sums_together(span)) {
            Weigher<W>::sum_weights(collector_.stage(span.first, count), rows, count, live_);
        }
        by_lane<1>(rows, count, span, [](const u8 *bytes, u32, u32) {
            u8 __attribute__((vector_size(kOctet))) eight;
            std::memcpy(&eight, bytes, sizeof eight);
            return __builtin_convertvector(eight, Octet);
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
        by_lane<2>(rows, count, span, [centres](const u8 *bytes, u32 index, u32 size) {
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
        change(count, span, [&](auto *pairs) {
            for_each_octet<2>(count, span, [&](int, u32 index, const u8 *bytes, u32 size) {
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
        by_lane<2>(halves_.data(), count, span,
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

    // Calls visit(lane, first sample, its bytes in the tiles, samples left in this lane).
    template <u32 Bytes, class F>
    [[gnu::always_inline]] void for_each_octet(u32 count, const Span<W> &span, F visit) const {
        static constexpr auto kPlaces = [] {
            std::array<u16, W> places{};
            for (int lane = 0; lane < W; lane++) {
                places[lane] = Weigher<W>::place_in_tile(lane);
            }
            return places;
        }();
        const bool together = span.together;
        const bool ragged = span.ragged;
        for (u64 rest = span.lanes; rest != 0; rest &= rest - 1) {
            const int lane = __builtin_ctzll(rest);
            const u32 first = together ? span.first : span.firsts[lane];
            const u32 size = ragged ? std::min(count, span.ends[lane] - first) : count;
            for (u32 j = 0; j < size; j += kOctet) {
                const Tile<W> &tile = tiles_[j * Bytes / kTileRows];
                visit(lane, first + j, &tile.bytes[kPlaces[lane] + j * Bytes % kTileRows],
                      size - j);
            }
        }
    }

    template <class F>
    [[gnu::always_inline]] void change(u32 count, const Span<W> &span, F add) {
        if (span.together) {
            return;
        }
        V placed;
        spread_lanes(placed, span.lanes);
        u32 least = ~u32{0};
        u32 greatest = 0;
        for (int i = 0; i < W; i++) {
            least = std::min(least, span.firsts[i] | ~placed[i]);
            greatest = std::max(greatest, span.firsts[i] & placed[i]);
        }
        collector_.change(least, std::size_t{greatest} + count + kOctet, add);
    }

    // decode(bytes, first sample, samples left) gives an Octet. Its end may be garbage.
    template <u32 Bytes, class F>
    void by_lane(const Row<W> *rows, u32 count, const Span<W> &span, F decode) {
        if (span.together && traces[0] == nullptr) {
            return;
        }
        turn(rows, Bytes * count);
        if (traces[0] != nullptr) {
            for_each_octet<Bytes>(count, span, [&](int lane, u32 index, const u8 *bytes, u32 size) {
                const Octet values = decode(bytes, index, size);
                size >= kOctet ? std::memcpy(traces[lane] + index, &values, sizeof values)
                               : std::memcpy(traces[lane] + index, &values, size * sizeof(i16));
            });
        }
        change(count, span, [&, samples = collector_.samples()](auto *pairs) {
            for_each_octet<Bytes>(count, span, [=](int, u32 index, const u8 *bytes, u32 size) {
                Octet values = decode(bytes, index, size);
                if (size < kOctet) {
                    values &= Octet{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<i16>(size);
                }
                auto *out = pairs + u64{2} * index;
                if (std::size_t{index} + kOctet <= samples) {
                    return Weigher<W>::accumulate(out, values);
                }
                add_last(out, values, size);
            });
        });
    }

    // At the very end of the accumulators, which have no room for a whole octet.
    template <class T>
    [[gnu::noinline]] static void add_last(T *pairs, Octet values, u32 size) {
        for (std::size_t j = 0; j < size; j++) {
            pairs[2 * j] += values[j];
            pairs[2 * j + 1] += i32{values[j] * values[j]};
        }
    }

    const LaneSet<W> &lanes_;
    Collector &collector_;
    Row<W> live_{};
    std::array<Tile<W>, kMostRows / kTileRows> tiles_{};
    std::array<Row<W>, kMostRows> halves_{};
};

} // namespace pqlab
