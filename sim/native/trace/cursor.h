// Finds each lane's step in the layout, and counts who ran what and who went another way.
//
// On the main path the step is simply the next one. Elsewhere it follows from how often the lane
// has run this site before, so lanes that run one instruction together can be at different steps.
#pragma once

#include "trace/collector.h"
#include "trace/layout.h"

namespace pqlab {

// How often a place has been run: `common` times by each lane, and some more by some.
struct Executions {
    static constexpr u32 kNoExtra = ~u32{0};

    u32 common = 0;
    u32 extra = kNoExtra; // an index of Cursor::extras_
    // Its site if it follows the place before it, in the sense of Place::follows.
    u32 chained_site = kNoStep;
    u32 jumped_to = 0; // the place that came after it, when that last was not the next one
};

// What the lanes of one party share.
struct Position {
    Segment *segment = nullptr;
    std::vector<Executions> *executions = nullptr; // by place; null until they are needed
    bool at_entry = false;                         // no step of the segment has been taken
};

template <int W>
class Cursor : public Position {
public:
    using V = Vec<W>;

    Cursor(const LaneSet<W> &lanes, Layout &layout, Collector &collector)
        : lanes_(lanes), layout_(layout), collector_(collector) {}

    // With `tallies`, the layout must be finished.
    void reset(bool tallies) {
        Position::operator=({});
        tallies_ = tallies;
        next_ = end_ = 0;
        step_ = kNoStep;
        chain_ = chain_end_ = nullptr;
        placed_ = has_last_ = met_new_code_ = 0;
        by_segment_.clear();
        extras_.clear();
    }

    // `batch` must be suspended.
    void take_lane(const Cursor<kLanes> &batch, const Position &position, int lane) {
        reset(batch.tallies_);
        segment = position.segment;
        at_entry = position.at_entry;
        has_last_ = batch.has_last_ >> lane & 1;
        met_new_code_ = batch.met_new_code_ >> lane & 1;
        last_[0] = batch.last_[lane];
        expected_[0] = batch.expected_[lane];
        if (const auto found = batch.by_segment_.find(segment); found != batch.by_segment_.end()) {
            prepare();
            for (std::size_t i = 0; i < found->second.size(); i++) {
                const auto [common, extra, site, jumped_to] = found->second[i];
                (*executions)[i].common =
                    common + (extra != Executions::kNoExtra ? batch.extras_[extra][lane] : 0);
            }
        }
    }

    void enter(Segment *next) {
        close_run();
        Position::operator=({next, nullptr, true});
        next_ = end_ = 0;
    }

    // Before the lanes that run are changed.
    void suspend() {
        close_run();
        leave_main_path();
    }

    // Of the last step. If the lanes are together, they are all placed or none is.
    bool together() const { return W == 1 || together_; }
    u64 placed() const { return placed_; }
    u32 step() const { return step_; }                             // if they are together
    u32 step(int lane) const { return firsts_[lane] + advanced_; } // if not
    const Place &place() const { return segment->places[place_]; } // if not

    // Takes the next step of the main path if that is at `site`.
    [[gnu::always_inline]] bool follows(u32 site) {
        if (next_ == end_ || layout_.site[next_] != site) {
            return false;
        }
        step_ = next_++;
        return true;
    }

    // Otherwise, one of the next three takes it. This one returns whether each lane's step is the
    // one after its last.
    [[gnu::always_inline]] bool search(u32 site) {
        if (chain_ != chain_end_ && chain_->chained_site == site &&
            chain_->extra == Executions::kNoExtra && chain_->common == chain_count_) {
            chain_++->common++;
            place_++;
            step_++;
            return true;
        }
        chain_ = chain_end_;
        if (at_entry || end_ != 0) {
            return search_afresh(site);
        }
        return search_by_count(site, true);
    }

    // For scouts. Returns the lanes that have no step.
    u64 probe(u32 site) {
        if (starts_main_path(site) && follow_main_path()) {
            return 0;
        }
        leave_main_path();
        if (!find_place(site)) {
            return lanes_.bits();
        }
        V counts;
        const auto size = static_cast<u32>(place().steps.size());
        if (const auto count = count_execution(counts)) {
            return *count < size ? 0 : lanes_.bits();
        }
        return lanes_.where([size](u32 count) { return count >= size; }, counts);
    }

    // For a pilot, which adds the step if this returns kNoStep.
    u32 survey(u32 site) {
        if (follows(site) || (starts_main_path(site) && follow_main_path())) {
            return step_;
        }
        leave_main_path();
        if (!find_place(site)) {
            place_ = segment->add_place(site);
            executions->emplace_back();
        }
        const u32 count = (*executions)[place_].common++;
        return count < place().steps.size() ? place().steps[count] : kNoStep;
    }

    // An address or a latency, which constant-time code has the same in every trace.
    [[gnu::always_inline]] void decide(const Address<W> &value) {
        if (placed_ != 0 && !(together() && value.uniform && value.common == decision(step_))) {
            count_other_data(value);
        }
    }

private:
    template <int>
    friend class Cursor;

    u32 decision(u32 step) const { return layout_.decision[step]; }

    bool starts_main_path(u32 site) {
        return std::exchange(at_entry, false) && segment != nullptr &&
               segment->first_step != segment->end_step &&
               layout_.site[segment->first_step] == site;
    }

    // Lanes that wait may yet join these, and then need their counts.
    bool follow_main_path() {
        if (lanes_.shared()) {
            return false;
        }
        step_ = segment->first_step;
        next_ = step_ + 1;
        end_ = segment->end_step;
        return true;
    }

    void prepare() {
        layout_.index(*segment);
        if (tallies_) {
            layout_.summarise(*segment);
        }
        executions = &by_segment_[segment];
        if (executions->empty()) {
            for (const Place &place : segment->places) {
                executions->emplace_back().chained_site =
                    place.follows != kNoPlace ? place.site : kNoStep;
            }
        }
    }

    [[gnu::always_inline]] void leave_main_path() {
        if (end_ != 0) {
            count_main_path();
        }
    }

    [[gnu::noinline]] void count_main_path() {
        prepare();
        for (std::size_t i = 0; i < executions->size(); i++) {
            const std::vector<u32> &steps = segment->places[i].steps;
            const auto done = std::lower_bound(steps.begin(), steps.end(), next_) - steps.begin();
            (*executions)[i].common = static_cast<u32>(done);
        }
        next_ = end_ = 0;
    }

    [[gnu::always_inline]] bool find_place(u32 site) {
        if (executions != nullptr && place_ + 1 < executions->size() &&
            segment->places[place_ + 1].site == site) {
            place_++;
            return true;
        }
        return look_up_place(site);
    }

    [[gnu::noinline]] bool look_up_place(u32 site) {
        if (segment == nullptr) {
            return false;
        }
        if (executions == nullptr) {
            prepare();
        }
        u32 unknown = 0;
        u32 &guess = place_ < executions->size() ? (*executions)[place_].jumped_to : unknown;
        if (guess >= executions->size() || segment->places[guess].site != site) {
            const auto found = segment->place_of_site.find(site);
            if (found == segment->place_of_site.end()) {
                return false;
            }
            guess = found->second;
        }
        place_ = guess;
        return true;
    }

    // Gives the lanes' earlier executions of this place: as one number, or else in `counts`.
    [[gnu::always_inline]] std::optional<u32> count_execution(V &counts) {
        Executions &entry = (*executions)[place_];
        if (entry.extra == Executions::kNoExtra) {
            if (!lanes_.shared()) {
                return entry.common++;
            }
            entry.extra = static_cast<u32>(extras_.size());
            extras_.emplace_back();
        }
        V &extra = extras_[entry.extra];
        apply(
            counts, [common = entry.common](u32 x) { return x + common; }, extra);
        if (lanes_.shared()) {
            apply(
                extra, [](u32 x, u32 runs) { return x - runs; }, extra, lanes_.words());
        } else {
            entry.common++;
        }
        return lanes_.uniform(counts) ? std::optional(lanes_.first(counts)) : std::nullopt;
    }

    [[gnu::noinline]] bool search_afresh(u32 site) {
        const bool as_pilot = starts_main_path(site);
        if (as_pilot && follow_main_path()) {
            open_together(step_);
            return false;
        }
        leave_main_path();
        return search_by_count(site, !as_pilot);
    }

    [[gnu::noinline]] bool search_by_count(u32 site, bool checks_path) {
        const u32 before = place_;
        if (!find_place(site)) {
            depart(site, checks_path);
            open_together(kNoStep);
            note_new_code(site);
            return false;
        }
        V counts;
        const Place &here = place();
        if (const auto count = count_execution(counts)) {
            const u32 found = *count < here.steps.size() ? here.steps[*count] : kNoStep;
            const bool onward = placed_ != 0 && together() && found == step_ + 1 &&
                                layout_.successor[step_] == (site & ~kSiteSplit);
            if (onward) {
                step_ = found;
            } else {
                depart(site, checks_path);
                open_together(found);
            }
            if (found != kNoStep && !lanes_.shared()) {
                chain_ = executions->data() + place_ + 1;
                chain_end_ = executions->data() + executions->size();
                chain_count_ = *count;
            }
            return onward;
        }
        if (placed_ != 0 && !together() && here.follows == before &&
            lanes_.where([](u32 x, u32 y) { return x ^ y; }, counts, counts_) == 0) {
            advanced_++;
            run_place_ = &here;
            return true;
        }
        depart(site, checks_path);
        open_apart(here, counts);
        return false;
    }

    // A run is a stretch of successive steps. Only its two ends are counted.
    void open_together(u32 first) {
        together_ = true;
        step_ = first;
        placed_ = first != kNoStep ? lanes_.bits() : 0;
        if (placed_ != 0) {
            collector_.step_edges.add(first, lanes_.count());
        }
    }

    [[gnu::noinline]] void open_apart(const Place &here, const V &counts) {
        together_ = false;
        run_place_ = &here;
        advanced_ = 0;
        copy(counts_, counts);
        const u32 *steps = here.steps.data();
        placed_ = lanes_.where(
            [size = static_cast<u32>(here.steps.size())](u32 count) { return count < size; },
            counts);
        for_each_lane(placed_, [&](int lane) {
            const u32 first = firsts_[lane] = steps[counts[lane]];
            collector_.step_edges.add(first, 1);
        });
    }

    [[gnu::noinline]] void close_run() {
        chain_ = chain_end_;
        if (placed_ == 0) {
            return;
        }
        has_last_ |= placed_;
        if (together()) {
            collector_.step_edges.add(step_ + 1, -lanes_.count());
            lanes_.write(last_, V::all(step_));
            lanes_.write(expected_, V::all(layout_.successor[step_]));
        } else {
            const std::optional<u32> usual = run_place_->successor;
            for_each_lane(placed_, [&](int lane) {
                const u32 last = last_[lane] = step(lane);
                expected_[lane] = usual ? *usual : layout_.successor[last];
                collector_.step_edges.add(last + 1, -1);
            });
        }
        placed_ = 0;
    }

    // Ends the run, and counts the lanes whose pilot did not go on to `site`.
    [[gnu::noinline]] void depart(u32 site, bool checks_path) {
        close_run();
        const u64 others = lanes_.unequal(expected_, site & ~kSiteSplit) & has_last_;
        has_last_ &= ~lanes_.bits();
        if (others == 0 || !checks_path) {
            return;
        }
        const u32 last = last_[__builtin_ctzll(others)];
        const u64 elsewhere = lanes_.unequal(last_, last) & others;
        collector_.other_paths.add(last, count_lanes(others ^ elsewhere));
        for_each_lane(elsewhere, [&](int lane) { collector_.other_paths.add(last_[lane], 1); });
    }

    void note_new_code(u32 site) {
        const u64 first_time = lanes_.bits() & ~met_new_code_;
        if (first_time != 0 && !layout_.has_site(site)) {
            met_new_code_ |= first_time;
            collector_.count(Count::NewCode, site & ~(kSiteSkipped | kSiteSplit),
                             count_lanes(first_time));
        }
    }

    u64 unlike(const Address<W> &value, u32 usual) const {
        return !value.uniform          ? lanes_.unequal(value.lanes, usual)
               : value.common != usual ? lanes_.bits()
                                       : 0;
    }

    [[gnu::noinline]] void count_other_data(const Address<W> &value) {
        Ledger &ledger = collector_.other_data;
        if (together()) {
            ledger.add(step_, count_lanes(unlike(value, decision(step_))));
        } else if (const std::optional<u32> usual = run_place_->decision) {
            for_each_lane(unlike(value, *usual) & placed_,
                          [&](int lane) { ledger.add(step(lane), 1); });
        } else {
            for_each_lane(placed_, [&](int lane) {
                ledger.add(step(lane), value.at(lane) != decision(step(lane)) ? 1 : 0);
            });
        }
    }

    const LaneSet<W> &lanes_;
    Layout &layout_;
    Collector &collector_;
    bool tallies_ = false;

    // The rest of the main path. `end_` is 0 off it.
    u32 next_ = 0;
    u32 end_ = 0;

    // The run under way.
    bool together_ = true;
    u64 placed_ = 0;
    u32 step_ = kNoStep;
    u32 place_ = 0;
    u32 advanced_ = 0;
    const Place *run_place_ = nullptr;
    // The places that a run off the main path may go on to, if all lanes are in it together.
    Executions *chain_ = nullptr;
    Executions *chain_end_ = nullptr;
    u32 chain_count_ = 0;
    V firsts_{};
    V counts_{};

    // Of lanes between two runs: the last step, and where its pilot went next.
    u64 has_last_ = 0;
    V last_{};
    V expected_{};

    u64 met_new_code_ = 0;
    std::unordered_map<const Segment *, std::vector<Executions>> by_segment_;
    std::vector<V> extras_;
};

} // namespace pqlab
