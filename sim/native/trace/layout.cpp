#include "trace/layout.h"

#include <stdexcept>

namespace pqlab {

Segment *Layout::find(u32 stage, u32 occurrence) const {
    const auto found = by_stage_.find({stage, occurrence});
    return found == by_stage_.end() ? nullptr : found->second;
}

u32 Layout::find(Segment &segment, u32 at_site, u32 execution) const {
    std::call_once(segment.indexed, [&] {
        for (u32 step = segment.first_step; step < segment.end_step; step++) {
            segment.by_site[site[step]].push_back(step);
        }
    });
    const auto found = segment.by_site.find(at_site);
    return found != segment.by_site.end() && execution < found->second.size()
               ? found->second[execution]
               : kNoStep;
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
        segment.by_site[at_site].push_back(step);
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
        for (const auto &[at_site, steps] : segment.by_site) {
            for (const u32 step : steps) {
                cycle[step] += step >= segment.end_step ? cycles : 0;
            }
        }
        cycles += segment.cycles;
    }
}

u32 Cursor::search(const Layout &layout, u32 site) {
    if (segment_ == nullptr) {
        return kNoStep;
    }
    if (on_main_path_) {
        for (u32 step = segment_->first_step; step < next_; step++) {
            executions_[layout.site[step]]++;
        }
        on_main_path_ = false;
        end_ = next_;
    }
    return layout.find(*segment_, site, executions_[site]++);
}

} // namespace pqlab
