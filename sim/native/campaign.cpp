#include "campaign.h"

namespace pqlab {
namespace {

constexpr u64 kCyclesBetweenCancelChecks = 1 << 18;
constexpr u64 kNoiseStream = 0x6e6f697365; // keeps the noise apart from the RNG's words

} // namespace

std::size_t total_size(const std::vector<Region> &regions) {
    std::size_t total = 0;
    for (const Region &region : regions) {
        total += region.size;
    }
    return total;
}

Worker::Worker(Campaign &campaign) : campaign_(campaign), narrow_(campaign.snapshot) {}

std::unordered_map<u64, i64> Worker::run(const Task &task) {
    Collector collector(task.into, campaign_.locks);
    if (task.lanes > 1 && !wide_) {
        wide_ = std::make_unique<Bench<kLanes>>(campaign_.snapshot);
    }
    for (std::size_t first = 0; first < task.size; first += task.lanes) {
        if (task.lanes == 1) {
            run_batch(narrow_, task, first, 1, collector);
        } else {
            const auto count =
                static_cast<int>(std::min<std::size_t>(task.lanes, task.size - first));
            run_batch(*wide_, task, first, count, collector);
        }
    }
    collector.flush();
    return std::move(collector.counts);
}

template <int W>
void Worker::run_batch(Bench<W> &bench, const Task &task, std::size_t first, int count,
                       Collector &collector) {
    Core<W> &core = bench.core;
    Recorder<W> &recorder = bench.probe.recorder;
    const Script &script = campaign_.script;

    static_cast<CoreState &>(core) = campaign_.snapshot;
    for (int i = 0; i < Core<W>::kVectors; i++) {
        core.r[i] = Vec<W>::all(campaign_.snapshot.r[i][0]);
    }
    core.ram.revert(campaign_.snapshot.ram);
    core.io.rng.rewind();
    core.rewiring = script.rewiring;
    core.lanes.assign(~u64{0} >> (64 - count));
    core.probe = task.mode == Mode::Silent ? nullptr : &bench.probe;
    bench.probe.reset();
    static_cast<RecorderState &>(recorder) = {};
    recorder.model = script.model;
    recorder.centres = campaign_.centres.empty() ? nullptr : campaign_.centres.data();
    recorder.chip = &campaign_.chip;
    recorder.layout = &campaign_.layout;
    recorder.collector = &collector;
    recorder.row = static_cast<u32>(first);
    recorder.noise_levels =
        campaign_.noise_levels.empty() ? nullptr : campaign_.noise_levels.data();

    const u8 *input = task.inputs + first * total_size(script.inputs);
    for (int lane = 0; lane < count; lane++) {
        const std::size_t row = first + lane;
        core.random.seed(lane, task.seed, task.indices[row]);
        recorder.noise.seed(lane, task.seed ^ kNoiseStream, task.indices[row]);
        recorder.rows[lane] =
            task.traces == nullptr ? nullptr : task.traces + row * campaign_.samples(task.mode);
        for (const Region &region : script.inputs) {
            write_bytes(core, lane, region.base, input, region.size);
            input += region.size;
        }
    }

    Progress progress;
    if (script.is_call) {
        progress.phase = Progress::Triggered;
        progress.triggered_at = core.cycles;
        core.start_tick(script.tick_period);
    }
    for (bool finished = false; !finished;) {
        try {
            advance(bench, task, progress);
            finished = true;
        } catch (const Divergence &divergence) {
            // The smaller side leaves the batch, and each of its traces goes on alone.
            const bool minority =
                2 * __builtin_popcountll(divergence.dissenters) <= core.lanes.count();
            const u64 leaving =
                minority ? divergence.dissenters : core.lanes.bits() ^ divergence.dissenters;
            for (u64 rest = leaving; rest != 0; rest &= rest - 1) {
                const int lane = __builtin_ctzll(rest);
                finish_alone(lane, task, first + lane, progress);
            }
            core.lanes.assign(core.lanes.bits() ^ leaving);
            bench.probe.forget_weights(); // they are sums over the lanes
        }
    }
    for (int lane = 0; lane < count; lane++) {
        if (core.lanes.has(lane)) {
            read_outputs(core, lane, task, first + lane);
        }
    }
}

void Worker::finish_alone(int lane, const Task &task, std::size_t row, Progress progress) {
    const Core<kLanes> &batch = wide_->core;
    Core<1> &core = narrow_.core;
    static_cast<CoreState &>(core) = batch;
    for (int i = 0; i < Core<1>::kVectors; i++) {
        core.r[i][0] = batch.r[i][lane];
    }
    core.ram.revert(campaign_.snapshot.ram);
    batch.ram.for_each_written([&](u32 i) { core.ram.writable(i)[0] = batch.ram.word(i)[lane]; });
    core.random = batch.random.of_lane(lane);
    core.probe = batch.probe == nullptr ? nullptr : &narrow_.probe;
    narrow_.probe.take_lane(wide_->probe, lane);
    advance(narrow_, task, progress);
    read_outputs(core, 0, task, row);
}

// Starts and stops the recorder. Returns the cycle at which to look again.
template <int W>
u64 Worker::follow_window(Bench<W> &bench, const Task &task, Progress &progress) {
    const Script &script = campaign_.script;
    Recorder<W> &recorder = bench.probe.recorder;
    const u64 elapsed = bench.core.cycles - progress.triggered_at;
    if (progress.phase == Progress::Triggered && elapsed >= script.window_end) {
        progress.phase = Progress::After;
    }
    if (progress.phase == Progress::After) {
        if (script.tick_period != 0 && recorder.mode >= Mode::Standard) {
            recorder.collector->count(Count::Ticks, bench.core.tick.served,
                                      bench.core.lanes.count());
        }
        recorder.stop();
        bench.core.stop_tick();
        bench.core.probe = nullptr;
    }
    if (progress.phase != Progress::Triggered) {
        return UINT64_MAX;
    }
    if (elapsed < script.window_start) {
        return progress.triggered_at + script.window_start;
    }
    if (recorder.mode != task.mode) {
        if (task.mode == Mode::Survey && campaign_.layout.segments.empty()) {
            campaign_.layout.first_cycle = static_cast<u32>(elapsed);
        }
        recorder.mode = task.mode;
        bench.core.tick.served = 0;
        recorder.enter_segment(progress.stage, progress.runs[progress.stage]);
    }
    return progress.triggered_at + script.window_end;
}

template <int W>
void Worker::advance(Bench<W> &bench, const Task &task, Progress &progress) {
    const Script &script = campaign_.script;
    Core<W> &core = bench.core;
    const u64 deadline = campaign_.snapshot.cycles + script.max_cycles;
    const u32 last_event = script.is_call ? kReturned : kTransmitted;
    const u32 stop_on =
        last_event | kStageMarked | (script.is_call ? 0 : kTriggerRose | kTriggerFell);
    for (bool ended = false;;) {
        const u64 next_look = follow_window(bench, task, progress);
        if (ended || (progress.phase == Progress::After && task.outputs == nullptr)) {
            return;
        }
        if (campaign_.cancelled) {
            throw std::runtime_error("the campaign was cancelled");
        }
        if (core.cycles >= deadline) {
            Fault fault("endless loop? Still running after " + std::to_string(script.max_cycles) +
                        " cycles; if that is right, raise --max-cycles");
            core.locate(fault);
            throw Fault(fault);
        }
        const u32 events = core.run(
            std::min({next_look, deadline, core.cycles + kCyclesBetweenCancelChecks}), stop_on);
        if ((events & kStageMarked) != 0) {
            progress.stage = core.marked_stage;
            const u32 run = ++progress.runs[progress.stage];
            if (bench.probe.recorder.mode != Mode::Silent) {
                bench.probe.recorder.enter_segment(progress.stage, run);
            }
        }
        if ((events & kTriggerRose) != 0 && progress.phase == Progress::Before) {
            progress.phase = Progress::Triggered;
            progress.triggered_at = core.cycles;
            core.start_tick(script.tick_period);
        }
        ended = (events & last_event) != 0;
        if (ended || (events & kTriggerFell) != 0) {
            progress.phase = Progress::After;
        }
    }
}

template <int W>
void Worker::read_outputs(const Core<W> &core, int lane, const Task &task, std::size_t row) const {
    if (task.outputs == nullptr) {
        return;
    }
    u8 *out = task.outputs + row * total_size(campaign_.script.outputs);
    for (const Region &region : campaign_.script.outputs) {
        read_bytes(core, lane, region.base, out, region.size);
        out += region.size;
    }
}

} // namespace pqlab
