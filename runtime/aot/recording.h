// Calls a compiled pipeline once, without a device, and notes the launch that it asks for.
#pragma once

#include <array>
#include <string_view>

#include "halops/variant.h"
#include "runtime/aot/bindings.h"

namespace halops::detail {

struct Recording {
    std::string_view compressed_table;  // By zlib, in the variant's own memory.
    size_t table_bytes = 0;
    std::array<size_t, 3> groups{};
    std::array<size_t, 3> group_size{};
    size_t local_memory_bytes = 0;
    std::vector<int32_t> derived;  // The bits of the scalars that the pipeline has worked out.

    size_t group_items() const { return group_size[0] * group_size[1] * group_size[2]; }
    size_t group_count() const { return groups[0] * groups[1] * groups[2]; }
};

Result<Recording> record(const Variant& variant, const Bindings& bindings);

}  // namespace halops::detail
