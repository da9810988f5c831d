#include "campaign.h"

#include "batch.h"

namespace pqlab {

std::size_t total_size(const std::vector<Region> &regions) {
    std::size_t total = 0;
    for (const Region &region : regions) {
        total += region.size;
    }
    return total;
}

struct Worker::Batches {
    Collector collector;
    Batch<1> narrow;
    std::unique_ptr<Batch<kLanes>> wide; // made when it is first needed, as its RAM is large

    explicit Batches(Campaign &campaign)
        : collector(campaign.locks), narrow(campaign, collector, nullptr) {}
};

Worker::Worker(Campaign &campaign)
    : campaign_(campaign), batches_(std::make_unique<Batches>(campaign)) {}

Worker::~Worker() = default;

u64 Worker::issued() const {
    return batches_->collector.issued;
}

Counts Worker::run(const Task &task) {
    auto &[collector, narrow, wide] = *batches_;
    const std::size_t samples = campaign_.samples(task.mode);
    collector.begin(task.into, samples,
                    task.mode >= Mode::Standard ? campaign_.layout.site.size() : 0,
                    task.mode >= Mode::Power ? samples : 0);
    if (task.lanes > 1 && !wide) {
        wide = std::make_unique<Batch<kLanes>>(campaign_, collector, &narrow);
    }
    for (std::size_t first = 0; first < task.size; first += task.lanes) {
        const auto count = static_cast<int>(std::min<std::size_t>(task.lanes, task.size - first));
        task.lanes == 1 ? narrow.run(task, first, count) : wide->run(task, first, count);
    }
    return collector.finish();
}

} // namespace pqlab
