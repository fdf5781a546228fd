// Moving elements about: layout changes, transposes, slices, shuffles and padding. docs/operators/copy.md has examples.
#pragma once

#include <optional>
#include <vector>

#include "halops/operator.h"

namespace halops {

constexpr int kMaxAxes = 6;

/// The elements `start`, `start + step`, ... of one axis. A negative step walks back, and a step of zero repeats.
struct Slice {
    int64_t start = 0;
    int64_t count = 0;  ///< Zero takes as many as there are.
    int64_t step = 1;
};

/// How many elements are put before and after one axis.
struct Border {
    int64_t before = 0;
    int64_t after = 0;
};

/// `reflect` mirrors the axis about its end, which is not repeated, and `edge` repeats the end.
enum class BorderMode { constant, reflect, edge };

/// The steps are those of NumPy's `pad(input.reshape(shape)[slices].transpose(order), borders).reshape(output_shape)`.
/// Axes are counted slowest first, as the layout's name spells them. A step whose field is empty is left out.
struct HALOPS_API CopyDesc {
    TensorDesc input = {};  ///< Of any type. The output has its type and quantization.
    View output_view = {};
    std::vector<int64_t> shape = {};   ///< Up to six extents. It may join axes only where a view leaves no gaps.
    std::vector<Slice> slices = {};    ///< One for each axis.
    std::vector<int64_t> order = {};   ///< Axis i of the result is axis `order[i]`.
    std::vector<Border> borders = {};  ///< One for each axis, in the new order.
    BorderMode border_mode = BorderMode::constant;
    float border_value = 0;  ///< For `constant`: a real value, which is rounded or quantized to the tensor's type.
    /// The input's, if it is empty. Without a `shape` and an `order`, another layout moves the channels, last of all.
    std::optional<Layout> output_layout = {};
    /// If it is empty, the result's last three axes are the output's, and all before them are its batch.
    std::optional<Dims> output_shape = {};

    /// These only fill the fields in. `Copy::validate` refuses a count that does not divide its extent.
    static CopyDesc to_layout(const TensorDesc& input, Layout layout);
    /// Channel `g * (c / groups) + i` goes to `i * groups + g`.
    static CopyDesc channel_shuffle(const TensorDesc& input, int64_t groups);
    /// ONNX's DepthToSpace in its mode DCR, which is TensorFlow's too.
    static CopyDesc depth_to_space(const TensorDesc& input, int64_t block);
    /// The same in the mode CRD, which is PyTorch's.
    static CopyDesc pixel_shuffle(const TensorDesc& input, int64_t block);
    /// The inverse of `depth_to_space`.
    static CopyDesc space_to_depth(const TensorDesc& input, int64_t block);
    static CopyDesc pad(const TensorDesc& input, Border rows, Border columns, BorderMode mode = BorderMode::constant);
};

/// It moves bits, and cannot run in place. To concatenate, copy each part into its view of one buffer.
class HALOPS_API Copy : public Operator {
public:
    using Operator::Operator;

    /// Whether the description is legal. Needs no device.
    static Status validate(const CopyDesc& desc);
    /// The output's layout, shape and view, or what `validate` would say.
    static Result<TensorDesc> output_desc(const CopyDesc& desc);
    /// Selects a schedule and compiles it.
    static Result<Copy> create(const Context& context, const CopyDesc& desc, const Options& options = {});
};

}  // namespace halops
