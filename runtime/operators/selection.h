// Chooses a variant for a job: each one says why it declines, and the cheapest of the rest wins.
#pragma once

#include <map>

#include "halops/image.h"
#include "runtime/opencl/context_state.h"
#include "runtime/operators/job.h"

namespace halops::detail {

struct Choice {
    const Variant* variant = nullptr;
    Selection selection;
};

// Schedules that turned out not to fit the device once compiled, and why.
using Rejections = std::map<std::string, std::string>;

Result<Choice> select(const ContextState& context, const Job& job, const Options& options,
                      const Rejections& rejections = {});

StorageChoice choose_storage(const Job& job, const DeviceInfo& device);

// The time that the cost rule expects, in arbitrary units.
double estimate_cost(const Job& job, const Tile& tile, const DeviceInfo& device);

}  // namespace halops::detail
