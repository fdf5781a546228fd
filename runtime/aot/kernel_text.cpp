#include "runtime/aot/kernel_text.h"

#include <algorithm>
#include <string_view>

#include "runtime/errors.h"

namespace halops::detail {
namespace {

// prelude.cl and the post-op formulas, joined by the build.
constexpr std::string_view kPrelude =
#include "prelude.inc"
    ;

// Halide puts each parameter on a line of its own, with the name last, and ends with the local memory.
std::vector<std::string> split_parameters(std::string_view list) {
    std::vector<std::string> parameters;
    for (size_t end = 0; (end = list.find(",\n")) != std::string_view::npos; list.remove_prefix(end + 2)) {
        parameters.emplace_back(list.substr(0, end));
    }
    parameters.emplace_back(list);
    return parameters;
}

std::string without_restrict(std::string parameter) {
    const std::string_view word = "restrict ";
    const size_t at = parameter.find(word);
    return at == std::string::npos ? parameter : parameter.erase(at, word.size());
}

std::string constant(const std::string& parameter, uint64_t bits) {
    const bool is_float = parameter.find(" float ") != std::string::npos;
    return concat(parameter, " = ", is_float ? "as_float((uint)" : "(", bits, "ul);\n");
}

}  // namespace

Result<KernelText> write_kernel(const Recording& recording, const KernelOptions& options) {
    const std::string_view source = recording.source;
    const std::string opening = concat("__kernel void ", recording.kernel, "(\n");
    const std::string_view closing = ")\n{\n";
    const size_t start = source.find(opening);
    const size_t end = source.find(closing, start);
    if (end == std::string_view::npos) return unsupported("kernel ", recording.kernel, ": its signature was not found");
    const auto parameters = split_parameters(source.substr(start + opening.size(), end - start - opening.size()));
    if (parameters.size() != recording.arguments.size() + 1) {
        return unsupported("kernel ", recording.kernel, ": its signature does not match its launch");
    }

    KernelText text;
    std::string signature;
    std::string first_lines;
    for (size_t i = 0; i < recording.arguments.size(); ++i) {
        const Recording::Argument& argument = recording.arguments[i];
        const std::string& parameter = parameters[i];
        const std::string name = parameter.substr(parameter.rfind(' ') + 1);
        if (argument.is_array ? !argument.slot : options.specialize || name.rfind("_fixed_", 0) == 0) {
            first_lines += argument.is_array ? without_restrict(parameter) + " = 0;\n" : constant(parameter, argument.bits);
            continue;
        }
        text.arguments.push_back(argument);
        const bool aliased = std::count(options.aliased.begin(), options.aliased.end(), argument.slot) != 0;
        signature += (aliased ? without_restrict(parameter) : parameter) + ",\n";
        if (argument.slot && takes_offset(*argument.slot)) {
            signature += concat(" const int ", name, "_offset,\n");
            first_lines += concat(" ", name, " += ", name, "_offset;\n");
        }
    }

    const auto [x, y, z] = recording.group_size;
    text.source = concat(source.substr(0, start), kPrelude, "__attribute__((reqd_work_group_size(", x, ", ", y, ", ", z,
                         ")))\n__kernel void ", options.name, "(\n", signature, parameters.back(), closing, first_lines,
                         source.substr(end + closing.size()));
    return text;
}

}  // namespace halops::detail
