// From a graph to one program: each step that the rewrites leave is selected for, and appended.
#pragma once

#include "halops/network.h"
#include "runtime/rewrites/draft.h"

namespace halops::detail {

// The program's bound values are the inputs, and then the outputs.
struct Lowered {
    Program program;
    NetworkPlan plan;
    std::vector<Graph::Value> given;
    std::vector<size_t> distinct_launches, distinct_packing;  // Every other one has the text of one of these.
};

// Checks the options, too.
Result<Draft> rewritten(const Graph& graph, const NetworkOptions& options);

Result<Lowered> lower(const Draft& draft, const Target& target, const NetworkOptions& options,
                      const Rejections& rejections = {});

}  // namespace halops::detail
