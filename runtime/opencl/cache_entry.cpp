#include "runtime/opencl/cache_entry.h"

#include <array>
#include <cstring>

#include "runtime/base/compression.h"

namespace halops::detail {
namespace {

constexpr std::array<char, 8> kMagic = {'H', 'A', 'L', 'O', 'P', 'S', '0', '1'};

// In the machine's byte order: a binary is of no use on another machine.
struct __attribute__((packed)) Header {
    std::array<char, 8> magic;
    uint64_t name;
    uint32_t plain_bytes, packed_bytes, checksum;
};

uint32_t checksum_of(std::string_view bytes) {
    return crc32(0, zlib_bytes(bytes), bytes.size());
}

std::optional<Header> header_of(std::string_view bytes) {
    Header header{};
    if (bytes.size() < sizeof header) return std::nullopt;
    std::memcpy(&header, bytes.data(), sizeof header);
    const bool fits = header.plain_bytes <= kEntryLimit && header.packed_bytes <= bytes.size() - sizeof header;
    return header.magic == kMagic && fits ? std::optional(header) : std::nullopt;
}

}  // namespace

uint64_t name_of_key(std::string_view key) {
    return uint64_t{checksum_of(key)} << 32 | adler32(1, zlib_bytes(key), key.size());
}

std::optional<std::string> write_entry(std::string_view key, std::string_view binary) {
    const std::string plain = std::string(key).append(binary);
    const auto packed = plain.size() <= kEntryLimit ? shrink(plain) : std::nullopt;
    if (!packed) return std::nullopt;
    const Header header{kMagic, name_of_key(key), static_cast<uint32_t>(plain.size()),
                        static_cast<uint32_t>(packed->size()), checksum_of(plain)};
    return std::string(reinterpret_cast<const char*>(&header), sizeof header) + *packed;
}

std::optional<std::string> read_entry(std::string_view entry, std::string_view key) {
    const auto header = header_of(entry);
    if (!header || header->plain_bytes <= key.size()) return std::nullopt;
    const auto plain = expand(entry.substr(sizeof(Header), header->packed_bytes), header->plain_bytes);
    if (!plain || checksum_of(*plain) != header->checksum || plain->compare(0, key.size(), key) != 0)
        return std::nullopt;
    return plain->substr(key.size());
}

std::vector<std::pair<uint64_t, std::string_view>> take_entries(std::string_view& bytes) {
    std::vector<std::pair<uint64_t, std::string_view>> entries;
    while (const auto header = header_of(bytes)) {
        entries.emplace_back(uint64_t{header->name}, bytes.substr(0, sizeof(Header) + header->packed_bytes));
        bytes.remove_prefix(entries.back().second.size());
    }
    return entries;
}

}  // namespace halops::detail
