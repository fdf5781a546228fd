// Timing work on a device. The tuner, the command and the examples all measure this way.
#pragma once

#include <functional>
#include <vector>

#include "halops/operator.h"

namespace halops {

/// Wall time in microseconds for each call of `enqueue`, with the calls back to back on `queue`: after a warm-up, the
/// best of three runs of at least `seconds` each. Blocks, and stops at the first failure of `enqueue`.
HALOPS_API Result<double> time_runs(cl_command_queue queue, const std::function<Status()>& enqueue,
                                    double seconds = 0.004);

/// The device's own time in microseconds for each of the operator's `Selection::launches`, the least over several runs.
/// It leaves out the gaps between launches. Blocks, and runs on a profiling queue of its own, so the tensors must be
/// ready. The events of `args` are not used.
HALOPS_API Result<std::vector<double>> time_launches(const Operator& layer, const RunArgs& args);

}  // namespace halops
