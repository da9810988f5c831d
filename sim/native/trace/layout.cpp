#include "trace/layout.h"

#include <stdexcept>

namespace pqlab {
namespace {

template <class F>
std::optional<u32> common(const Place &place, F of_step) {
    const u32 value = of_step(place.steps.front());
    const bool same = std::all_of(place.steps.begin(), place.steps.end(),
                                  [&](u32 step) { return of_step(step) == value; });
    return same ? std::optional(value) : std::nullopt;
}

} // namespace

u32 Segment::add_place(u32 site) {
    const auto [entry, is_new] = place_of_site.try_emplace(site, static_cast<u32>(places.size()));
    if (is_new) {
        places.emplace_back().site = site;
    }
    return entry->second;
}

Segment *Layout::find(u32 stage, u32 occurrence) const {
    const auto found = by_stage_.find({stage, occurrence});
    return found == by_stage_.end() ? nullptr : found->second;
}

void Layout::index(Segment &segment) const {
    std::call_once(segment.indexed, [&] {
        for (u32 step = segment.first_step; step < segment.end_step; step++) {
            segment.places[segment.add_place(site[step])].steps.push_back(step);
        }
    });
}

void Layout::summarise(Segment &segment) const {
    std::call_once(segment.summarised, [&] {
        for (Place &place : segment.places) {
            place.samples = common(place, [&](u32 step) { return samples_of(step); });
            place.successor = common(place, [&](u32 step) { return successor[step]; });
            place.decision = common(place, [&](u32 step) { return decision[step]; });
        }
        for (std::size_t i = 1; i < segment.places.size(); i++) {
            const Place &before = segment.places[i - 1];
            Place &place = segment.places[i];
            if (before.samples && place.samples && before.successor == (place.site & ~kSiteSplit) &&
                std::equal(before.steps.begin(), before.steps.end(), place.steps.begin(),
                           place.steps.end(), [](u32 x, u32 y) { return x + 1 == y; })) {
                place.follows = static_cast<u32>(i - 1);
            }
        }
    });
}

bool Layout::has_site(u32 at_site) {
    std::call_once(sites_gathered_, [&] {
        for (const u32 known : site) {
            sites_.insert(known);
        }
    });
    return sites_.count(at_site) != 0;
}

Segment &Layout::add_segment(u32 stage, u32 occurrence) {
    Segment &segment = segments.emplace_back();
    segment.stage = stage;
    segment.occurrence = occurrence;
    segment.first_step = segment.end_step = static_cast<u32>(site.size());
    by_stage_[{stage, occurrence}] = &segment;
    return segment;
}

u32 Layout::add_step(Segment &segment, bool on_main_path, u32 at_site, u32 at_cycle, u32 its_cost) {
    const auto step = static_cast<u32>(site.size());
    if (on_main_path) {
        segment.end_step++;
    } else {
        segment.places[segment.add_place(at_site)].steps.push_back(step);
    }
    site.push_back(at_site);
    successor.push_back(kNoStep);
    decision.push_back(0);
    cycle.push_back(at_cycle);
    cost.push_back(static_cast<u8>(its_cost));
    first_sample.push_back(first_sample.back());
    return step;
}

void Layout::add_sample(Term its_term) {
    if (term.size() == INT32_MAX) {
        throw std::length_error("the trace has more than 2^31 samples");
    }
    term.push_back(its_term);
    first_sample.back()++;
}

void Layout::finish() {
    for (Segment &segment : segments) {
        segment.first_cycle = cycles;
        for (u32 step = segment.first_step; step < segment.end_step; step++) {
            cycle[step] += cycles;
        }
        for (const Place &place : segment.places) {
            for (const u32 step : place.steps) {
                cycle[step] += step >= segment.end_step ? cycles : 0;
            }
        }
        cycles += segment.cycles;
    }
}

} // namespace pqlab
