// Which sample is which. A few pilot traces fix the layout, and every trace is then aligned to it.
//
// A segment is one run of one stage. Within it, a step is the k-th execution of one instruction, so
// traces that take different branches line up again where the branches join.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "trace/terms.h"

namespace pqlab {

// A site is an instruction's address, with these bits for its variants that have other samples.
constexpr u32 kSiteSkipped = 1;
constexpr u32 kSiteSplit = 1U << 31; // an unaligned access that touches two words
// Both bits together: an exception's entry or return at that address.

constexpr u32 kNoStep = ~u32{0};

constexpr u32 kNoPlace = ~u32{0};

// The steps of one site within one segment.
struct Place {
    u32 site = 0;
    std::vector<u32> steps; // in order of execution

    // What all these steps have in common, if they do. Layout::summarise fills it in.
    std::optional<u32> samples;
    std::optional<u32> successor;
    std::optional<u32> decision;
    // The place whose k-th step comes just before the k-th step here, for every k.
    u32 follows = kNoPlace;
};

struct Segment {
    u32 stage = 0;
    u32 occurrence = 0;
    // The main path: the steps of the first pilot that came here, in order.
    u32 first_step = 0;
    u32 end_step = 0;
    u32 first_cycle = 0;
    u32 cycles = 0; // of the slowest pilot
    // These are built when a trace first leaves the main path.
    std::vector<Place> places; // in order of their first steps
    std::unordered_map<u32, u32> place_of_site;
    std::once_flag indexed;
    std::once_flag summarised;

    u32 add_place(u32 site); // unless it is there
};

class Layout {
public:
    // By step.
    std::vector<u32> site;
    std::vector<u32> successor; // the site that the pilot went to next
    std::vector<u32> decision;  // the pilot's address, or its division's latency
    std::vector<u32> cycle;
    std::vector<u8> cost;
    std::vector<u32> first_sample{0}; // one longer than the others

    std::vector<u8> term; // by sample
    std::deque<Segment> segments;
    u32 cycles = 0;
    u32 first_cycle = 0; // of the window, counted from the trigger

    Segment *find(u32 stage, u32 occurrence) const;
    u32 samples_of(u32 step) const { return first_sample[step + 1] - first_sample[step]; }

    // Both do their work once. The second is only for a finished layout.
    void index(Segment &segment) const;
    void summarise(Segment &segment) const;

    // Whether any pilot ran `at_site`, anywhere. Only for a finished layout.
    bool has_site(u32 at_site);

    Segment &add_segment(u32 stage, u32 occurrence);
    u32 add_step(Segment &segment, bool on_main_path, u32 at_site, u32 at_cycle, u32 its_cost);
    void add_sample(Term its_term);
    // Lays the segments end to end. Nothing is added afterwards.
    void finish();

private:
    std::map<std::pair<u32, u32>, Segment *> by_stage_;
    std::unordered_set<u32> sites_;
    std::once_flag sites_gathered_;
};

} // namespace pqlab
