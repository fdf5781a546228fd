#include "runtime/base/text.h"

#include <array>
#include <charconv>

namespace halops::detail {
namespace {

template <class... Arguments>
std::string printed(Arguments... arguments) {
    std::array<char, 400> text;  // The largest double has 309 digits.
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), arguments...).ptr};
}

}  // namespace

Piece::Piece(float number) : owned_(printed(number)) {}

Piece::Piece(double number) : owned_(printed(number, std::chars_format::general, 6)) {}

std::string concat_pieces(std::initializer_list<Piece> pieces) {
    return join(pieces, "");
}

std::string with_decimals(double number, int decimals) {
    return printed(number, std::chars_format::fixed, decimals);
}

std::string in_hexadecimal(uint64_t number) {
    return printed(number, 16);
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
        parts.push_back(text.substr(0, end));
    }
    parts.push_back(text);
    return parts;
}

}  // namespace halops::detail
