#include "runtime/aot/cut_table.h"

#include <fp16.h>

#include <algorithm>

#include "runtime/base/compression.h"

namespace halops::detail {
namespace {

using contract::Piece;

Result<CutTable> expand_table(const Recording& recording) {
    const auto bytes = expand(recording.compressed_table, recording.table_bytes);
    if (!bytes) return unsupported("a kernel's text is damaged");
    CutTable table{contract::TableCoder::read(*bytes), {}};
    table.is_used.resize(table.symbols.size());
    return table;
}

Status drop_unmet(CutTable& table, const Recording& recording, const Bindings& bindings) {
    std::vector<std::optional<uint32_t>> values(table.symbols.size());
    for (std::vector<Piece>* pieces : {&table.functions, &table.body}) {
        std::vector<Piece> met;
        for (Piece& piece : *pieces) {
            bool holds = true;
            for (const contract::Condition& condition : piece.conditions) {
                std::optional<uint32_t>& value = values[condition.symbol];
                if (!value) {
                    HALOPS_LET(bits, bits_of(table.symbols[condition.symbol], recording, bindings));
                    value = bits;
                    table.assumed.push_back({table.symbols[condition.symbol], bits});
                }
                holds = (*value == static_cast<uint32_t>(condition.value)) == (condition.is_equal != 0);
                if (!holds) break;
            }
            if (holds) met.push_back(std::move(piece));
        }
        *pieces = std::move(met);
    }
    return {};
}

void drop_unused(CutTable& table) {
    std::vector<bool>& is_used = table.is_used;
    const auto is_unused = [&](const Piece& piece) {
        return std::any_of(piece.defines.begin(), piece.defines.end(),
                           [&](int32_t symbol) { return !is_used[symbol]; });
    };
    // A use may come before its definition's last piece, as in a loop, so this goes on until nothing is added.
    for (bool has_added = true; std::exchange(has_added, false);) {
        for (const std::vector<Piece>* pieces : {&table.body, &table.functions}) {
            for (auto piece = pieces->rbegin(); piece != pieces->rend(); ++piece) {
                if (is_unused(*piece)) continue;
                for (const int32_t symbol : piece->uses) {
                    has_added |= !is_used[symbol];
                    is_used[symbol] = true;
                }
            }
        }
    }
    for (std::vector<Piece>* pieces : {&table.functions, &table.body})
        pieces->erase(std::remove_if(pieces->begin(), pieces->end(), is_unused), pieces->end());
}

}  // namespace

Result<uint32_t> bits_of(const contract::Symbol& scalar, const Recording& recording, const Bindings& bindings) {
    if (scalar.kind == contract::Symbol::derived) return static_cast<uint32_t>(recording.derived[scalar.number]);
    HALOPS_LET(value, bindings.find(scalar.name));
    if (scalar.type != "float") return static_cast<uint32_t>(static_cast<int64_t>(value));
    return fp32_to_bits(static_cast<float>(value));
}

Result<CutTable> CutTable::for_kernel(const Recording& recording, const Bindings& bindings) {
    HALOPS_LET(table, expand_table(recording));
    HALOPS_TRY(drop_unmet(table, recording, bindings));
    drop_unused(table);
    return std::move(table);
}

Result<CutTable> CutTable::for_functions(const Recording& recording, const Bindings& bindings,
                                         const std::set<std::string>& names) {
    HALOPS_LET(table, expand_table(recording));
    table.body.clear();
    for (size_t i = 0; i < table.symbols.size(); ++i) table.is_used[i] = names.count(table.symbols[i].name) != 0;
    HALOPS_TRY(drop_unmet(table, recording, bindings));
    drop_unused(table);
    return std::move(table);
}

}  // namespace halops::detail
