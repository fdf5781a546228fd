// From a graph to one program: an implementation is selected for each node that the passes leave, and appended.
#pragma once

#include "halops/network.h"
#include "runtime/ir/graph.h"
#include "runtime/program/executable.h"
#include "runtime/selection/precedents.h"
#include "runtime/selection/target.h"

namespace halops::detail {

// The program's bound buffers are the inputs, and then the outputs. Its memory is planned, and each launch has its
// text.
struct Lowered {
    Program program;
    NetworkPlan plan;
    ir::Values given;  // Its given buffers. Each is a constant, in the type that it must be converted to.
};

// These throw `Error`.
void check_options(const NetworkOptions& options);

// Checks the options, and runs the passes.
ir::Graph after_passes(const Graph& graph, const Target& target, const NetworkOptions& options);

Lowered lower(const ir::Graph& graph, const Target& target, const NetworkOptions& options, Precedents& precedents,
              const Rejections& rejections = {});

}  // namespace halops::detail
