#include "halops/device.h"

#include <CL/cl_ext.h>

#include <algorithm>

#include "runtime/opencl/open_device.h"

namespace halops {

using namespace detail;

namespace {

Result<std::string> device_text(cl_device_id id, cl_device_info property) {
    return query_text("clGetDeviceInfo", [&](auto... rest) { return clGetDeviceInfo(id, property, rest...); });
}

template <class Value, class Field>
Status read(cl_device_id id, cl_device_info property, Field& field) {
    Value value{};
    HALOPS_TRY(check(query(clGetDeviceInfo, id, property, value), "clGetDeviceInfo"));
    field = static_cast<Field>(value);
    return {};
}

// OpenCL 1.2 requires both RGBA formats of every device that has images at all.
Status describe_images(cl_device_id id, DeviceInfo& device) {
    HALOPS_TRY(read<cl_bool>(id, CL_DEVICE_IMAGE_SUPPORT, device.has_f32_images));
    device.has_f16_images = device.has_f32_images;
    if (!device.has_f32_images) return {};
    HALOPS_TRY(read<size_t>(id, CL_DEVICE_IMAGE2D_MAX_WIDTH, device.max_image_width));
    HALOPS_TRY(read<size_t>(id, CL_DEVICE_IMAGE2D_MAX_HEIGHT, device.max_image_height));

    HALOPS_LET(extensions, device_text(id, CL_DEVICE_EXTENSIONS));
    device.has_image2d_from_buffer = extensions.find("cl_khr_image2d_from_buffer") != std::string::npos;
    if (!device.has_image2d_from_buffer) return {};
    HALOPS_TRY(read<cl_uint>(id, CL_DEVICE_IMAGE_PITCH_ALIGNMENT_KHR, device.image_pitch_alignment));
    HALOPS_TRY(read<cl_uint>(id, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT_KHR, device.image_base_alignment));
    device.image_pitch_alignment = std::max<int64_t>(device.image_pitch_alignment, 1);
    device.image_base_alignment = std::max<int64_t>(device.image_base_alignment, 1);
    return {};
}

Status no_device() {
    return {StatusCode::no_device,
            "no OpenCL device found: install your GPU's OpenCL driver, or PoCL (pocl-opencl-icd) to run on the CPU"};
}

}  // namespace

Result<DeviceInfo> detail::describe_device(cl_device_id id) {
    DeviceInfo device;
    cl_platform_id platform = nullptr;
    cl_device_type type = 0;
    cl_device_local_mem_type local_memory = 0;
    HALOPS_TRY(read<cl_platform_id>(id, CL_DEVICE_PLATFORM, platform));
    HALOPS_TRY(read<cl_device_type>(id, CL_DEVICE_TYPE, type));
    HALOPS_TRY(read<cl_device_local_mem_type>(id, CL_DEVICE_LOCAL_MEM_TYPE, local_memory));
    HALOPS_TRY(read<cl_uint>(id, CL_DEVICE_VENDOR_ID, device.vendor_id));
    HALOPS_TRY(read<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS, device.compute_units));
    HALOPS_TRY(read<size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, device.max_work_group_size));
    HALOPS_TRY(read<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE, device.local_memory_bytes));
    HALOPS_TRY(read<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, device.max_allocation_bytes));
    std::array<size_t, 16> axes{};  // A device has at least three.
    HALOPS_TRY(check(query(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_ITEM_SIZES, axes), "clGetDeviceInfo"));
    device.max_work_items = {axes[0], axes[1], axes[2]};
    HALOPS_TRY(describe_images(id, device));
    HALOPS_LET(name, device_text(id, CL_DEVICE_NAME));
    HALOPS_LET(driver, device_text(id, CL_DRIVER_VERSION));
    HALOPS_LET(version, device_text(id, CL_DEVICE_VERSION));
    HALOPS_LET(platform_name, query_text("clGetPlatformInfo", [&](auto... rest) {
                   return clGetPlatformInfo(platform, CL_PLATFORM_NAME, rest...);
               }));
    device.id = id;
    device.name = name;
    device.driver = driver;
    device.version = version;
    device.platform = platform_name;
    device.is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
    device.dedicated_local_memory = local_memory == CL_LOCAL;
    return device;
}

Result<std::vector<DeviceInfo>> list_devices() try {
    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(0, nullptr, &count);
    if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && count == 0)) return no_device();
    HALOPS_TRY(check(code, "clGetPlatformIDs"));
    std::vector<cl_platform_id> platforms(count);
    HALOPS_CL(clGetPlatformIDs, count, platforms.data(), nullptr);

    std::vector<DeviceInfo> devices;
    for (cl_platform_id platform : platforms) {
        // A driver whose hardware is absent must not hide the other platforms.
        if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0) continue;
        std::vector<cl_device_id> ids(count);
        HALOPS_CL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
        for (cl_device_id id : ids) {
            HALOPS_LET(device, describe_device(id));
            devices.push_back(device);
        }
    }
    if (devices.empty()) return no_device();
    return devices;
}
HALOPS_CATCH

size_t default_device(const std::vector<DeviceInfo>& devices) {
    const auto gpu =
        std::find_if(devices.begin(), devices.end(), [](const DeviceInfo& device) { return device.is_gpu; });
    return gpu == devices.end() ? 0 : gpu - devices.begin();
}

}  // namespace halops
