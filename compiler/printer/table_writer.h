// Collects a kernel's text as the pieces of its table.
#pragma once

#include <map>
#include <set>

#include "compiler/ir.h"
#include "contract/kernel_table.h"

namespace halops::compiler {

// Text that is being written, with the conditions and definitions that its next piece belongs to.
struct Text {
    std::vector<contract::Piece> pieces;
    std::vector<contract::Condition> conditions;
    std::vector<int32_t> defines;

    Text& operator<<(const std::string& text);
    // Notes that the text so far needs the symbol.
    void use(int32_t symbol);
    // Adds the piece where the runtime passes a hook the numbers of its steps.
    void leave_room_for_numbers(int32_t hook);
};

class Symbols {
public:
    // The symbol that this key stands for. A new one is named as near to `name` as is free.
    int32_t own(const std::string& key, const std::string& name);
    // The same, numbered in the order of its kind: `inside_0`, `inside_1`.
    int32_t numbered(const std::string& key, const std::string& kind);
    // One that the runtime provides, under exactly this name.
    int32_t provided(const contract::Symbol& symbol);
    std::optional<int32_t> find(const std::string& key) const;
    void rebind(const std::string& key, int32_t symbol) { by_key_[key] = symbol; }

    contract::Symbol& operator[](int32_t symbol) { return all[symbol]; }
    std::vector<contract::Symbol> all;

private:
    std::map<std::string, int32_t> by_key_;
    // The runtime gives these to a kernel's shared buffers, and to where its arrays start in them.
    std::set<std::string> names_ = {"pool", "constants", "offsets"};
    std::map<std::string, int> counts_;
};

// While it lives, what is written to the text has one more condition, or is part of one more definition.
template <class Item>
class Within {
public:
    Within(std::vector<Item>& list, const Item& item) : list_(list) { list.push_back(item); }
    ~Within() { list_.pop_back(); }

private:
    std::vector<Item>& list_;
};

// Such as `float4`.
std::string type_name(Type type);

}  // namespace halops::compiler
