// What the generators need from Halide's internals. Only this folder uses Halide::Internal.
#pragma once

#include <string>
#include <vector>

#include "Halide.h"

namespace halops::lowering {

struct PassOptions {
    bool prefetch = false;    // Whether local memory is filled by plain reads, which can be issued a step early.
    int steps_per_block = 0;  // Of a long sum; zero for no blocks.
};

// Makes a scheduled pipeline lower to the kernel that the runtime expects. passes.h says how.
void add_passes(Halide::Pipeline pipeline, const Halide::Target& target, const std::string& prelude,
                const PassOptions& options = {});

// Halide's generator command line. Returns the exit status.
int run_generator(std::vector<char*> arguments);

// Declares that the iterations of an update touch distinct elements, so that its loops may run in any order.
Halide::Stage independent(Halide::Func func);

// A call that the kernel's prelude, OpenCL C itself or one of the passes defines.
Halide::Expr call(const std::string& name, Halide::Type type, const std::vector<Halide::Expr>& arguments);

// A block of OpenCL C that puts this float in `_value[0]`.
std::string print_statements(const Halide::Expr& value);

}  // namespace halops::lowering
