// MobileNetV2 as a graph, layer by layer. The network works out which of them share a launch.
#pragma once

#include "examples/mobilenet_v2/checkpoint.h"
#include "halops/graph.h"

namespace example {

constexpr int kSide = 224;
constexpr int kClasses = 1000;

// From NHWC images to their logits.
halops::Graph mobilenet_v2(Checkpoint& checkpoint, halops::DataType type, int batch);

}  // namespace example
