// Calls a compiled pipeline once, without a device, and notes the launch that it asks for.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "halops/variant.h"

namespace halops::detail {

// The memory objects that a launch is given when it is enqueued.
enum class Slot {
    input,
    output,
    operand_0,
    operand_1,
    weights,
    bias,
    requantization,
    depthwise_weights,
    depthwise_bias
};
constexpr size_t kSlots = 9;

struct Axis {
    int64_t extent;
    int64_t stride;
};

// A pipeline's arguments, by the names that its generator gives them.
struct Bindings {
    struct Array {
        std::optional<Slot> slot;  // Empty for an array that the kernel will not touch.
        std::vector<Axis> axes;
    };

    std::map<std::string, Array> arrays;
    std::map<std::string, double> scalars;
};

struct Recording {
    struct Argument {
        bool is_array = false;
        std::optional<Slot> slot;
        uint32_t bits = 0;  // A scalar's value.
    };

    std::string_view compressed_source;  // By zlib, in the variant's own memory.
    size_t source_bytes = 0;
    std::string kernel;
    std::array<size_t, 3> groups{};
    std::array<size_t, 3> group_size{};
    size_t local_memory_bytes = 0;
    std::vector<Argument> arguments;
};

Result<Recording> record(const Variant& variant, const Bindings& bindings);

}  // namespace halops::detail
