// What images need of a device, and how one is created.
#pragma once

#include "halops/image.h"
#include "runtime/opencl/open_device.h"

namespace halops::detail {

inline int64_t pixel_bytes(DataType type) {
    return 4 * static_cast<int64_t>(size_of(type));
}

// Whether the device has images of this type and size.
Status check_image_fits(const ImageDesc& desc, const DeviceInfo& device);

// Whether a 1-D image of this type can show so many bytes of a buffer.
Status check_buffer_image_fits(DataType type, int64_t bytes, const DeviceInfo& device);

// A 1-D image for reading the buffer's first pixels. Nothing is checked.
Result<Image> make_buffer_image(cl_context context, cl_mem buffer, DataType type, int64_t pixels);

// Keeps such an image alive until the launches that are now in the queue have ended. OpenCL promises that by itself,
// but a launch of PoCL's holds only the image's buffer, and crashes if the image has been released.
// If the queue cannot say when they end, the image is never released.
void hold_for_queued_launches(const DeviceInfo& device, cl_command_queue queue, cl_mem buffer_image);

// An image over `buffer`, or with memory of its own if that is null. Nothing is checked.
Result<Image> make_image(cl_context context, const ImageDesc& desc, cl_mem buffer);

// The same over a caller's buffer, with every requirement checked.
Result<Image> view_as_image(const OpenDevice& open, cl_mem buffer, ImageDesc image);

// Whether the tensor is a readable 2-D image of this height and width, in CL_RGBA and CL_UNORM_INT8.
Status check_frame_image(std::string_view role, const Tensor& frame, const Dims& shape, cl_context context);

}  // namespace halops::detail
