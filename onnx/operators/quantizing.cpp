#include "onnx/operators.h"
#include "onnx/quantized.h"

namespace halops::onnx::detail {
namespace {

Entry quantize_node(Node& node) {
    const Value real = node.input(0);
    const DataType type = type_of(node.integer("output_dtype", 0)).value_or(DataType::u8);
    return quantize(node.builder(), real, scaling_of(node, 1, real.shape, node.integer("axis", 1), type));
}

Entry dequantize_node(Node& node) {
    const Value stored = node.input(0);
    Scaling scaling = scaling_of(node, 1, stored.shape, node.integer("axis", 1), stored.type);
    scaling.real_type = type_of(node.integer("output_dtype", 0)).value_or(scaling.real_type);
    return dequantize(node.builder(), {stored, scaling});
}

}  // namespace

Rules quantizing_rules() {
    return {
        {"DequantizeLinear", dequantize_node, "xcc", "axis block_size=0 output_dtype=undefined|float|float16"},
        // Saturation is a choice only for 8-bit floats.
        {"QuantizeLinear", quantize_node, "xcc",
         "axis block_size=0 output_dtype=undefined|uint8|int8 precision=0|1 saturate"},
    };
}

}  // namespace halops::onnx::detail
