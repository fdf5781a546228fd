// The device's measured ceilings. These three kernels are the only hand-written ones, and are no part of the library.
#pragma once

#include "halops/context.h"

namespace halops::bench {

struct Roofline {
    double bytes_per_us = 0;  // A copy's reads and writes.
    double flops_per_us = 0;
    double launch_us = 0;  // An empty kernel, back to back.
};

Roofline measure_roofline(const Context& context);

}  // namespace halops::bench
