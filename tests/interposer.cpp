#include "tests/interposer.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <chrono>
#include <cstring>
#include <string>
#include <thread>

#include "halops/opencl.h"

halops::tests::Interposer& halops::tests::interposer() {
    static Interposer state;
    return state;
}

namespace {

using halops::tests::interposer;

bool fails(const char* call) {
    if (interposer().calls_to_failure <= 0 || --interposer().calls_to_failure > 0) return false;
    interposer().failed_call = call;
    return true;
}

void linger() {
    static std::atomic<int> waiting = 0;
    if (!interposer().lingers) return;
    if (waiting++ > 0) ++interposer().overlaps;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    --waiting;
}

// Of the kernels that were made while `on_launch` was set.
std::map<cl_kernel, std::map<cl_uint, std::string>>& kernel_arguments() {
    static std::map<cl_kernel, std::map<cl_uint, std::string>> all;
    return all;
}

template <class Property>
std::vector<uint64_t> listed(const Property* properties) {
    std::vector<uint64_t> list;
    for (; properties != nullptr && *properties != 0; ++properties) list.push_back(*properties);
    return list;
}

cl_int counted(cl_int code, int references) {
    if (code == CL_SUCCESS) interposer().references += references;
    return code;
}

template <class Create>
auto created(const char* call, cl_int* error, Create create) -> decltype(create()) {
    if (fails(call)) {
        if (error != nullptr) *error = CL_OUT_OF_RESOURCES;
        return nullptr;
    }
    const auto handle = create();
    if (handle != nullptr) ++interposer().references;
    return handle;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
#define NEXT(name)                                                                            \
    [] {                                                                                      \
        static const auto kNext = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name)); \
        return kNext;                                                                         \
    }()
#define CALL(name, ...) (fails(#name) ? CL_OUT_OF_RESOURCES : NEXT(name)(__VA_ARGS__))
#define ENQUEUE(name, ...) counted(CALL(name, __VA_ARGS__, waits, wait_for, done), done != nullptr ? 1 : 0)
#define CREATE(name, ...) created(#name, error, [&] { return NEXT(name)(__VA_ARGS__, error); })
#define EVENTS cl_uint waits, const cl_event *wait_for, cl_event *done
#define RELEASE(name, Handle)                   \
    cl_int name(Handle handle) {                \
        return counted(NEXT(name)(handle), -1); \
    }
#define RETAIN(name, Handle)                   \
    cl_int name(Handle handle) {               \
        return counted(CALL(name, handle), 1); \
    }
#define GET(name, Handle)                                                                  \
    cl_int name(Handle handle, cl_uint property, size_t size, void* value, size_t* used) { \
        return CALL(name, handle, property, size, value, used);                            \
    }

extern "C" {

RELEASE(clReleaseCommandQueue, cl_command_queue)
RELEASE(clReleaseContext, cl_context)
RELEASE(clReleaseEvent, cl_event)
RELEASE(clReleaseKernel, cl_kernel)
RELEASE(clReleaseProgram, cl_program)
RETAIN(clRetainCommandQueue, cl_command_queue)
RETAIN(clRetainContext, cl_context)
RETAIN(clRetainEvent, cl_event)
RETAIN(clRetainMemObject, cl_mem)
GET(clGetCommandQueueInfo, cl_command_queue)
GET(clGetEventInfo, cl_event)
GET(clGetPlatformInfo, cl_platform_id)
GET(clGetProgramInfo, cl_program)

cl_int clGetMemObjectInfo(cl_mem memory, cl_uint property, size_t size, void* value, size_t* used) {
    ++interposer().memory_queries;
    return CALL(clGetMemObjectInfo, memory, property, size, value, used);
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    return CALL(clGetPlatformIDs, room, platforms, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_uint property, size_t size, void* value, size_t* used) {
    if (const char* list = interposer().extensions; property == CL_DEVICE_EXTENSIONS && list != nullptr) {
        const size_t bytes = std::strlen(list) + 1;
        if (value != nullptr && size < bytes) return CL_INVALID_VALUE;
        if (value != nullptr) std::memcpy(value, list, bytes);
        if (used != nullptr) *used = bytes;
        return CL_SUCCESS;
    }
    if (property == CL_DEVICE_HALF_FP_CONFIG && interposer().half_config >= 0) {
        *static_cast<cl_device_fp_config*>(value) = interposer().half_config;
        return CL_SUCCESS;
    }
    if (const cl_uint both = interposer().compute_capability;
        both != 0 &&
        (property == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV || property == CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV)) {
        *static_cast<cl_uint*>(value) = property == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV ? both / 10 : both % 10;
        return CL_SUCCESS;
    }
    if (constexpr cl_uint kRecordableQueueMaxSize = 0x41DE; property == kRecordableQueueMaxSize) {
        *static_cast<cl_uint*>(value) = interposer().recording_limit;
        return CL_SUCCESS;
    }
    const cl_int code = CALL(clGetDeviceInfo, device, property, size, value, used);
    if (property == CL_DEVICE_IMAGE_MAX_BUFFER_SIZE && interposer().buffer_image_pixels != 0)
        *static_cast<size_t*>(value) = interposer().buffer_image_pixels;
    if (property == CL_DEVICE_MAX_PARAMETER_SIZE && interposer().parameter_bytes != 0)
        *static_cast<size_t*>(value) = interposer().parameter_bytes;
    if (property == CL_DEVICE_HOST_UNIFIED_MEMORY && interposer().is_discrete) *static_cast<cl_bool*>(value) = CL_FALSE;
    if (property == CL_DEVICE_MAX_MEM_ALLOC_SIZE && interposer().largest_allocation != 0)
        *static_cast<cl_ulong*>(value) = interposer().largest_allocation;
    const cl_uint vendor = interposer().vendor_id;
    if (property == CL_DEVICE_VENDOR_ID && vendor != 0) *static_cast<cl_uint*>(value) = vendor;
    if (property == CL_DEVICE_TYPE && interposer().is_gpu) *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
    return code;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint property, size_t size, void* value,
                                size_t* used) {
    const cl_int code = CALL(clGetKernelWorkGroupInfo, kernel, device, property, size, value, used);
    const size_t limit = interposer().kernel_group_limit;
    if (property == CL_KERNEL_WORK_GROUP_SIZE && limit != 0) *static_cast<size_t*>(value) = limit;
    return code;
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* error) {
    if (properties != nullptr) interposer().context_properties = listed(properties);
    return CREATE(clCreateContext, nullptr, count, devices, notify, data);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int* error) {
    constexpr cl_command_queue_properties kRecordable = 1U << 30;
    cl_command_queue queue = CREATE(clCreateCommandQueue, context, device, properties & ~kRecordable);
    if ((properties & kRecordable) != 0) interposer().recordable_queue = queue;
    return queue;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device, const cl_ulong* properties,
                                                    cl_int* error) {
    interposer().queue_properties = listed(properties);
    return clCreateCommandQueue(context, device, 0, error);
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* name) {
    const auto own = interposer().extension_functions.find(name);
    return own != interposer().extension_functions.end()
               ? own->second
               : NEXT(clGetExtensionFunctionAddressForPlatform)(platform, name);
}

cl_int clReleaseMemObject(cl_mem memory) {
    if (interposer().on_release) interposer().on_release(memory);
    return counted(NEXT(clReleaseMemObject)(memory), -1);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type, const void* region,
                         cl_int* error) {
    return CREATE(clCreateSubBuffer, buffer, flags, type, region);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* error) {
    return CREATE(clCreateBuffer, context, flags, size, host);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format, const cl_image_desc* desc,
                     void* host, cl_int* error) {
    ++interposer().images;
    return CREATE(clCreateImage, context, flags, format, desc, host);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts, const size_t* sizes,
                                     cl_int* error) {
    ++interposer().compiles;
    const char* header = interposer().source_header;
    if (header == nullptr) return CREATE(clCreateProgramWithSource, context, count, texts, sizes);
    std::string source = header;
    for (cl_uint i = 0; i < count; ++i)
        source.append(texts[i], sizes != nullptr && sizes[i] != 0 ? sizes[i] : std::strlen(texts[i]));
    const char* whole = source.c_str();
    return CREATE(clCreateProgramWithSource, context, 1, &whole, nullptr);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* sizes, const unsigned char** binaries, cl_int* codes,
                                     cl_int* error) {
    return CREATE(clCreateProgramWithBinary, context, count, devices, sizes, binaries, codes);
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* error) {
    cl_kernel kernel = CREATE(clCreateKernel, program, name);
    if (interposer().on_launch) kernel_arguments()[kernel].clear();
    return kernel;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
    return CALL(clBuildProgram, program, count, devices, options, notify, data);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    if (interposer().on_launch) kernel_arguments()[kernel][index].assign(static_cast<const char*>(value), size);
    return CALL(clSetKernelArg, kernel, index, size, value);
}

cl_int clFlush(cl_command_queue queue) {
    ++interposer().flushes;
    linger();
    return CALL(clFlush, queue);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                              const size_t* global, const size_t* local, EVENTS) {
    if (interposer().on_launch &&
        !interposer().on_launch(
            {queue, kernel, {global, global + axes}, {local, local + axes}, kernel_arguments()[kernel]}))
        return CL_SUCCESS;
    ++interposer().launches;
    linger();
    return ENQUEUE(clEnqueueNDRangeKernel, queue, kernel, axes, offset, global, local);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, EVENTS) {
    return ENQUEUE(clEnqueueMarkerWithWaitList, queue);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void* data, EVENTS) {
    ++interposer().uploads;
    return ENQUEUE(clEnqueueWriteBuffer, queue, buffer, blocks, offset, size, data);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                           size_t size, EVENTS) {
    linger();
    return ENQUEUE(clEnqueueCopyBuffer, queue, from, to, from_offset, to_offset, size);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t* origin, const size_t* region, EVENTS) {
    linger();
    return ENQUEUE(clEnqueueCopyBufferToImage, queue, buffer, image, offset, origin, region);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
