// Text that does not depend on the app's locale, which must not reach kernel source or problem strings.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace halops::detail {

// One argument of `concat`, as text. A float is the shortest text that reads back the same.
class Piece {
public:
    Piece(std::string_view text) : view_(text) {}
    Piece(const std::string& text) : view_(text) {}
    Piece(const char* text) : view_(text) {}
    Piece(char letter) : owned_(1, letter) {}
    Piece(float number);
    Piece(double number);
    template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
    Piece(Integer number) : owned_(std::to_string(number)) {}

    std::string_view text() const { return owned_.empty() ? view_ : owned_; }

private:
    std::string_view view_;
    std::string owned_;
};

std::string concat_pieces(std::initializer_list<Piece> pieces);

template <class... Parts>
std::string concat(const Parts&... parts) {
    return concat_pieces({Piece(parts)...});
}

template <class Range>
std::string join(const Range& parts, std::string_view separator) {
    std::string text;
    std::string_view before;
    for (const auto& part : parts) {
        text.append(before).append(Piece(part).text());
        before = separator;
    }
    return text;
}

std::string with_decimals(double number, int decimals);
std::string in_hexadecimal(uint64_t number);
std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace halops::detail
