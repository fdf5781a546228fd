// The checks on what a caller gives an operator: its weights, and the tensors of a run.
#pragma once

#include "runtime/program/kernel.h"
#include "runtime/selection/task.h"

namespace halops::detail {

// The task's constants, in order. Each is checked for its presence, type and size.
Result<std::vector<Array>> check_weights(const Task& task, const Weights& weights, cl_context context);

// More than any task binds.
constexpr size_t kMaxPorts = 8;

struct RunAddresses {
    std::array<Address, kMaxPorts> bound;
    Address workspace;
};

// `workspace` has no axes if the program needs none. No launch may write a buffer whose image or sub-buffer it uses. So
// if the program reads images, the input must not be in the output's buffer, nor any tensor in the workspace's.
Result<RunAddresses> check_tensors(const Task& task, const Footprint& workspace, bool reads_images, const RunArgs& args,
                                   cl_context context);

}  // namespace halops::detail
