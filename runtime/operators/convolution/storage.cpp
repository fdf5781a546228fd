// The rule for reading weights from a texture: requirements first, then preferences.
#include "runtime/opencl/images.h"
#include "runtime/operators/convolution/weights.h"

namespace halops::detail {
namespace {

std::string unmet_requirement(const Filter& filter, const ImageDesc& image, const DeviceInfo& device) {
    if (!is_float(image.type)) return "the type is not f32 or f16";
    if (filter.input.layout != Layout::nhwc) return "the layout is not NHWC";
    if (filter.out_channels() % 4 != 0)
        return concat("the output channel count, ", filter.out_channels(), ", is not a multiple of 4");
    if (filter.groups != 1) return "the convolution has groups";
    if (const Status fits = check_image_fits(image, device); !fits.ok())
        return "the weights do not fit an image: " + fits.message();
    const int64_t bytes = saturating_product({image.row_pitch, image.height, pixel_bytes(image.type)});
    if (bytes >= kByteLimit || static_cast<uint64_t>(bytes) > device.max_allocation_bytes)
        return concat("the image's ", bytes, " bytes are over the largest allocation");
    return {};
}

std::string preference_for_buffer(const Filter& filter, const DeviceInfo& device) {
    if (filter.window.taps() == 1) return "the kernel is 1x1";
    if (filter.multiplier != 1 && filter.multiplier % 4 != 0)
        return concat("the multiplier, ", filter.multiplier, ", is not 1 or a multiple of 4");
    const char* reason = (*find_profile(device))->why_not_textures(device);
    return reason != nullptr ? reason : "";
}

}  // namespace

StorageChoice choose_storage(const Filter& filter, const DeviceInfo& device) {
    const bool shares = device.has_image2d_from_buffer;
    const int64_t width = filter.out_channels() / 4;
    const int64_t alignment = shares ? std::max<int64_t>(device.image_pitch_alignment, 1) : 1;
    const ImageDesc image{filter.input.type, width, filter.terms(), round_up(width, alignment)};

    if (std::string unmet = unmet_requirement(filter, image, device); !unmet.empty())
        return {WeightStorage::buffer, unmet};
    if (std::string why = preference_for_buffer(filter, device); !why.empty())
        return {WeightStorage::buffer, why, true, image, shares};
    return {WeightStorage::texture,
            concat("the weights fit an RGBA image, ",
                   shares ? "which is a view of the packed buffer" : "into which they are copied once"),
            true, image, shares};
}

}  // namespace halops::detail
