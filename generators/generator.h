// What makes an algorithm and its schedule a Halide generator.
#pragma once

#include "schedules/lowering/compile.h"
#include "schedules/parameters.h"

namespace halops::generators {

using Halide::cast;
using Halide::Expr;
using Halide::Func;
using Halide::RDom;
using Halide::Var;
using lowering::call;
using lowering::Kernel;
using schedules::Parameters;

// Defines and schedules one kernel.
using Definition = void (*)(Kernel&, const Parameters&);

// A static object of this type adds a generator to the executable.
struct Generator {
    Generator(const char* name, Definition define);
};

}  // namespace halops::generators
