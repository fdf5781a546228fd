// A variant is one generator compiled with one set of parameters. The build and the runtime share this description.
#pragma once

#include <vector>

#include "halops/tensor.h"

struct halide_filter_metadata_t;

namespace halops {

/// Where a kernel reads its weights from.
enum class WeightStorage { automatic, buffer, texture };

/// A schedule's parameters. Each field is also the generator parameter of that name. A transpose's square is
/// `threads * columns` wide and `pixel_threads * rows` high. In `post_ops`, `copy`, `reduce` and `normalize` a work
/// item reads `columns` vectors of `channels` elements at a time. In the last two, `slices` items share a row, a group
/// has `threads` rows, and `row_by_row` makes a row's items neighbours.
struct Tile {
    int kernel = 0;  ///< Depthwise and separable: the one square, undilated window that it takes; 0 for any window.
    int stride = 0;  ///< The stride of that window.

    int channels = 1;  ///< Output channels per work item; a multiple of 4 in direct convolution.
    int columns = 1;   ///< Output columns per work item; in direct convolution, pixels.
    int rows = 1;      ///< Depthwise: output rows per work item.

    int threads = 64;       ///< Work items in a group; in direct convolution, along the channels.
    int pixel_threads = 1;  ///< Direct: work items along the pixels.
    int slices = 1;         ///< Direct: work items that share one sum.
    int depth = 4;          ///< Direct: input channels that a work item takes per step; a multiple of 4.

    bool local = false;           ///< Direct: operands pass through local memory.
    bool row_by_row = false;      ///< Depthwise: loop over the window's rows, to hold fewer values at once.
    bool aligned_input = false;   ///< Reads vectors of channels, so takes only inputs aligned to them.
    bool aligned_output = false;  ///< Writes vectors of channels, likewise.
    bool compensated = false;     ///< Keeps each addition's rounding error, so takes sums of any length.

    int patch_columns = 1;  ///< Separable: the patch of pixels that a work item filters at once.
    int patch_rows = 1;

    /// Serves only `Precision::fast`. In f16 it multiplies in f16, and in 8-bit depthwise it scales by one f32
    /// multiply.
    bool fast = false;
    /// Direct, 8-bit: multiplies four channels at once. A term is then a word of four channels, and `depth` counts
    /// words.
    bool dot = false;
    /// Depthwise: reads each input only when it is first needed, to hold fewer values at once.
    bool lazy = false;
    /// Direct: multiplies on the matrix units. What is said of a work item above then holds for a warp of 32, and
    /// `depth` counts 32-bit words. With `fast`, f32 is multiplied as TF32.
    bool matrix = false;
    /// Direct, for few channels to a group: a work item takes `columns` by `rows` outputs, as in depthwise, and with a
    /// fixed window they share their inputs. `channels` and `depth` may then be 1 or 2.
    bool patch = false;
    /// Depthwise, with a fixed window: if it is over 1, a group is `threads` items along the channels by so many down
    /// the rows, which share their inputs in the cache. With `local`, aligned floats are shared in local memory.
    int stack = 1;
};

/// The CMake function `halops_write_variant_table` fills these in. See docs/schedules.md.
struct Variant {
    const char* generator = "";
    const char* schedule = "";
    DataType type = DataType::f32;
    Layout layout = Layout::nhwc;
    WeightStorage storage = WeightStorage::buffer;
    Tile tile = {};
    /// The compiled pipeline's entry points.
    int (*call)(void** arguments) = nullptr;
    const halide_filter_metadata_t* (*metadata)() = nullptr;
};

/// The variants that this library was built with.
HALOPS_API std::vector<Variant> builtin_variants();

}  // namespace halops
