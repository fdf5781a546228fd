// Calls a compiled pipeline once, without a device, and notes the launch that it asks for.
#pragma once

#include <array>
#include <string_view>

#include "halops/variant.h"
#include "runtime/aot/bindings.h"

namespace halops::detail {

struct Recording {
    struct Argument {
        bool is_array = false;
        std::optional<Place> place;
        Sharing sharing = Sharing::apart;
        int element_bytes = 0;
        uint32_t bits = 0;  // A scalar's value.
    };

    std::string_view compressed_source;  // By zlib, in the variant's own memory.
    size_t source_bytes = 0;
    std::string kernel;
    std::array<size_t, 3> groups{};
    std::array<size_t, 3> group_size{};
    size_t local_memory_bytes = 0;
    std::vector<Argument> arguments;

    size_t group_items() const { return group_size[0] * group_size[1] * group_size[2]; }
    size_t group_count() const { return groups[0] * groups[1] * groups[2]; }
};

Result<Recording> record(const Variant& variant, const Bindings& bindings);

}  // namespace halops::detail
