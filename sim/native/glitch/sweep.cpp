// A pass starts all lanes from a snapshot. Lane 0 stays fault-free, and the others follow it until
// each gets its glitch. A lane that crashes or rejoins lane 0 is used again for a later glitch.
#include "glitch/sweep.h"

#include <set>

#include "glitch/flock.h"

namespace pqlab {
namespace {

constexpr int kFewestToRefill = 6; // as a refill costs as much as some thousand instructions
constexpr int kFewestStragglers = 6;
constexpr int kMostStragglers = 24;

} // namespace

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a thread has only a few
class Sweeper::Work {
public:
    Work(const Baseline &baseline, const std::vector<Line> &program)
        : baseline_(baseline), flock_(baseline, program), machine_(baseline.start()) {}

    Endings run(GlitchKind kind, const std::vector<Glitch> &glitches, bool plainly) {
        kind_ = kind;
        glitches_ = glitches.data();
        width_ = 2 + baseline_.outputs.size();
        endings_ = {std::vector<u32>(width_ * (glitches.size() + 1)),
                    std::vector<Distinct>(baseline_.outputs.size())};
        record(glitches.size(), Ending::Returned, baseline_.end.core);
        endings_.rows.resize(width_ * glitches.size());
        waiting_.clear();
        for (u32 job = 0; job < glitches.size(); job++) {
            const u32 time = glitches[job].time;
            if (plainly || !baseline_.suits_lanes) {
                machine_ = baseline_.snapshot(plainly ? 0 : time);
                record(job, baseline_.run(machine_, kind, glitches[job]), machine_.core);
            } else if ((baseline_.traits[time] & kDead) != 0) {
                record(job, Ending::Rejoined);
            } else {
                waiting_.emplace_hint(waiting_.end(), time, job);
            }
        }
        while (!waiting_.empty()) {
            pass();
        }
        return std::move(endings_);
    }

private:
    void pass() {
        const Machine &snapshot = baseline_.snapshot(waiting_.begin()->first);
        const u32 start = baseline_.time_of(snapshot);
        flock_.start(snapshot.core, start, baseline_.depth(start), ~struck_);
        fresh_ = ~(struck_ | 1);
        u32 next_check = next_check_after(flock_.executed[0]);
        for (bool leads = true; leads;) { // while lane 0 is of use
            const u32 now = flock_.executed[0];
            if (now == next_check) {
                retire_rejoined(now);
                next_check = next_check_after(now);
            }
            const auto next = waiting_.lower_bound({now, 0});
            const bool has_room = fresh_ != 0 || __builtin_popcountll(idle()) >= kFewestToRefill;
            const u32 due = next != waiting_.end() && has_room ? next->first : ~u32{0};
            if (due == ~u32{0} && struck_ == 0) {
                return;
            }
            if (due == now) {
                strike(next->second);
                waiting_.erase(next);
                leads = collect();
                continue;
            }
            const u32 until = std::min(due, next_check);
            while (leads && flock_.executed[0] != until) {
                flock_.run(until);
                leads = collect();
            }
        }
        flock_.release();
        while (!flock_.empty() && !leaves_stragglers()) {
            flock_.run(0);
            collect();
        }
    }

    // In a loop that goes on until chance ends it, as signing does, ever fewer lanes are left. They
    // had better go on beside those of the next pass.
    bool leaves_stragglers() const {
        const int count = __builtin_popcountll(struck_);
        return !waiting_.empty() && count >= kFewestStragglers && count <= kMostStragglers &&
               flock_.executed[__builtin_ctzll(struck_)] > baseline_.length() / 8 * 9;
    }

    u64 idle() const { return ~(fresh_ | struck_ | 1); }

    u32 next_check_after(u32 time) const {
        return (time / baseline_.live_interval + 1) * baseline_.live_interval;
    }

    void strike(u32 job) {
        if (fresh_ == 0) {
            fresh_ = idle();
            flock_.add(fresh_);
        }
        const int lane = __builtin_ctzll(fresh_);
        fresh_ &= fresh_ - 1;
        struck_ |= u64{1} << lane;
        jobs_[lane] = job;
        checks_[lane] = 0;
        if (kind_ == GlitchKind::Skip) {
            return flock_.step_first_group(u64{1} << lane);
        }
        const u32 pc = flock_.first_group().pc;
        const auto r = [&](u8 number) -> u32 & { return flock_.r[number][lane]; };
        const Victim victim(flock_.line_at(pc)->in, pc, r, glitches_[job].choice);
        flock_.step_first_group(0);
        victim.strike(kind_, r,
                      [&](u32 address) { return &flock_.ram[flock_.index(address)][lane]; });
    }

    // Each lane is compared with lane 0 at its first chance, its second, its fourth and so on.
    void retire_rejoined(u32 now) {
        u64 same = 0;
        for_each_lane(struck_ & flock_.first_group().lanes, [&](int lane) {
            const u32 count = ++checks_[lane];
            const bool in_time =
                u64{flock_.executed[lane]} + (baseline_.length() - now) <= baseline_.budget;
            same |= u64{(count & (count - 1)) == 0 && in_time} << lane;
        });
        const Live &live = baseline_.live[now / baseline_.live_interval];
        const auto compare = [&](const Vec<kLanes> &v) { same &= lanes_equal(v, v[0]); };
        Vec<kLanes> flags;
        apply(
            flags, [&](u32 f) { return f & live.flags; }, flock_.r[Flock::kApsr]);
        compare(flags);
        compare(flock_.primask);
        same &= (flock_.fpu_active & 1) != 0 ? flock_.fpu_active : ~flock_.fpu_active;
        for_each_lane(live.registers, [&](int number) { compare(flock_.r[number]); });
        for (std::size_t i = 0; i < live.words.size() && same != 0; i++) {
            for_each_lane(live.words[i], [&](int bit) { compare(flock_.ram[64 * i + bit]); });
        }
        for_each_lane(same, [&](int lane) { record(jobs_[lane], Ending::Rejoined); });
        struck_ &= ~same;
        flock_.remove(same);
    }

    // Records the lanes that have left. Returns false if lane 0 is among them.
    bool collect() {
        bool leads = true;
        for (const Departure &each : flock_.departures) {
            leads &= (each.group.lanes & 1) == 0;
            for_each_lane(each.group.lanes & struck_, [&](int lane) { finish(lane, each); });
            struck_ &= ~each.group.lanes;
        }
        flock_.departures.clear();
        return leads;
    }

    void finish(int lane, const Departure &departure) {
        const u32 job = jobs_[lane];
        if (departure.exit == Exit::Returned) {
            record(job, flock_.r[0][lane], [&](u32 index) { return flock_.ram[index][lane]; });
        } else if (departure.exit == Exit::Hung) {
            record(job, Ending::Hung);
        } else if (departure.exit == Exit::Crashed || must_crash(lane, departure.group)) {
            record(job, Ending::Crashed);
        } else {
            machine_ = baseline_.start();
            Core<1> &core = machine_.core;
            flock_.store(lane, core);
            core.pc = departure.group.pc;
            core.it_state = departure.group.it_state;
            core.instructions += flock_.executed[lane];
            record(job, baseline_.finish(machine_), core);
        }
    }

    // Whether the lane was refused an address at which the chip has nothing.
    bool must_crash(int lane, const Group &group) const {
        const Line *line = flock_.line_at(group.pc);
        if (line == nullptr || !line->in.is_memory() || !lanes_can_run(line->in)) {
            return false;
        }
        const u32 address = address_of(line->in, group.pc, [&](u8 n) { return flock_.r[n][lane]; });
        return flock_.index(address) == Flock::kAbsent && !Flash::contains(address) &&
               !Peripherals::contains(address);
    }

    void record(std::size_t job, Ending ending) {
        u32 *row = &endings_.rows[job * width_];
        row[0] = static_cast<u32>(ending);
        row[1] = ending == Ending::Rejoined ? baseline_.end.core.r[0][0] : 0;
    }

    void record(std::size_t job, Ending ending, const Core<1> &core) {
        if (ending != Ending::Returned) {
            return record(job, ending);
        }
        record(job, core.r[0][0], [&](u32 index) { return core.ram.word(index)[0]; });
    }

    template <class Word>
    void record(std::size_t job, u32 value, Word word) {
        u32 *row = &endings_.rows[job * width_];
        *row++ = static_cast<u32>(Ending::Returned);
        *row++ = value;
        for (std::size_t i = 0; i < baseline_.outputs.size(); i++) {
            const Region &output = baseline_.outputs[i];
            const u32 first = flock_.index(output.base);
            words_.resize((output.base % 4 + output.size + 3) / 4);
            for (u32 k = 0; k < words_.size(); k++) {
                words_[k] = word(first + k);
            }
            const char *bytes = reinterpret_cast<const char *>(words_.data()) + output.base % 4;
            *row++ = endings_.outputs[i].number({bytes, output.size});
        }
    }

    const Baseline &baseline_;
    Flock flock_;
    Machine machine_;
    GlitchKind kind_ = GlitchKind::Skip;
    const Glitch *glitches_ = nullptr;
    std::size_t width_ = 0;
    Endings endings_;
    std::vector<u32> words_;
    std::set<std::pair<u32, u32>> waiting_; // time and job
    u64 fresh_ = 0;                         // lanes that are copies of lane 0
    u64 struck_ = 0;
    u32 jobs_[kLanes]{};
    u32 checks_[kLanes]{};
};

Sweeper::Sweeper(const Baseline &baseline, const std::vector<Line> &program)
    : work_(std::make_unique<Work>(baseline, program)) {}

Sweeper::~Sweeper() = default;

Endings Sweeper::run(GlitchKind kind, const std::vector<Glitch> &glitches, bool plainly) {
    return work_->run(kind, glitches, plainly);
}

} // namespace pqlab
