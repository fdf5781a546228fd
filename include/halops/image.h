// RGBA images: one made from a buffer without a copy, and the rule for when weights are read from one.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "halops/problem.h"

namespace halops {

/// A 2-D image whose pixels are four f32 or f16 values.
struct ImageDesc {
    DataType type = DataType::f32;
    int64_t width = 0;  ///< In pixels.
    int64_t height = 0;
    int64_t row_pitch = 0;  ///< In pixels, as `DeviceInfo::image_pitch_alignment` is; zero means `width`.
};

/// Owns a `cl_mem`; `get()` borrows it. Copies share it.
using Image = std::shared_ptr<std::remove_pointer_t<cl_mem>>;

/// An image over the memory of `buffer`, which must hold `row_pitch * height` pixels and which the image keeps alive.
/// Needs cl_khr_image2d_from_buffer. A failure names the requirement that was not met.
HALOPS_API Result<Image> create_image2d_from_buffer(const Context& context, cl_mem buffer, const ImageDesc& desc);

struct StorageChoice {
    WeightStorage storage = WeightStorage::buffer;  ///< The default: `buffer` or `texture`.
    std::string reason;
    bool texture_is_possible = false;  ///< Whether `Options::storage` may demand a texture. If so:
    ImageDesc image = {};              ///< the texture,
    bool shares_buffer = false;        ///< and whether it is a view of the packed buffer, or else a copy made once.
};

/// A pure function of its arguments. docs/operators/convolution.md states the rule. Fails only if the problem is not
/// legal.
HALOPS_API Result<StorageChoice> choose_weight_storage(const Problem& problem, const DeviceInfo& device);

}  // namespace halops
