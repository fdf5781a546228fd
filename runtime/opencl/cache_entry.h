// One entry of the program cache, as it lies in a file or among others in memory:
//     "HALOPS01"  name (8 bytes)  plain size  packed size  CRC-32 of the plain bytes (4 each)  packed bytes
// The plain bytes are the key, whole, and then the binary. So a name only finds an entry, and never vouches for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace halops::detail {

constexpr size_t kEntryLimit = 64 << 20;
constexpr std::string_view kEntryMark = "HALOPS";  // Starts an entry of any format.

uint64_t name_of_key(std::string_view key);

std::optional<std::string> write_entry(std::string_view key, std::string_view binary);

// The binary, if the entry is whole and is for this key.
std::optional<std::string> read_entry(std::string_view entry, std::string_view key);

// Takes entries, with their names, off the front of `bytes`, as far as their headers make sense.
std::vector<std::pair<uint64_t, std::string_view>> take_entries(std::string_view& bytes);

}  // namespace halops::detail
