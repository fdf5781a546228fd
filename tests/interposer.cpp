#include "tests/interposer.h"

#include <dlfcn.h>

#include <atomic>

#include "halops/opencl.h"

namespace {
std::atomic<int> launch_count;
}

int halops::tests::launches() {
    return launch_count;
}

// NOLINTNEXTLINE(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                                         const size_t* global, const size_t* local, cl_uint waits,
                                         const cl_event* wait_for, cl_event* done) {
    static const auto kNext = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, __func__));
    ++launch_count;
    return kNext(queue, kernel, axes, offset, global, local, waits, wait_for, done);
}
