// What schedules are chosen for. Nothing here needs a driver.
#pragma once

#include <map>
#include <tuple>

#include "runtime/selection/node.h"
#include "runtime/selection/profile.h"

namespace halops::detail {

// A node's tuning key, its view lanes, and whether it is specialized.
using TunedKey = std::tuple<std::string, ViewLanes, bool>;

struct Target {
    DeviceInfo device;
    const Profile* profile = nullptr;
    std::vector<Variant> variants;
    std::map<TunedKey, std::string> tuned = {};  // The schedules that a tuning file names.
};

}  // namespace halops::detail
