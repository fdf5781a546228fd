// What schedules are chosen for. Nothing here needs a driver.
#pragma once

#include <map>
#include <tuple>

#include "runtime/selection/instructions.h"
#include "runtime/selection/node.h"
#include "runtime/selection/profile.h"

namespace halops::detail {

// A node's tuning key, its view lanes, whether it is specialized, and its precision.
using TunedKey = std::tuple<std::string, ViewLanes, bool, Precision>;

struct Target {
    DeviceInfo device;
    const Profile* profile = nullptr;
    std::vector<Variant> variants;
    std::map<TunedKey, std::string> tuned = {};  // The schedules that a tuning file names.
    FindForm tested_form = {};  // Set if there is a real device to try instructions on.

    Result<int> form_of(Instruction instruction) const {
        return tested_form ? tested_form(instruction) : first_claimed_form(device, instruction);
    }
};

}  // namespace halops::detail
