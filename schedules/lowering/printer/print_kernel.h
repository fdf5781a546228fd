// Prints a lowered kernel, with the functions that it calls, as a table.
#pragma once

#include "contract/kernel_table.h"
#include "schedules/lowering/passes.h"

namespace halops::lowering {

contract::KernelTable print_kernel(const Launch& launch, const Kernel& kernel);

}  // namespace halops::lowering
