// Reading and converting a graph's constants, which are f32 or f16 here.
#pragma once

#include "halops/graph.h"

namespace halops::detail {

float float_at(const Graph::Value& constant, int64_t index);
Graph::Value converted(const Graph::Value& constant, DataType type);

}  // namespace halops::detail
