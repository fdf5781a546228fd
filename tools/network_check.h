// Judges a network's outputs against the CPU reference, which runs its graph as it was before the rewrites, in f32.
#pragma once

#include "tools/reference.h"

namespace halops::tools {

// The error that a float output may have, as a share of its largest magnitude.
double allowed_error(const Graph& graph, const NetworkOptions& options);

// A failure names the first node that overflows f16, or else the first that is off.
Verdict judge_network(const Context& context, const Graph& graph, const NetworkOptions& options,
                      const std::vector<HostArray>& inputs, const std::vector<HostArray>& outputs);

}  // namespace halops::tools
