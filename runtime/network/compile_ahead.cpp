#include "runtime/network/compile_ahead.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

namespace halops::detail {

Result<std::vector<std::shared_ptr<const Binary>>> compile_ahead(OpenDevice& device, const Lowered& lowered,
                                                                 const NetworkOptions& options) {
    std::map<std::string, const KernelOptions*> distinct;
    for (const auto& [launches, indices] : {std::pair{&lowered.program.launches, &lowered.distinct_launches},
                                            std::pair{&lowered.program.packing, &lowered.distinct_packing}}) {
        for (const size_t index : *indices) {
            const Launch& launch = (*launches)[index];
            HALOPS_LET(text, write_kernel(launch.recording, launch.bindings, launch.kernel));
            distinct.emplace(std::move(text.source), &launch.kernel);
        }
    }
    // The longest go first, so that no thread is left with one at the end.
    std::vector<const decltype(distinct)::value_type*> jobs;
    jobs.reserve(distinct.size());
    for (const auto& job : distinct) jobs.push_back(&job);
    std::stable_sort(jobs.begin(), jobs.end(),
                     [](const auto* a, const auto* b) { return a->first.size() > b->first.size(); });

    std::vector<std::shared_ptr<const Binary>> binaries(jobs.size());
    std::atomic<size_t> next = 0, done = 0;
    size_t reported = SIZE_MAX;
    const auto report = [&] {
        if (const size_t now = done; options.progress && std::exchange(reported, now) != now)
            options.progress(now, jobs.size());
    };
    const auto work = [&](bool is_caller) -> Status {
        for (size_t i = 0; (i = next++) < jobs.size();) {
            const auto& [source, kernel] = *jobs[i];
            const auto binary = device.binaries().get(source, kernel->name, !kernel->specialize);
            if (!binary.ok()) next = jobs.size();
            HALOPS_TRY(binary.status());
            binaries[i] = *binary;
            ++done;
            if (is_caller) report();
        }
        return {};
    };

    report();
    const size_t threads = options.threads > 0 ? options.threads : std::thread::hardware_concurrency();
    std::vector<std::future<Status>> helpers;
    // If the callback throws, the helpers take no more.
    const std::shared_ptr<void> stop(nullptr, [&](void* /*unused*/) { next = jobs.size(); });
    // Given both policies, the work stays on this thread if another cannot be started.
    for (size_t i = 1; i < std::min(threads, jobs.size()); ++i)
        helpers.push_back(std::async(std::launch::async | std::launch::deferred, work, false));
    HALOPS_TRY(work(true));
    for (std::future<Status>& helper : helpers) {
        HALOPS_TRY(helper.get());
        report();
    }
    return binaries;
}

}  // namespace halops::detail
