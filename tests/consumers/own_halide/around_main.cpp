// Runs the app's own pipeline before and after halops.
#include "HalideBuffer.h"

extern "C" int twice(halide_buffer_t* output);

namespace {

bool own_pipeline_works() {
    Halide::Runtime::Buffer<int> output(16);
    return twice(output) == 0 && output.device_dirty() && output.copy_to_host() == 0 && output(15) == 30;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" int __real_main();
extern "C" int __wrap_main() {
    return own_pipeline_works() && __real_main() == 0 && own_pipeline_works() ? 0 : 1;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
