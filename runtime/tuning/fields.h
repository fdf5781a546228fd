// A problem string's `key=value` fields, read one at a time into typed places.
#pragma once

#include <charconv>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/errors.h"

namespace halops::detail {

std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

template <class Number>
std::optional<Number> to_number(std::string_view text) {
    Number number{};
    if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return number;
}

// Empty unless every part is a whole number.
std::vector<int64_t> to_integers(std::string_view text, char separator);

class Fields {
public:
    static Result<Fields> parse(std::string_view text);

    const std::string& operator_name() const { return operator_name_; }

    // Each leaves its place alone if the key is absent.
    std::optional<std::string> take(const std::string& key);
    Status take_integer(const std::string& key, int64_t& place);
    Status take_required(const std::string& key, int64_t& place);

    template <class Choice, class Words>
    Status take_word(const std::string& key, const Words& words, Choice& place) {
        const auto value = take(key);
        if (!value) return {};
        std::string all;
        for (size_t i = 0; i < words.size(); ++i) {
            if (*value == words[i]) {
                place = static_cast<Choice>(i);
                return {};
            }
            all += concat(i == 0 ? "" : ", ", words[i]);
        }
        return invalid(key, ": '", *value, "' is not one of ", all);
    }

    Status check_all_taken() const;

private:
    std::string operator_name_;
    std::map<std::string, std::string> values_;
    std::string known_keys_;
};

}  // namespace halops::detail
