// The tuning file: docs/benchmarks.md has its format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "halops/context.h"
#include "runtime/operators/job.h"

namespace halops::detail {

struct ContextState;

struct TuningEntry {
    std::string device, driver;
    std::string version;  // Empty for any.
    std::string problem;
    ViewLanes lanes;
    bool specialized = false;
    std::string schedule;
    double time_us = 0;
    std::string key;  // Of the problem; empty if this library cannot read it.
};

// `origin` names the text in messages. Problems come back in their canonical form, unless this library cannot read
// them.
Result<std::vector<TuningEntry>> read_tuning(std::string_view text, const std::string& origin);
std::string write_tuning(const std::vector<TuningEntry>& entries);

bool is_for_device(const TuningEntry& entry, const DeviceInfo& device);

// Fills the context's table of tuned schedules, and logs each entry that it leaves out.
Status load_tuning(const ContextOptions& options, ContextState& context);

}  // namespace halops::detail
