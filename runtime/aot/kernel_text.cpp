#include "runtime/aot/kernel_text.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "runtime/aot/cut_table.h"
#include "runtime/aot/hook_text.h"

namespace halops::detail {
namespace {

using contract::Piece;
using contract::Symbol;

template <class To, class From>
To with_bits_of(From value) {
    To result;
    std::memcpy(&result, &value, sizeof result);
    return result;
}

std::string literal(const Symbol& scalar, uint32_t bits) {
    if (scalar.type == "uint") return concat(bits, "u");
    const auto real = with_bits_of<float>(bits);
    if (scalar.type == "int" && bits != 1U << 31) return concat(with_bits_of<int32_t>(bits));
    if (scalar.type == "int" || !(std::isnormal(real) || real == 0)) return concat("as_", scalar.type, "(", bits, "u)");
    const std::string digits = concat(real);
    return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

class KernelWriter {
public:
    KernelWriter(CutTable table, const Recording& recording, const Bindings& bindings, const KernelOptions& options)
        : table_(std::move(table)), recording_(recording), bindings_(bindings), options_(options) {
        text_.assumed = table_.assumed;
    }

    Result<KernelText> write() {
        std::map<std::string_view, const Symbol*> scalars;
        std::map<std::string, std::set<int>> hook_widths;
        for (size_t i = 0; i < table_.symbols.size(); ++i) {
            const Symbol& symbol = table_.symbols[i];
            if (!table_.is_used[i] || symbol.kind == Symbol::own) continue;
            if (symbol.kind == Symbol::hook) {
                hook_widths[symbol.type].insert(symbol.number);
            } else if (symbol.kind == Symbol::bound || symbol.kind == Symbol::derived) {
                scalars[symbol.name] = &symbol;
                offset_count_ += symbol.name.find(contract::kStartInfix) != std::string::npos ? 1 : 0;
            } else {
                HALOPS_TRY(add_array(symbol));
            }
        }
        for (const auto& [name, widths] : hook_widths) {
            const HookText& hook = hooks_.try_emplace(name, name, bindings_.hooks.at(name), widths).first->second;
            for (const Symbol& scalar : hook.numbers) scalars[scalar.name] = &scalar;
        }
        offset_count_ += text_.offsets.size();  // Those of the joined constants.
        text_.offset_lanes = offset_count_ <= 4 ? 4 : offset_count_ <= 8 ? 8 : 16;
        for (const auto& [name, scalar] : scalars) HALOPS_TRY(add_scalar(*scalar));

        parameters_.push_back(concat("const int", text_.offset_lanes, " offsets"));
        for (size_t i = 0; i * 16 < text_.scalars.size(); ++i)
            parameters_.push_back(concat("const uint16 scalars_", i));
        HALOPS_LET(hooks, hook_definitions());
        text_.source = concat(joined(table_.functions), hooks, "__attribute__((reqd_work_group_size(",
                              join(recording_.group_size, ", "), ")))\n__kernel void ", options_.name, "(\n    ",
                              join(parameters_, ",\n    "), ") {\n", scalar_lines_, joined(table_.body), "}\n");
        return std::move(text_);
    }

private:
    std::string joined(const std::vector<Piece>& pieces) const {
        std::string text;
        for (const Piece& piece : pieces)
            text +=
                piece.numbers_of < 0 ? piece.text : hooks_.at(table_.symbols[piece.numbers_of].type).number_arguments;
        return text;
    }

    // The hooks' functions, after those of their steps. A prelude function that the kernel has too is left out.
    Result<std::string> hook_definitions() {
        std::set<std::string> wanted, defined;
        for (const auto& [name, hook] : hooks_) wanted.insert(hook.step_functions.begin(), hook.step_functions.end());
        for (const Piece& piece : table_.functions) defined.insert(table_.function_of(piece));
        std::string text;
        if (!wanted.empty()) {
            HALOPS_LET(steps, CutTable::for_functions(options_.steps, bindings_, wanted));
            text_.assumed.insert(text_.assumed.end(), steps.assumed.begin(), steps.assumed.end());
            for (const Piece& piece : steps.functions) {
                if (defined.count(steps.function_of(piece)) == 0) text += piece.text;
            }
        }
        for (const auto& [name, hook] : hooks_) text += hook.definitions;
        return text;
    }

    Status add_array(const Symbol& symbol) {
        const auto bound = bindings_.arrays.find(symbol.name);
        if (bound == bindings_.arrays.end())
            return unsupported("its array ", symbol.name, " is unknown to this library");
        const Sharing sharing = bound->second.sharing;
        const size_t number = array_numbers_[symbol.name] = text_.arrays.size();
        text_.arrays.push_back(symbol.name);
        const bool is_alone = symbol.kind == Symbol::array && sharing != Sharing::aliased && !options_.reads_ahead;
        std::string parameter = concat(symbol.type, is_alone ? " restrict " : " ", symbol.name);
        if (sharing == Sharing::pooled) {
            scalar_lines_ += concat("    ", symbol.type, " ", symbol.name, " = (", symbol.type, ")pool;\n");
            if (std::exchange(has_pool_, true)) return {};
            parameter = "__global uint4* pool";
        }
        if (sharing == Sharing::joined) {
            const bool is_first = bound->second.place.offset_bytes == 0;
            const std::string start = is_first ? "constants" : concat("(constants + ", next_offset(number, 16), ")");
            scalar_lines_ += concat("    ", symbol.type, " ", symbol.name, " = (", symbol.type, ")", start, ";\n");
            if (std::exchange(has_constants_, true)) return {};
            parameter = concat("const __global uint4*", is_alone ? " restrict" : "", " constants");
        }
        parameters_.push_back(std::move(parameter));
        text_.arguments.push_back(number);
        return {};
    }

    // The lane of the argument `offsets` that will say where the array starts.
    std::string next_offset(size_t array, int64_t unit_bytes) {
        text_.offsets.push_back({array, unit_bytes});
        return fmt::format("offsets.s{:x}", text_.offsets.size() - 1);
    }

    void add_offset(const std::string& name, size_t infix) {
        const int64_t unit = std::stoi(name.substr(infix + contract::kStartInfix.size()));
        scalar_lines_ +=
            concat("    const int ", name, " = ", next_offset(array_numbers_.at(name.substr(0, infix)), unit), ";\n");
    }

    // The arrays have all been added. Each vector is aligned to its size.
    bool has_room_for_a_scalar() const {
        const size_t before =
            text_.arguments.size() * sizeof(cl_ulong) + std::max<size_t>(text_.offset_lanes, 8) * sizeof(cl_int);
        const size_t vectors = (before + sizeof(cl_uint16) - 1) / sizeof(cl_uint16) + text_.scalars.size() / 16 + 1;
        return vectors * sizeof(cl_uint16) <= options_.parameter_bytes;
    }

    Status add_scalar(const Symbol& symbol) {
        if (const size_t infix = symbol.name.find(contract::kStartInfix); infix != std::string::npos) {
            add_offset(symbol.name, infix);
            return {};
        }
        HALOPS_LET(bits, bits_of(symbol, recording_, bindings_));
        std::string value = literal(symbol, bits);
        if (!options_.specialize && symbol.name.rfind(contract::kFixedPrefix, 0) != 0 && has_room_for_a_scalar()) {
            const size_t lane = text_.scalars.size();
            value = concat("as_", symbol.type, "(scalars_", lane / 16, ".s", fmt::format("{:x}", lane % 16), ")");
            text_.scalars.push_back(symbol);
        } else {
            text_.assumed.push_back({symbol, bits});
        }
        scalar_lines_ += concat("    const ", symbol.type, " ", symbol.name, " = ", value, ";\n");
        return {};
    }

    CutTable table_;
    const Recording& recording_;
    const Bindings& bindings_;
    const KernelOptions& options_;
    std::map<std::string, HookText> hooks_;
    KernelText text_;
    std::vector<std::string> parameters_;
    std::map<std::string, size_t> array_numbers_;
    std::string scalar_lines_;
    size_t offset_count_ = 0;
    bool has_pool_ = false, has_constants_ = false;
};

}  // namespace

Result<KernelText> write_kernel(const Recording& recording, const Bindings& bindings, const KernelOptions& options) {
    HALOPS_LET(table, CutTable::for_kernel(recording, bindings));
    return KernelWriter(std::move(table), recording, bindings, options).write();
}

}  // namespace halops::detail
