// The test program defines OpenCL's functions itself, so the library's calls pass through it on their way to the
// loader. The linker exports them, as the loader defines the same names, and so `load_opencl` finds them first.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "halops/opencl.h"

namespace halops::tests {

// A launch, with the bytes of each of its arguments.
struct SeenLaunch {
    cl_command_queue queue;
    cl_kernel kernel;
    std::vector<size_t> global_size, group_size;
    std::map<cl_uint, std::string> arguments;
};

struct Interposer {
    std::atomic<int> launches = 0;
    std::atomic<int> flushes = 0;   // Counted as they begin.
    std::atomic<int> compiles = 0;  // From source.
    std::atomic<int> memory_queries = 0;
    std::atomic<int> uploads = 0;
    std::atomic<int> images = 0;      // That have been made.
    std::atomic<int> references = 0;  // To OpenCL objects: those made or retained, less those released.

    std::atomic<int> calls_to_failure = 0;  // If set to n, the n-th call from now fails. Releases do not count.
    std::atomic<const char*> failed_call = nullptr;
    std::atomic<size_t> kernel_group_limit = 0;        // If set, what every compiled kernel says that it can take.
    std::atomic<uint32_t> vendor_id = 0;               // If set, every device's.
    std::atomic<uint32_t> compute_capability = 0;      // If set, every device's, as NVIDIA gives it.
    std::atomic<bool> is_gpu = false;                  // If set, every device says that it is one.
    std::atomic<const char*> extensions = nullptr;     // If set, every device's list.
    std::atomic<const char*> source_header = nullptr;  // If set, it goes before every program's source.
    std::atomic<int64_t> half_config = -1;             // If set, every device's CL_DEVICE_HALF_FP_CONFIG.
    std::atomic<size_t> parameter_bytes = 0;           // If set, every device's CL_DEVICE_MAX_PARAMETER_SIZE.

    std::atomic<bool> is_discrete = false;         // If set, no device shares the host's memory.
    std::atomic<uint64_t> largest_allocation = 0;  // If set, every device's.

    std::atomic<bool> lingers = false;  // If set, each enqueue and flush pauses, so that others can overlap it.
    std::atomic<int> overlaps = 0;      // Those that began during such a pause.

    // The rest are for tests with one thread.
    size_t buffer_image_pixels = 0;  // If set, every device's CL_DEVICE_IMAGE_MAX_BUFFER_SIZE.
    // If set, it sees each launch of the kernels made since, and says whether the driver gets it too.
    std::function<bool(const SeenLaunch&)> on_launch;
    std::function<void(cl_mem)> on_release;            // If set, it sees each release of a buffer or an image.
    std::map<std::string, void*> extension_functions;  // They come before the driver's.
    cl_uint recording_limit = 0;                       // What Qualcomm's query of that gives.
    cl_command_queue recordable_queue = nullptr;       // The latest that was asked to be Qualcomm's kind.
    // The latest properties that were asked for. The driver gets none of them.
    std::vector<uint64_t> context_properties, queue_properties;
};

Interposer& interposer();

inline int launches() {
    return interposer().launches;
}

}  // namespace halops::tests
