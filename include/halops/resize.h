// Resizing rows and columns, as ONNX defines it. docs/operators/resize.md has the formulas.
#pragma once

#include "halops/convolution.h"

namespace halops {

enum class Interpolation { nearest, bilinear };

/// Where an output pixel lies in the input: ONNX's `coordinate_transformation_mode`.
enum class Coordinates { half_pixel, pytorch_half_pixel, align_corners, asymmetric, tf_half_pixel_for_nn };

/// Which pixel is nearest: ONNX's `nearest_mode`.
enum class NearestRounding { round_prefer_floor, round_prefer_ceil, floor, ceil };

struct Scale2d {
    float h = 1;
    float w = 1;
};

/// Give either the size or the scale.
struct ResizeDesc {
    TensorDesc input = {};  ///< f32, f16, u8 or s8. The output has its type, layout, batch and channels.
    View output_view = {};
    std::optional<Size2d> size = {};    ///< Of the output.
    std::optional<Scale2d> scale = {};  ///< The output's size is the input's times this, rounded down.
    Interpolation interpolation = Interpolation::nearest;
    Coordinates coordinates = Coordinates::half_pixel;
    NearestRounding nearest = NearestRounding::round_prefer_floor;
    std::vector<PostOp> post_ops = {};
    std::optional<Quantization> output_quantization = {};  ///< The input's, if it is empty.
};

/// It cannot run in place.
class HALOPS_API Resize : public Operator {
public:
    using Operator::Operator;

    /// Whether the description is legal. Needs no device.
    static Status validate(const ResizeDesc& desc);
    /// The output's shape, view and quantization, or what `validate` would say.
    static Result<TensorDesc> output_desc(const ResizeDesc& desc);
    /// Selects a schedule and compiles it.
    static Result<Resize> create(const Context& context, const ResizeDesc& desc, const Options& options = {});
};

}  // namespace halops
