// The OpenCL functions that the library calls. These pointers hide the C functions of the same names, so calls read as
// usual; calling one that is not listed fails to link. They are null until `load_opencl` succeeds, which it has if
// there is a context.
#pragma once

#include "halops/driver.h"
#include "halops/opencl.h"

#define HALOPS_ENTRY_POINTS(X)      \
    X(clBuildProgram)               \
    X(clCreateBuffer)               \
    X(clCreateCommandQueue)         \
    X(clCreateContext)              \
    X(clCreateImage)                \
    X(clCreateKernel)               \
    X(clCreateProgramWithBinary)    \
    X(clCreateProgramWithSource)    \
    X(clCreateSubBuffer)            \
    X(clEnqueueBarrierWithWaitList) \
    X(clEnqueueCopyBuffer)          \
    X(clEnqueueCopyBufferToImage)   \
    X(clEnqueueMapBuffer)           \
    X(clEnqueueMarkerWithWaitList)  \
    X(clEnqueueNDRangeKernel)       \
    X(clEnqueueReadBuffer)          \
    X(clEnqueueUnmapMemObject)      \
    X(clEnqueueWriteBuffer)         \
    X(clFinish)                     \
    X(clFlush)                      \
    X(clGetCommandQueueInfo)        \
    X(clGetDeviceIDs)               \
    X(clGetDeviceInfo)              \
    X(clGetEventInfo)               \
    X(clGetEventProfilingInfo)      \
    X(clGetImageInfo)               \
    X(clGetKernelWorkGroupInfo)     \
    X(clGetMemObjectInfo)           \
    X(clGetPlatformIDs)             \
    X(clGetPlatformInfo)            \
    X(clGetProgramBuildInfo)        \
    X(clGetProgramInfo)             \
    X(clReleaseCommandQueue)        \
    X(clReleaseContext)             \
    X(clReleaseEvent)               \
    X(clReleaseKernel)              \
    X(clReleaseMemObject)           \
    X(clReleaseProgram)             \
    X(clRetainCommandQueue)         \
    X(clRetainContext)              \
    X(clRetainEvent)                \
    X(clRetainMemObject)            \
    X(clSetEventCallback)           \
    X(clSetKernelArg)               \
    X(clWaitForEvents)

namespace halops::detail {

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define HALOPS_DECLARE(name) inline decltype(&::name) name = nullptr;
HALOPS_ENTRY_POINTS(HALOPS_DECLARE)
#undef HALOPS_DECLARE

// A function of one of the device's extensions, or null. It must not be called in a forked child: see fork.h.
void* extension_function(cl_device_id device, const char* name);

// What to do when there is no driver, or it has no device.
constexpr const char* kDriverAdvice = "install your GPU's OpenCL driver, or PoCL (pocl-opencl-icd) to run on the CPU";

}  // namespace halops::detail
