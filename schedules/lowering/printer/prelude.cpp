#include "schedules/lowering/printer/prelude.h"

#include <map>
#include <sstream>

namespace halops::lowering {
namespace {

constexpr std::string_view kWidth = "{N}";

// The file's first lines say how it is laid out.
std::multimap<std::string, PreludeForm> read_prelude() {
    std::istringstream lines(
#include "prelude.inc"
    );
    std::multimap<std::string, PreludeForm> forms;
    PreludeForm* form = nullptr;
    for (std::string line; std::getline(lines, line);) {
        if (line.empty()) form = nullptr;
        if (form != nullptr) form->text += line + "\n";
        if (line.rfind("//: ", 0) != 0) continue;
        std::istringstream words(line.substr(4));
        std::string word;
        words >> word;
        form = &forms.emplace(word, PreludeForm())->second;
        while (words >> word) {
            if (word == "if") words >> form->scalar >> word >> form->value;
            if (word == "uses") words >> form->uses.emplace_back();
        }
    }
    return forms;
}

}  // namespace

std::vector<PreludeForm> prelude_forms(const std::string& name, int lanes) {
    static const std::multimap<std::string, PreludeForm> kForms = read_prelude();
    std::vector<PreludeForm> forms;
    for (auto [form, end] = kForms.equal_range(name); form != end; ++form) {
        std::string& text = forms.emplace_back(form->second).text;
        for (size_t at = 0; lanes > 0 && (at = text.find(kWidth, at)) != std::string::npos;)
            text.replace(at, kWidth.size(), lanes == 1 ? "" : std::to_string(lanes));
    }
    return forms;
}

bool has_one_width(const std::string& name) {
    return prelude_forms(name, 0).at(0).text.find(kWidth) == std::string::npos;
}

}  // namespace halops::lowering
