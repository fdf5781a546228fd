// What a test tells the mock driver. Each platform has one device.
#pragma once

#include <string>
#include <vector>

#include "halops/opencl.h"

struct MockDevice {
    std::string name = "mock";
    cl_device_type type = CL_DEVICE_TYPE_GPU;
    std::string version = "OpenCL 1.2 mock";
    std::string profile = "FULL_PROFILE";
    std::string extensions = "cl_khr_fp16 cl_khr_image2d_from_buffer";
    cl_device_info failing_query = 0;
    bool platform_is_broken = false;  // It counts its device, and then fails to give it.
};

// The test program defines and exports it.
extern std::vector<MockDevice> mock_devices;
