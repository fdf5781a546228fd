// zlib, on strings.
#pragma once

#include <zlib.h>

#include <optional>
#include <string>
#include <string_view>

namespace halops::detail {

inline const Bytef* zlib_bytes(std::string_view text) {
    return reinterpret_cast<const Bytef*>(text.data());
}

inline std::optional<std::string> shrink(std::string_view plain) {
    uLongf size = compressBound(plain.size());
    std::string packed(size, '\0');
    if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, zlib_bytes(plain), plain.size()) != Z_OK)
        return std::nullopt;
    return packed.substr(0, size);
}

// Empty unless the data is whole, and expands to exactly so many bytes.
inline std::optional<std::string> expand(std::string_view packed, size_t bytes) {
    std::string plain(bytes, '\0');
    uLongf size = bytes;
    if (uncompress(reinterpret_cast<Bytef*>(plain.data()), &size, zlib_bytes(packed), packed.size()) != Z_OK ||
        size != bytes)
        return std::nullopt;
    return plain;
}

}  // namespace halops::detail
