// The rule for reading weights from a texture: requirements first, then preferences.
#include "runtime/opencl/images.h"
#include "runtime/operators/selection.h"
#include "runtime/operators/tensors.h"

namespace halops {

using namespace detail;

namespace {

std::string unmet_requirement(const Job& job, const ImageDesc& image, const DeviceInfo& device) {
    if (!job.has_weights()) return "the operator has no weights";
    if (!check_float(image.type).ok()) return "the type is not f32 or f16";
    if (job.input.layout != Layout::nhwc) return "the layout is not NHWC";
    if (job.output.shape.c % 4 != 0)
        return concat("the output channel count, ", job.output.shape.c, ", is not a multiple of 4");
    if (job.filter.groups != 1) return "the convolution has groups";
    if (const Status fits = check_image_fits(image, device); !fits.ok())
        return "the weights do not fit an image: " + fits.message();
    const int64_t bytes = saturating_product({image.row_pitch, image.height, pixel_bytes(image.type)});
    if (bytes >= kByteLimit || static_cast<uint64_t>(bytes) > device.max_allocation_bytes) {
        return concat("the image's ", bytes, " bytes are over the largest allocation");
    }
    return {};
}

std::string preference_for_buffer(const Filter& filter, const DeviceInfo& device) {
    if (filter.taps() == 1) return "the kernel is 1x1";
    if (filter.multiplier != 1 && filter.multiplier % 4 != 0)
        return concat("the multiplier, ", filter.multiplier, ", is not 1 or a multiple of 4");
    if (device.is_gpu && device.vendor_id == kNvidia) return "buffers measured faster on NVIDIA GPUs";
    return {};
}

}  // namespace

StorageChoice detail::choose_storage(const Job& job, const DeviceInfo& device) {
    if (!job.stages.empty()) return choose_storage(job.stages[0], device);
    const bool shares = device.has_image2d_from_buffer;
    const int64_t width = job.output.shape.c / 4;
    const int64_t alignment = shares ? std::max<int64_t>(device.image_pitch_alignment, 1) : 1;
    const ImageDesc image{job.input.type, width, job.filter.packed_rows(), round_up(width, alignment)};

    if (std::string unmet = unmet_requirement(job, image, device); !unmet.empty())
        return {WeightStorage::buffer, unmet};
    if (std::string why = preference_for_buffer(job.filter, device); !why.empty())
        return {WeightStorage::buffer, why, true, image, shares};
    return {WeightStorage::texture,
            concat("the weights fit an RGBA image, ",
                   shares ? "which is a view of the packed buffer" : "into which they are copied once"),
            true, image, shares};
}

Result<StorageChoice> choose_weight_storage(const Problem& problem, const DeviceInfo& device) {
    HALOPS_LET(job, make_job(problem));
    return choose_storage(job, device);
}

}  // namespace halops
