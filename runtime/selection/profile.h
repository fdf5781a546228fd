// A profile: what is known of a family of devices. profiles.cpp has them all, as data.
#pragma once

#include <cmath>
#include <map>
#include <string_view>

#include "halops/device.h"

namespace halops::detail {

// How a compute unit runs work groups.
struct ComputeUnit {
    double warp;        // Work items that share an instruction.
    double schedulers;  // Warps that it issues at once.
    double items;       // That can be resident.
    double registers;   // Of 32 bits, for all its items.
    double local_memory_bytes;
    double counted_as = 1;  // How many compute units the driver reports for each.
};

// In microseconds per unit: by family of schedules, then by term. scripts/fit-profile describes the other rows.
using CostWeights = std::map<std::string_view, std::map<std::string_view, double>, std::less<>>;

struct Profile {
    const char* name = "";
    bool (*is_member)(const DeviceInfo&) = nullptr;
    DeviceInfo typical;

    ComputeUnit unit{};
    double cache_bytes = 0;  // Of the last cache before memory.
    const CostWeights* weights = nullptr;
    bool weights_are_its_own = false;  // Borrowed weights go without their correction for each schedule.
    double local_memory_factor = 1;    // On the time of a schedule that stages its operands there.
    // The most registers that a work item can have, where no cache hides what it would spill.
    double item_registers = HUGE_VAL;
    // Null if the device is better off with its weights in a texture.
    const char* (*why_not_textures)(const DeviceInfo&) = [](const DeviceInfo&) -> const char* { return nullptr; };
    // Whether only reads of images go through the first-level cache.
    bool prefers_input_images = false;
    // Whether a launch gets its constants in one buffer. That saves the host time, but costs the kernel an address to
    // work out and hold for each.
    bool joins_constants = true;
    // Some drivers start nothing until the queue is flushed. Zero for those that need no flush.
    size_t (*launches_per_flush)(const DeviceInfo&) = [](const DeviceInfo&) -> size_t { return 0; };
};

// In the order in which they are tried on a device.
const std::vector<Profile>& profiles();

Result<const Profile*> find_profile(std::string_view name);
Result<const Profile*> find_profile(const DeviceInfo& device);

// The profile's typical device, cut down to what the real one can run.
DeviceInfo typical_within(const Profile& profile, const DeviceInfo& real);

}  // namespace halops::detail
