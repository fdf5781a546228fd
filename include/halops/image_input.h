// From a camera's or a decoder's frame to a network's input, in one launch. docs/operators/image-input.md has the
// details.
#pragma once

#include <array>

#include "halops/resize.h"

namespace halops {

/// A byte for each value. `nv12` and `nv21` have a plane of luma, and one of chroma pairs (UV and VU) at half the size.
enum class PixelFormat { rgb, bgr, rgba, grey, nv12, nv21 };
enum class ColourMatrix { bt601, bt709, bt2020 };
/// In the `limited` range of video, luma runs from 16 to 235. JPEG and most phone cameras use the `full` one.
enum class ColourRange { limited, full };
/// The output's channels.
enum class Colours { rgb, bgr, grey };

/// In pixels.
struct Rectangle {
    int64_t top = 0;
    int64_t left = 0;
    int64_t height = 0;
    int64_t width = 0;
};

/// `RunArgs::input` is the frame, at any offset in bytes. The chroma plane is the one operand, and may be in the same
/// buffer.
struct Frame {
    PixelFormat format = PixelFormat::rgb;
    int64_t height = 0;
    int64_t width = 0;
    int64_t row_pitch = 0;         ///< Bytes from one row to the next; zero if there is no gap.
    int64_t chroma_row_pitch = 0;  ///< The same for the chroma plane; zero for `row_pitch`, or what its pairs need.
    ColourMatrix matrix = ColourMatrix::bt601;  ///< For `nv12` and `nv21`, as is the range.
    ColourRange range = ColourRange::limited;
    /// For `rgba`: the frame is a 2-D OpenCL image of this size, in CL_RGBA and CL_UNORM_INT8, rather than a buffer.
    bool is_image = false;
    int64_t count = 1;  ///< Frames in the batch.
    /// Bytes from one frame to the next, in both planes; zero if each plane's next frame follows its last row.
    int64_t frame_pitch = 0;
};

/// The frame is cropped, turned, resized and normalized, in that order.
struct ImageInputDesc {
    Frame frame = {};
    std::optional<Rectangle> crop = {};
    int64_t quarter_turns = 0;        ///< Clockwise, from 0 to 3.
    std::optional<Size2d> size = {};  ///< Of the output; that of the turned crop, if it is empty.
    Interpolation interpolation = Interpolation::bilinear;
    Colours colours = Colours::rgb;
    /// Output channel i is `(value - mean[i]) / deviation[i]`, where a value runs from 0 to 255.
    std::array<float, 3> mean = {0, 0, 0};
    std::array<float, 3> deviation = {1, 1, 1};

    DataType output_type = DataType::f32;  ///< f32, f16, u8 or s8.
    Layout output_layout = Layout::nhwc;
    View output_view = {};
    Quantization output_quantization = {};
};

class HALOPS_API ImageInput : public Operator {
public:
    using Operator::Operator;

    /// Whether the description is legal. Needs no device.
    static Status validate(const ImageInputDesc& desc);
    /// The output's shape and view, or what `validate` would say.
    static Result<TensorDesc> output_desc(const ImageInputDesc& desc);
    /// Selects a schedule and compiles it.
    static Result<ImageInput> create(const Context& context, const ImageInputDesc& desc, const Options& options = {});
};

}  // namespace halops
