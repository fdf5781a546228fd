#include "tools/cases.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

#include "tools/failure.h"

namespace halops::tools {
namespace {

std::string tidy(const std::string& line) {
    std::istringstream words(line);
    std::string text;
    for (std::string word; words >> word;) {
        std::string lower = word;
        std::transform(lower.begin(), lower.end(), lower.begin(), [](unsigned char c) { return std::tolower(c); });
        text += (text.empty() ? "" : " ") + (lower.rfind("name=", 0) == 0 ? "name=" + word.substr(5) : lower);
    }
    return text;
}

void add_case(std::vector<Case>& cases, const std::string& line, const std::string& place) {
    const auto problem = parse_problem(line);
    if (!problem.ok()) throw BadInput(place + problem.status().message());
    cases.push_back({tidy(line), *problem});
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
    std::string result;
    size_t done = 0;
    for (size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size()) {
        result.append(text, done, at - done).append(to);
    }
    text = result.append(text, done);
}

void add_lines(std::vector<Case>& cases, const std::string& text, const std::string& origin) {
    std::istringstream lines(text);
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        line = line.substr(0, line.find('#'));
        if (!tidy(line).empty()) add_case(cases, line, origin + ":" + std::to_string(number) + ": ");
    }
}

const std::map<std::string, std::string> kLists = {
#include "problem_lists.inc"
};

}  // namespace

std::string read_text(const std::string& path) {
    constexpr size_t kLimit = 16 << 20;
    if (std::filesystem::is_directory(path)) throw BadInput(path + ": it is a folder, not a file");
    std::ifstream file(path, std::ios::binary);
    if (!file) throw BadInput(path + ": " + std::strerror(errno));
    std::string text(kLimit + 1, '\0');
    text.resize(file.read(text.data(), kLimit + 1).gcount());
    if (text.size() > kLimit) throw BadInput(path + ": it is over the limit of 16 MiB");
    if (text.find('\0') != std::string::npos) throw BadInput(path + ": it is UTF-16 or binary; save it as UTF-8 text");

    replace_all(text, "\xEF\xBB\xBF", "");  // Byte-order marks
    replace_all(text, "\xC2\xA0", " ");     // No-break spaces, from a web page
    replace_all(text, "\r\n", "\n");
    replace_all(text, "\r", "\n");
    return text;
}

std::vector<std::string> list_names() {
    std::vector<std::string> names = {"all"};
    for (const auto& list : kLists) names.push_back(list.first);
    return names;
}

std::vector<Case> read_cases(const Request& request) {
    // A word that starts with a key belongs to the problem before it.
    std::vector<std::string> typed;
    for (const std::string& word : request.words) {
        const bool starts_with_key = word.find('=') < word.find_first_of(" \t");
        if (typed.empty() || !starts_with_key) typed.emplace_back();
        typed.back() += word + " ";
    }
    std::vector<Case> cases;
    for (const std::string& line : typed) add_case(cases, line, typed.size() > 1 ? tidy(line) + ": " : "");

    for (const std::string& path : request.files) add_lines(cases, read_text(path), path);
    for (const std::string& wanted : request.lists) {
        for (const auto& [name, text] : kLists) {
            if (wanted == name || wanted == "all") add_lines(cases, text, name);
        }
    }
    if (cases.empty())
        throw BadInput("no problem given: pass one, such as 'depthwise h=56 c=32 kernel=3', or a --file that has some");
    return cases;
}

Context open_context(const Request& request) {
    const size_t devices = require(list_devices()).size();
    if (request.device.value_or(0) >= devices) {
        throw BadInput("--device: " + std::to_string(*request.device) + " is not one of 0 to " +
                       std::to_string(devices - 1));
    }
    ContextOptions options;
    options.device = request.device;
    options.tuning_file = request.tuning;
    options.cache_folder = request.cache;
    options.log = [verbose = request.verbose](LogLevel level, const std::string& message) {
        if (verbose || level == LogLevel::warning)
            std::cerr << "halops: " << (level == LogLevel::warning ? "warning: " : "") << message << "\n";
    };
    return require(Context::create(options));
}

Selection selection_of(const Context& context, const Case& problem, const Options& options) {
    if (options.schedule == "all") throw BadInput("--schedule: only check and bench take `all`");
    const auto selection = explain(context, problem.problem, options);
    if (!selection.ok()) require(Status(selection.status().code(), problem.text + ": " + selection.status().message()));
    return *selection;
}

std::vector<Options> rows_of(const Context& context, const Case& problem, const Options& options) {
    Options row = options;
    if (options.schedule == "all") row.schedule.clear();
    const Selection selection = selection_of(context, problem, row);
    if (options.schedule != "all") return {row};

    std::vector<Options> rows;
    for (const Candidate& candidate : selection.candidates) {
        row.schedule = candidate.schedule;
        if (candidate.applicable) rows.push_back(row);
    }
    return rows;
}

std::string to_string(WeightStorage storage) {
    return storage == WeightStorage::texture ? "texture" : "buffer";
}

}  // namespace halops::tools
