// Turns a recording into the program that the driver compiles. Only the kernel's signature changes; its body is
// Halide's.
#pragma once

#include "runtime/aot/recording.h"

namespace halops::detail {

struct KernelOptions {
    std::string name;
    bool specialize = false;  // Every scalar becomes a constant, not only the `fixed_*` ones.

    // NVIDIA's compiler moves `restrict` reads past a barrier, which undoes a prefetch. So such a kernel has none.
    bool reads_ahead = false;
    uint32_t post_op_kinds = 1;  // A bit for each PostOp::Kind in use. Unused steps are the first, `identity`.
};

// The kernel's arguments are the arrays' memory, their offsets as one vector, then the scalars in vectors of sixteen:
// each argument adds to the time of every launch.
struct KernelText {
    std::string source;
    std::vector<Recording::Argument> arrays;
    std::vector<cl_uint16> scalars;
};

Result<KernelText> write_kernel(const Recording& recording, const KernelOptions& options);

}  // namespace halops::detail
