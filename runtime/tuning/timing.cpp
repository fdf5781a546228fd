#include "halops/timing.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "runtime/tuning/timing.h"

namespace halops {

using namespace detail;

Result<double> time_runs(cl_command_queue queue, const std::function<Status()>& enqueue, double seconds) try {
    if (queue == nullptr || !enqueue) return invalid("time_runs: the queue and the function must not be null");
    if (!(seconds >= 0 && seconds <= 3600)) return invalid("seconds: ", seconds, " is not from 0 to 3600");
    HALOPS_TRY(load_opencl());
    const auto run = [&](int64_t calls) -> Result<double> {
        const auto start = std::chrono::steady_clock::now();
        for (int64_t call = 0; call < calls; ++call) HALOPS_TRY(enqueue());
        HALOPS_CL(clFinish, queue);
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };

    HALOPS_TRY(run(1).status());
    double best = HUGE_VAL;
    int64_t calls = 1;
    for (int runs = 0; runs < 3;) {
        HALOPS_LET(took, run(calls));
        if (took >= seconds) {
            best = std::min(best, took / static_cast<double>(calls));
            ++runs;
        } else {
            calls = 1 + static_cast<int64_t>(static_cast<double>(calls) * std::min(1.2 * seconds / took, 30.0));
        }
    }
    return best * 1e6;
}
HALOPS_CATCH

Result<std::vector<double>> detail::profile_launches(
    const OpenDevice& device, const std::function<Status(cl_command_queue, std::vector<cl_event>&)>& enqueue) {
    HALOPS_LET(queue, HALOPS_MAKE(clCreateCommandQueue, device.context(), device.info().id, CL_QUEUE_PROFILING_ENABLE));
    std::vector<double> least;
    for (int run = 0; run < 5; ++run) {
        std::vector<cl_event> events;
        const Status enqueued = enqueue(queue.get(), events);
        std::vector<Owned<cl_event>> owned(events.size());
        std::transform(events.begin(), events.end(), owned.begin(), [](cl_event event) { return own(event); });
        HALOPS_CL(clFinish, queue.get());
        HALOPS_TRY(enqueued);

        least.resize(events.size(), HUGE_VAL);
        for (size_t i = 0; i < events.size(); ++i) {
            cl_ulong start = 0;
            cl_ulong end = 0;
            HALOPS_TRY(HALOPS_QUERY(clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_START, start));
            HALOPS_TRY(HALOPS_QUERY(clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_END, end));
            least[i] = std::min(least[i], static_cast<double>(end - start) / 1000);
        }
    }
    return least;
}

}  // namespace halops
