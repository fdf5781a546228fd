// Which of contract/instructions.h a device has, and in which form.
#pragma once

#include <functional>

#include "contract/instructions.h"
#include "halops/device.h"

namespace halops::detail {

using contract::Instruction;

// The forms that the device's driver lists, or that its vendor is known to have, the best first.
std::vector<int> claimed_forms(const DeviceInfo& device, Instruction instruction);

// The form to use, or why there is none but the portable one.
using FindForm = std::function<Result<int>(Instruction)>;

// The first form that is claimed, taken on trust.
Result<int> first_claimed_form(const DeviceInfo& device, Instruction instruction);

const char* name_of(Instruction instruction);

}  // namespace halops::detail
