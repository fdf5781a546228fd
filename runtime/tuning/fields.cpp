#include "runtime/tuning/fields.h"

#include <algorithm>

namespace halops::detail {

std::string lower_case(std::string_view text) {
    std::string lower(text);
    std::transform(lower.begin(), lower.end(), lower.begin(),
                   [](char c) { return std::tolower(c, std::locale::classic()); });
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

std::vector<int64_t> to_integers(std::string_view text, char separator) {
    std::vector<int64_t> numbers;
    for (const std::string_view part : split(text, separator)) {
        const auto number = to_number<int64_t>(part);
        if (!number) return {};
        numbers.push_back(*number);
    }
    return numbers;
}

Result<Fields> Fields::parse(std::string_view text) {
    constexpr size_t kLongest = 4096;
    if (text.size() > kLongest) return invalid("problem: ", text.size(), " characters is over the limit of ", kLongest);

    Fields fields;
    std::istringstream words(lower_case(text));
    if (!(words >> fields.operator_name_)) return invalid("problem: it is empty");
    for (std::string word; words >> word;) {
        const size_t equals = word.find('=');
        if (equals == std::string::npos || equals == 0 || equals + 1 == word.size()) {
            return invalid("problem: '", word, "' is not key=value, with no spaces round the = or inside the value");
        }
        const std::string key = word.substr(0, equals);
        if (!fields.values_.emplace(key, word.substr(equals + 1)).second) return invalid(key, ": it is given twice");
    }
    return fields;
}

std::optional<std::string> Fields::take(const std::string& key) {
    known_keys_ += " " + key;
    auto field = values_.extract(key);
    if (field.empty()) return std::nullopt;
    return std::move(field.mapped());
}

Status Fields::take_integer(const std::string& key, int64_t& place) {
    const auto value = take(key);
    if (!value) return {};
    const auto number = to_number<int64_t>(*value);
    if (!number) return invalid(key, ": '", *value, "' is not a whole number of at most 18 digits");
    place = *number;
    return {};
}

Status Fields::take_required(const std::string& key, int64_t& place) {
    if (values_.count(key) == 0) return invalid(key, ": it is missing, and ", operator_name_, " needs it");
    return take_integer(key, place);
}

Status Fields::check_all_taken() const {
    if (values_.empty()) return {};
    const auto& [key, value] = *values_.begin();
    return invalid(key, "=", value, ": ", operator_name_, " has no such key; it takes", known_keys_);
}

}  // namespace halops::detail
