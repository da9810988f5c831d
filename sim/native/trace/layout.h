// Which sample is which. A few pilot traces fix the layout, and every trace is then aligned to it.
//
// A segment is one run of one stage. Within it, a step is the k-th execution of one instruction, so
// traces that take different branches line up again where the branches join.
#pragma once

#include <deque>
#include <map>
#include <mutex>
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

struct Segment {
    u32 stage = 0;
    u32 occurrence = 0;
    // The main path: the steps of the first pilot that came here, in order.
    u32 first_step = 0;
    u32 end_step = 0;
    u32 first_cycle = 0;
    u32 cycles = 0; // of the slowest pilot
    // All steps by site, in order of execution. Built when a trace first leaves the main path.
    std::unordered_map<u32, std::vector<u32>> by_site;
    std::once_flag indexed;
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
    u32 find(Segment &segment, u32 at_site, u32 execution) const;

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

// One trace's position in the layout, or that of the lanes of one batch.
class Cursor {
public:
    void enter(Segment *segment) {
        segment_ = segment;
        next_ = segment != nullptr ? segment->first_step : 0;
        end_ = segment != nullptr ? segment->end_step : 0;
        on_main_path_ = true;
        executions_.clear();
    }

    Segment *segment() const { return segment_; }

    // Takes the next step of the main path if that is at `site`.
    bool follows(const Layout &layout, u32 site, u32 &step) {
        if (next_ == end_ || layout.site[next_] != site) {
            return false;
        }
        step = next_++;
        return true;
    }

    // Otherwise: the step at `site`, or kNoStep if no pilot got there that often.
    u32 search(const Layout &layout, u32 site);

private:
    Segment *segment_ = nullptr;
    u32 next_ = 0;
    u32 end_ = 0;
    bool on_main_path_ = true;
    std::unordered_map<u32, u32> executions_;
};

} // namespace pqlab
