#include "runtime/aot/kernel_text.h"

#include <algorithm>
#include <string_view>

#include "runtime/base/compression.h"
#include "runtime/base/errors.h"

namespace halops::detail {
namespace {

// Halide puts each parameter on a line of its own, with the name last, and ends with the local memory.
std::vector<std::string> split_parameters(std::string_view list) {
    std::vector<std::string> parameters;
    for (size_t end = 0; (end = list.find(",\n")) != std::string_view::npos; list.remove_prefix(end + 2)) {
        parameters.emplace_back(list.substr(0, end));
    }
    parameters.emplace_back(list);
    return parameters;
}

std::string name_of(const std::string& parameter) {
    return parameter.substr(parameter.rfind(' ') + 1);
}

std::string without_restrict(std::string parameter) {
    const std::string_view word = "restrict ";
    const size_t at = parameter.find(word);
    return at == std::string::npos ? parameter : parameter.erase(at, word.size());
}

// The 32-bit type whose bits carry a scalar parameter.
std::string carrier_of(const std::string& parameter) {
    if (parameter.find(" float ") != std::string::npos) return "float";
    return parameter.find(" uint ") != std::string::npos ? "uint" : "int";
}

// `bits` is an expression of type uint. Casting it to int would be up to the driver above INT_MAX.
std::string define_scalar(const std::string& parameter, const std::string& bits) {
    return concat(parameter, " = as_", carrier_of(parameter), "(", bits, ");\n");
}

}  // namespace

Result<KernelText> write_kernel(const Recording& recording, const KernelOptions& options) {
    const auto expanded = expand(recording.compressed_source, recording.source_bytes);
    if (!expanded) return unsupported("kernel ", recording.kernel, ": its text is damaged");
    const std::string_view source = *expanded;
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
    size_t scalars = 0;
    size_t offsets = 0;
    for (size_t i = 0; i < recording.arguments.size(); ++i) {
        const auto& [is_array, place, sharing, element_bytes, bits] = recording.arguments[i];
        const std::string& parameter = parameters[i];
        if (place) {
            signature +=
                (sharing == Sharing::aliased || options.reads_ahead ? without_restrict(parameter) : parameter) + ",\n";
            text.arrays.push_back(recording.arguments[i]);
            if (sharing != Sharing::constant)
                first_lines += concat(" ", name_of(parameter), " += offsets.s", offsets++, ";\n");
        } else if (is_array) {
            first_lines += without_restrict(parameter) + " = 0;\n";
        } else if (options.specialize || name_of(parameter).rfind("_fixed_", 0) == 0) {
            // Given plain literals, NVIDIA's compiler spends more registers, and the largest tile runs up to 45%
            // slower.
            first_lines += define_scalar(parameter, concat(bits, "u"));
        } else {
            text.scalars.resize(scalars / 16 + 1);
            text.scalars.back().s[scalars % 16] = bits;
            first_lines +=
                define_scalar(parameter, concat("scalars_", scalars / 16, ".s", in_hexadecimal(scalars % 16)));
            ++scalars;
        }
    }
    signature += " const int8 offsets";
    for (size_t i = 0; i < text.scalars.size(); ++i) signature += concat(",\n const uint16 scalars_", i);
    if (recording.local_memory_bytes > 0) {
        first_lines += concat(" __local int16 ", name_of(parameters.back()), "[",
                              (recording.local_memory_bytes + 63) / 64, "];\n");
    }

    const auto [x, y, z] = recording.group_size;
    text.source = concat("#define HALOPS_POST_OPS ", options.post_op_kinds, "\n", source.substr(0, start),
                         "__attribute__((reqd_work_group_size(", x, ", ", y, ", ", z, ")))\n__kernel void ",
                         options.name, "(\n", signature, closing, first_lines, source.substr(end + closing.size()));
    return text;
}

}  // namespace halops::detail
