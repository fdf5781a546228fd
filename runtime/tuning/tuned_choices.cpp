#include "runtime/tuning/tuned_choices.h"

#include <cstring>
#include <fstream>

#include "runtime/base/log.h"
#include "runtime/operators/table.h"
#include "runtime/selection/select.h"
#include "runtime/tuning/tuning_file.h"

namespace halops::detail {
namespace {

Result<std::string> read_tuning_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    std::string text(kTuningByteLimit + 1, '\0');
    if (file.read(text.data(), kTuningByteLimit + 1); !file.is_open() || file.bad())
        return invalid(path, ": ", std::strerror(errno));
    text.resize(file.gcount());
    return text;
}

// Fails with the reason to ignore the entry.
Status check_entry(const TuningEntry& entry, const DeviceInfo& device, const Target& target) {
    if (!is_for_device(entry, device)) {
        return unsupported("it is for another device or driver: ", entry.device, ", ", entry.driver,
                           entry.version.empty() ? "" : ", ", entry.version);
    }
    HALOPS_LET(problem, parse_problem(entry.problem));
    HALOPS_LET(node, make_node(problem));
    const std::vector<Implementation> all = node.definition->implementations(node, target);
    const Implementation* named = find_implementation(node, all, entry.schedule);
    if (named == nullptr) return unsupported("unknown schedule ", entry.schedule);
    // One made of other nodes would take a selection of its own for each, and a file may have many entries.
    if (named->variant == nullptr) return {};
    Options options;
    options.allow_workspace = true;
    options.precision = entry.precision;
    return with_prefix(concat("schedule ", entry.schedule, " "), plan_program(*named, node, target, options).status());
}

}  // namespace

Status load_tuning(const ContextOptions& options, const DeviceInfo& device, Target& target) {
    const bool from_file = !options.tuning_file.empty();
    if (from_file && !options.tuning_text.empty()) return invalid("tuning: give tuning_file or tuning_text, not both");
    if (!from_file && options.tuning_text.empty()) return {};
    const std::string origin = from_file ? options.tuning_file : "tuning_text";
    HALOPS_LET(text, from_file ? read_tuning_file(origin) : options.tuning_text);
    HALOPS_LET(entries, read_tuning(text, origin));
    const Log log{options.log};
    for (size_t i = 0; i < entries.size(); ++i) {
        if (const Status usable = check_entry(entries[i], device, target); !usable.ok()) {
            log(LogLevel::warning, concat(origin, ": entry ", i + 1, " is ignored: ", usable.message()));
        } else {
            target.tuned[{entries[i].key, entries[i].lanes, entries[i].specialized, entries[i].precision}] =
                entries[i].schedule;
        }
    }
    return {};
}

}  // namespace halops::detail
