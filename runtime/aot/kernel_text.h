// Turns a recording into the program that the driver compiles. Only the kernel's signature changes; its body is Halide's.
#pragma once

#include "runtime/aot/recording.h"

namespace halops::detail {

struct KernelOptions {
    std::string name;
    bool specialize = false;    // Every scalar becomes a constant, not only the `fixed_*` ones.
    std::vector<Slot> aliased = {};  // Slots that may share elements, and so must not be `restrict`.
};

struct KernelText {
    std::string source;
    // The arguments that are left, in order. An array in a slot that `takes_offset` is followed by an int, its offset.
    std::vector<Recording::Argument> arguments;
};

constexpr bool takes_offset(Slot slot) { return slot != Slot::weights && slot != Slot::bias; }

Result<KernelText> write_kernel(const Recording& recording, const KernelOptions& options);

}  // namespace halops::detail
