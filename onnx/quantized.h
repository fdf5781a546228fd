// Between real values and stored ones, and the 8-bit form of a layer that stands between the two.
#pragma once

#include "onnx/node.h"

namespace halops::onnx::detail {

// From the node's inputs `first` and `first + 1`. The stored type is the zero point's, if there is one.
Scaling scaling_of(const Node& node, int first, const Shape& shape, int64_t axis, DataType stored_type);

Value quantize(Builder& builder, const Value& real, const Scaling& scaling);
// A constant's real values are made only if something reads them.
Entry dequantize(Builder& builder, const Quantized& quantized);

// How the node's output is quantized next, if that is all that happens to it but for clamps, which commute with it.
std::optional<Scaling> scaling_after(const Node& node);

// A convolution of any kind, or a product with a constant.
struct Layer {
    Entry& input;
    Entry& weights;
    size_t channel_axis;  // Of the weights' output channels.
    Entry* bias = nullptr;
    std::optional<Scaling> output = {};
};

// What a description needs in order to run a layer in 8-bit.
struct LayerIn8Bit {
    static std::optional<LayerIn8Bit> of(const Layer& layer, int64_t channels);

    Quantized input;
    Scaling output;  // Its type is the input's.
    std::vector<Value> weights;
    Quantization weight_quantization;
    bool is_per_channel = false;
    WeightFormat format;
};

}  // namespace halops::onnx::detail
