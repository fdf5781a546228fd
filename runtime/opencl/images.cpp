#include "runtime/opencl/images.h"

#include "runtime/base/tensors.h"
#include "runtime/opencl/buffers.h"

namespace halops {

using namespace detail;

namespace {

cl_image_format rgba(DataType type) {
    return {CL_RGBA, static_cast<cl_channel_type>(type == DataType::f32 ? CL_FLOAT : CL_HALF_FLOAT)};
}

Status check_has_images(DataType type, const DeviceInfo& device) {
    if (type == DataType::f32 ? device.has_f32_images : device.has_f16_images) return {};
    return unsupported("the device has no RGBA ", to_string(type), " images");
}

}  // namespace

Status detail::check_buffer_image_fits(DataType type, int64_t bytes, const DeviceInfo& device) {
    HALOPS_TRY(check_has_images(type, device));
    const int64_t pixels = bytes / pixel_bytes(type);
    if (pixels <= device.max_buffer_image_pixels) return {};
    return unsupported("its ", pixels, " pixels are over the device's limit of ", device.max_buffer_image_pixels,
                       " for an image of a buffer");
}

Result<Image> detail::make_buffer_image(cl_context context, cl_mem buffer, DataType type, int64_t pixels) {
    const cl_image_format format = rgba(type);
    cl_image_desc image{};
    image.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
    image.image_width = pixels;
    image.buffer = buffer;
    return HALOPS_MAKE(clCreateImage, context, CL_MEM_READ_ONLY, &format, &image, nullptr);
}

void detail::hold_for_queued_launches(const DeviceInfo& device, cl_command_queue queue, cl_mem buffer_image) {
    if (device.platform != "Portable Computing Language") return;
    clRetainMemObject(buffer_image);
    cl_event marker = nullptr;
    if (clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker) != CL_SUCCESS) return;
    const auto release = [](cl_event /*marker*/, cl_int /*status*/, void* image) {
        clReleaseMemObject(static_cast<cl_mem>(image));
    };
    clSetEventCallback(marker, CL_COMPLETE, release, buffer_image);
    clReleaseEvent(marker);
}

Status detail::check_image_fits(const ImageDesc& desc, const DeviceInfo& device) {
    HALOPS_TRY(check_has_images(desc.type, device));
    if (desc.width > device.max_image_width || desc.height > device.max_image_height) {
        return unsupported("an image ", desc.width, " wide and ", desc.height, " high is over the device's limits of ",
                           device.max_image_width, " and ", device.max_image_height);
    }
    return {};
}

Result<Image> detail::make_image(cl_context context, const ImageDesc& desc, cl_mem buffer) {
    const cl_image_format format = rgba(desc.type);
    cl_image_desc image{};
    image.image_type = CL_MEM_OBJECT_IMAGE2D;
    image.image_width = desc.width;
    image.image_height = desc.height;
    image.image_row_pitch = buffer != nullptr ? desc.row_pitch * pixel_bytes(desc.type) : 0;
    image.buffer = buffer;
    // A view inherits its buffer's flags.
    return HALOPS_MAKE(clCreateImage, context, buffer != nullptr ? 0 : CL_MEM_READ_ONLY, &format, &image, nullptr);
}

Result<Image> detail::view_as_image(const OpenDevice& open, cl_mem buffer, ImageDesc image) {
    const DeviceInfo& device = open.info();
    if (image.row_pitch == 0) image.row_pitch = image.width;
    HALOPS_TRY(check_type(image.type, {DataType::f32, DataType::f16}));
    HALOPS_TRY(check_range("width", image.width, 1, kByteLimit));
    HALOPS_TRY(check_range("height", image.height, 1, kByteLimit));
    HALOPS_TRY(check_range("row_pitch", image.row_pitch, image.width, kByteLimit));
    if (!device.has_image2d_from_buffer) return unsupported("the device lacks cl_khr_image2d_from_buffer");
    HALOPS_TRY(check_image_fits(image, device));
    if (image.row_pitch % device.image_pitch_alignment != 0) {
        return invalid("row_pitch: ", image.row_pitch, " pixels is not a multiple of the device's pitch alignment, ",
                       device.image_pitch_alignment, "; lay the rows out ",
                       round_up(image.row_pitch, device.image_pitch_alignment), " apart");
    }

    HALOPS_LET(memory, inspect("buffer", buffer, open.context()));
    const int64_t pixel = pixel_bytes(image.type);
    if (const auto needed = static_cast<size_t>(saturating_product({image.row_pitch, image.height, pixel}));
        memory.bytes < needed) {
        return invalid("buffer: its length, ", memory.bytes, " bytes, is less than the image's ", needed);
    }
    // The driver aligns its own allocations.
    if ((memory.host_address != 0 ? memory.host_address : memory.origin) % (device.image_base_alignment * pixel) != 0) {
        return invalid("buffer: its start is not a multiple of the device's base address alignment, ",
                       device.image_base_alignment * pixel, " bytes");
    }
    return make_image(open.context(), image, buffer);
}

Status detail::check_frame_image(std::string_view role, const Tensor& frame, const Dims& shape, cl_context context) {
    if (frame.memory == nullptr) return invalid(role, ": its cl_mem is null");
    if (frame.offset != 0) return invalid(role, ": its offset is ", frame.offset, ", but an image has none");
    cl_context owner = nullptr;
    cl_mem_object_type kind = 0;
    cl_mem_flags flags = 0;
    HALOPS_TRY(HALOPS_QUERY(clGetMemObjectInfo, frame.memory, CL_MEM_CONTEXT, owner));
    HALOPS_TRY(HALOPS_QUERY(clGetMemObjectInfo, frame.memory, CL_MEM_TYPE, kind));
    HALOPS_TRY(HALOPS_QUERY(clGetMemObjectInfo, frame.memory, CL_MEM_FLAGS, flags));
    if (owner != context) return invalid(role, ": its cl_mem belongs to another OpenCL context");
    if (kind != CL_MEM_OBJECT_IMAGE2D)
        return invalid(role, ": its cl_mem is not a 2-D image, as the frame's description says");
    if ((flags & CL_MEM_WRITE_ONLY) != 0) return invalid(role, ": its cl_mem is CL_MEM_WRITE_ONLY");

    cl_image_format format{};
    size_t width = 0, height = 0;
    HALOPS_TRY(HALOPS_QUERY(clGetImageInfo, frame.memory, CL_IMAGE_FORMAT, format));
    HALOPS_TRY(HALOPS_QUERY(clGetImageInfo, frame.memory, CL_IMAGE_WIDTH, width));
    HALOPS_TRY(HALOPS_QUERY(clGetImageInfo, frame.memory, CL_IMAGE_HEIGHT, height));
    if (format.image_channel_order != CL_RGBA || format.image_channel_data_type != CL_UNORM_INT8)
        return invalid(role, ": its image is not in CL_RGBA and CL_UNORM_INT8");
    if (static_cast<int64_t>(width) == shape.w && static_cast<int64_t>(height) == shape.h) return {};
    return invalid(role, ": its image is ", width, " wide and ", height, " high, but the frame is ", shape.w, " and ",
                   shape.h);
}

}  // namespace halops
