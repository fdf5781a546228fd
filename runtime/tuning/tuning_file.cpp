#include "runtime/tuning/tuning_file.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "runtime/operators/selection.h"
#include "runtime/tuning/fields.h"

namespace halops::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr size_t kByteLimit = 16 << 20;
constexpr int kDepthLimit = 16;

// Letter case makes no difference. Null if `object` has no such member.
const Json& member(const Json& object, const std::string& key) {
    static const Json kNull;
    if (!object.is_object()) return kNull;
    for (auto item = object.begin(); item != object.end(); ++item) {
        if (lower_case(item.key()) == key) return *item;
    }
    return kNull;
}

Result<Json> parse_json(std::string_view text, const std::string& origin) {
    if (text.size() > kByteLimit) return invalid(origin, ": it is over the limit of 16 MiB");
    if (text.find('\0') != std::string_view::npos)
        return invalid(origin, ": it is UTF-16 or binary; save it as UTF-8 text");
    std::string plain(text);  // Web pages indent with no-break spaces.
    for (size_t at = 0; (at = plain.find("\xC2\xA0", at)) != std::string::npos;) plain[at] = plain[at + 1] = ' ';
    try {
        return Json::parse(plain, [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
            if (depth > kDepthLimit) throw std::length_error("it is nested too deeply");
            return true;
        });
    } catch (const std::exception& error) {
        return invalid(origin, ": ", error.what());
    }
}

Result<TuningEntry> read_entry(const Json& json, const std::string& place) {
    TuningEntry entry;
    std::string shapes;
    for (const auto& [key, field] :
         {std::pair{"device", &entry.device}, std::pair{"driver", &entry.driver}, std::pair{"problem", &entry.problem},
          std::pair{"shapes", &shapes}, std::pair{"schedule", &entry.schedule}}) {
        if (!member(json, key).is_string()) return invalid(place, ": \"", key, "\" is missing or is not a string");
        *field = member(json, key).get<std::string>();
    }
    const Json& version = member(json, "version");
    if (!version.is_null() && !version.is_string()) return invalid(place, R"(: "version" is not a string)");
    if (version.is_string()) entry.version = version.get<std::string>();
    if (const Json& lanes = member(json, "view_lanes"); !lanes.is_null()) {
        const auto is_count = [](const Json& value) { return value.is_number_integer() && value >= 1 && value <= 16; };
        if (!lanes.is_array() || lanes.size() != 2 || !std::all_of(lanes.begin(), lanes.end(), is_count))
            return invalid(place, R"(: "view_lanes" is not two whole numbers from 1 to 16)");
        entry.lanes = lanes.get<std::pair<int, int>>();
    }
    entry.schedule = lower_case(entry.schedule);
    entry.specialized = lower_case(shapes) == "specialized";
    if (!entry.specialized && lower_case(shapes) != "arguments")
        return invalid(place, R"(: "shapes" is not "arguments" or "specialized")");
    if (const Json& time = member(json, "time_us"); time.is_number()) entry.time_us = time.get<double>();
    if (const auto problem = parse_problem(entry.problem); problem.ok()) {
        entry.problem = to_string(*problem);
        entry.key = tuning_key(*problem);
    }
    return entry;
}

Result<std::string> read_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    std::string text(kByteLimit + 1, '\0');
    if (file.read(text.data(), kByteLimit + 1); !file.is_open() || file.bad())
        return invalid(path, ": ", std::strerror(errno));
    text.resize(file.gcount());
    return text;
}

std::string reason_to_ignore(const TuningEntry& entry, const ContextState& context) {
    if (!is_for_device(entry, context.device))
        return concat("it is for another device or driver: ", entry.device, ", ", entry.driver,
                      entry.version.empty() ? "" : ", ", entry.version);
    const auto problem = parse_problem(entry.problem);
    if (!problem.ok()) return problem.status().message();
    const Job job = *make_job(*problem);
    if (!job.stages.empty() && entry.schedule == kTwoLaunches) return "";
    const auto is_it = [&](const Variant& variant) {
        return is_for(job, variant) && entry.schedule == variant.schedule;
    };
    const auto variant = std::find_if(context.variants.begin(), context.variants.end(), is_it);
    if (variant == context.variants.end()) return "unknown schedule " + entry.schedule;
    const std::string refusal = check_variant(context, job, *variant);
    return refusal.empty() ? "" : concat("schedule ", entry.schedule, " ", refusal);
}

}  // namespace

Result<std::vector<TuningEntry>> read_tuning(std::string_view text, const std::string& origin) {
    HALOPS_LET(json, parse_json(text, origin));
    const Json& version = member(json, "halops_tuning");
    if (!version.is_number())
        return invalid(origin, ": it has no \"halops_tuning\" version number, so it is not a tuning file");
    if (version != kVersion)
        return unsupported(origin, ": its version is ", version.dump(), ", and this library reads ", kVersion);
    const Json& list = member(json, "entries");
    if (!list.is_array()) return invalid(origin, ": \"entries\" is missing or is not a list");

    std::vector<TuningEntry> entries;
    for (const Json& item : list) {
        HALOPS_LET(entry, read_entry(item, concat(origin, ": entry ", entries.size() + 1)));
        entries.push_back(entry);
    }
    return entries;
}

std::string write_tuning(const std::vector<TuningEntry>& entries) {
    Json list = Json::array();
    for (const TuningEntry& entry : entries) {
        list.push_back({{"device", entry.device},
                        {"driver", entry.driver},
                        {"version", entry.version},
                        {"problem", entry.problem},
                        {"shapes", entry.specialized ? "specialized" : "arguments"},
                        {"schedule", entry.schedule},
                        {"time_us", entry.time_us}});
        if (entry.lanes) list.back()["view_lanes"] = *entry.lanes;
    }
    return Json{{"halops_tuning", kVersion}, {"entries", list}}.dump(2, ' ', false, Json::error_handler_t::replace) +
           "\n";
}

bool is_for_device(const TuningEntry& entry, const DeviceInfo& device) {
    const auto same = [](const std::string& a, const std::string& b) { return lower_case(a) == lower_case(b); };
    return same(entry.device, device.name) && same(entry.driver, device.driver) &&
           (entry.version.empty() || same(entry.version, device.version));
}

Status load_tuning(const ContextOptions& options, ContextState& context) {
    const bool from_file = !options.tuning_file.empty();
    if (from_file && !options.tuning_text.empty()) return invalid("tuning: give tuning_file or tuning_text, not both");
    if (!from_file && options.tuning_text.empty()) return {};
    const std::string origin = from_file ? options.tuning_file : "tuning_text";
    HALOPS_LET(text, from_file ? read_file(origin) : options.tuning_text);
    HALOPS_LET(entries, read_tuning(text, origin));
    for (size_t i = 0; i < entries.size(); ++i) {
        if (const std::string reason = reason_to_ignore(entries[i], context); !reason.empty()) {
            context.log(LogLevel::warning, concat(origin, ": entry ", i + 1, " is ignored: ", reason));
        } else {
            context.tuned[{entries[i].key, entries[i].lanes, entries[i].specialized}] = entries[i].schedule;
        }
    }
    return {};
}

}  // namespace halops::detail
