#include "onnx/operators.h"

namespace halops::onnx::detail {

const Rule* find_rule(const std::string& op) {
    static const std::map<std::string, Rule> kRules = [] {
        std::map<std::string, Rule> all;
        for (const auto family : {at_load_rules, elementwise_rules, layer_rules, moving_rules, normalizing_rules,
                                  quantizing_rules, sampling_rules}) {
            for (const Rule& rule : family()) all.emplace(rule.name, rule);
        }
        return all;
    }();
    const auto found = kRules.find(op);
    return found == kRules.end() ? nullptr : &found->second;
}

}  // namespace halops::onnx::detail
