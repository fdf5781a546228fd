// A driver with just enough to list devices and make a context. A handle is the address of its MockDevice.
// With PIXEL it hands out its functions as a Pixel's library does. With LACKS_IMAGES it has no clCreateImage.
// With TRACER it is no driver, and only counts the calls of clFinish.
#include "tests/driver/mock_driver.h"

#include <array>
#include <cstdlib>
#include <cstring>

#include "runtime/opencl/entry_points.h"

namespace {

const MockDevice& device_of(const void* handle) {
    return *static_cast<const MockDevice*>(handle);
}

cl_int get_platform_ids(cl_uint room, void** platforms, cl_uint* count) {
    for (cl_uint i = 0; i < room; ++i) platforms[i] = &mock_devices.at(i);
    if (count != nullptr) *count = mock_devices.size();
    return CL_SUCCESS;
}

cl_int get_device_ids(void* platform, cl_device_type /*type*/, cl_uint room, void** devices, cl_uint* count) {
    if (room > 0 && device_of(platform).platform_is_broken) return CL_OUT_OF_RESOURCES;
    if (room > 0) *devices = platform;
    if (count != nullptr) *count = 1;
    return CL_SUCCESS;
}

cl_int get_info(void* handle, cl_uint property, size_t room, void* value, size_t* used) {
    const auto give = [&](const void* data, size_t size) {
        if (value != nullptr) std::memcpy(value, data, size);
        if (used != nullptr) *used = size;
        return CL_SUCCESS;
    };
    const auto give_text = [&](const std::string& text) { return give(text.c_str(), text.size() + 1); };
    const MockDevice& device = device_of(handle);
    if (property == device.failing_query) return CL_INVALID_VALUE;
    const std::array<size_t, 3> limits = {64, 64, 64};
    switch (property) {
        case CL_PLATFORM_NAME:
        case CL_DRIVER_VERSION:
        case CL_DEVICE_NAME: return give_text(device.name);
        case CL_DEVICE_VERSION: return give_text(device.version);
        case CL_DEVICE_PROFILE: return give_text(device.profile);
        case CL_DEVICE_EXTENSIONS: return give_text(device.extensions);
        case CL_DEVICE_TYPE: return give(&device.type, sizeof device.type);
        case CL_DEVICE_PLATFORM: return give(&handle, sizeof handle);
        default: return give(limits.data(), std::min(room, sizeof limits));
    }
}

void* create_context(void* /*properties*/, cl_uint /*count*/, void** devices, void* /*notify*/, void* /*data*/,
                     cl_int* error) {
    *error = CL_SUCCESS;
    return *devices;
}

void* create_queue(void* /*context*/, void* device, cl_bitfield /*properties*/, cl_int* error) {
    *error = CL_SUCCESS;
    return device;
}

cl_int succeed(void* /*handle*/) {
    return CL_SUCCESS;
}

[[maybe_unused]] void* address_of(const std::string& name) {
    if (name == "clGetPlatformIDs") return reinterpret_cast<void*>(get_platform_ids);
    if (name == "clGetDeviceIDs") return reinterpret_cast<void*>(get_device_ids);
    if (name == "clGetDeviceInfo" || name == "clGetPlatformInfo") return reinterpret_cast<void*>(get_info);
    if (name == "clCreateContext") return reinterpret_cast<void*>(create_context);
    if (name == "clCreateCommandQueue") return reinterpret_cast<void*>(create_queue);
    if (name == "clFinish" || name.find("clRe") == 0) return reinterpret_cast<void*>(succeed);
    return reinterpret_cast<void*>(std::abort);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
#ifdef PIXEL
static bool enabled = false;

void enableOpenCL() {
    enabled = true;
}

void* loadOpenCLPointer(const char* name) {
    return enabled ? address_of(name) : nullptr;
}
#elif defined(TRACER)
int finishes = 0;

cl_int clFinish(cl_command_queue /*queue*/) {
    ++finishes;
    return CL_SUCCESS;
}
#else
#ifdef LACKS_IMAGES
#define clCreateImage left_out
#endif
using Function = void (*)();
// An indirect function takes its address from a resolver, so no signature has to be spelled out.
#define EXPORT(name)                                          \
    Function resolve_##name() {                               \
        return reinterpret_cast<Function>(address_of(#name)); \
    }                                                         \
    EXPORT_AS(name, "resolve_" #name)
#define EXPORT_AS(symbol, resolver) void mock_##symbol() __asm__(#symbol) __attribute__((ifunc(resolver)));
HALOPS_ENTRY_POINTS(EXPORT)
#endif
}
// NOLINTEND(readability-identifier-naming)
