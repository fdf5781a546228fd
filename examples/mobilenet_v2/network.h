// MobileNetV2 as a list of layers. Average pooling is a depthwise convolution, and the classifier a 1x1 one.
#pragma once

#include "examples/mobilenet_v2/checkpoint.h"
#include "tools/host_array.h"

namespace example {

constexpr int kClasses = 1000;
constexpr int kActivations = 3;  // Buffers between layers: one read, one written, one waiting to be added.

struct Layer {
    std::string name;
    halops::Problem problem;
    halops::tools::Sample arrays;  // Its weights and bias.
    int input = 0;                 // Which activation buffer.
    int output = 0;
    int residual = -1;
};

// The first layer's input is buffer `kActivations`, which no layer writes.
std::vector<Layer> mobilenet_v2(Checkpoint& checkpoint, halops::DataType type, int batch);

}  // namespace example
