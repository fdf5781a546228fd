// Chooses a variant for a job: each one says why it declines, and the cheapest of the rest wins.
#pragma once

#include <map>

#include "halops/image.h"
#include "runtime/opencl/context_state.h"
#include "runtime/operators/job.h"

namespace halops::detail {

// The schedule that runs a separable job's stages one after the other.
constexpr const char* kTwoLaunches = "two_launches";

struct Choice {
    struct Launch {
        const Job* job;  // The job, or one of its stages.
        const Variant* variant;
    };

    std::vector<Launch> launches;
    Selection selection;
};

// Schedules that turned out not to fit the device once compiled, and why.
using Rejections = std::map<const Variant*, std::string>;

Result<Choice> select(const ContextState& context, const Job& job, const Options& options,
                      const Rejections& rejections = {});

// Why the variant declines the job; empty if it takes it.
std::string check_variant(const ContextState& context, const Job& job, const Variant& variant);

StorageChoice choose_storage(const Job& job, const DeviceInfo& device);

// The time that the cost rule expects, in arbitrary units.
double estimate_cost(const Job& job, const Tile& tile, const DeviceInfo& device, bool specialized);
double estimate_cost(const Job& separable, const Tile& depthwise, const Tile& pointwise, const DeviceInfo& device);

}  // namespace halops::detail
