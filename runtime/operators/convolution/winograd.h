#pragma once

#include "runtime/operators/convolution/filter.h"

namespace halops::detail {

// One for each size of square that the build has for this node's type.
std::vector<Implementation> winograd_implementations(const Node& node, const Target& target);

}  // namespace halops::detail
