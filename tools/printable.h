// A name from a file may hold anything.
#pragma once

#include <string>
#include <string_view>

namespace halops::tools {

// With control characters as \xNN, so that the text stays on its line and cannot steer a terminal.
inline std::string printable(std::string_view text) {
    std::string result;
    for (size_t i = 0; i < text.size(); ++i) {
        const auto byte = static_cast<unsigned char>(text[i]);
        const auto is_wide_control = [&](size_t at) {
            return at + 1 < text.size() && text[at] == '\xc2' && (text[at + 1] & 0xe0) == 0x80;
        };
        if (byte >= 0x20 && byte != 0x7f && !is_wide_control(i) && !(i > 0 && is_wide_control(i - 1))) {
            result += text[i];
        } else {
            result += {'\\', 'x', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
        }
    }
    return result;
}

}  // namespace halops::tools
