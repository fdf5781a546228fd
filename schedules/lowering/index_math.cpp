#include "schedules/lowering/index_math.h"

#include <algorithm>

namespace halops::lowering {
namespace {

class FindData : public IRGraphVisitor {
public:
    explicit FindData(const Scope<>& data) : data_(data) {}
    bool found = false;

private:
    using IRGraphVisitor::visit;

    void visit(const Load* /*load*/) override { found = true; }
    void visit(const Variable* variable) override { found |= data_.contains(variable->name); }
    void visit(const Call* call) override {
        // A channel's constants are never written, so a tile's pixels may share one read of them.
        const bool is_bias = ends_with(call->name, ", _bias)") || ends_with(call->name, ", _requantization)");
        found |= !call->is_pure() || call->call_type == Call::Image || (starts_with(call->name, "halops_") && !is_bias);
        IRGraphVisitor::visit(call);
    }

    const Scope<>& data_;
};

}  // namespace

bool is_index_math(const Expr& value, const Scope<>& data) {
    if (value.type().is_float() || value.type().is_handle()) return false;
    FindData finder(data);
    value.accept(&finder);
    return !finder.found;
}

bool uses_any(const Expr& value, const std::set<std::string>& names) {
    return std::any_of(names.begin(), names.end(), [&](const std::string& name) { return expr_uses_var(value, name); });
}

bool Polynomial::Order::operator()(const std::vector<Expr>& a, const std::vector<Expr>& b) const {
    return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(), IRDeepCompare());
}

void Polynomial::add(const Polynomial& other, int64_t times) {
    for (const auto& [product, count] : other.terms) {
        if ((terms[product] += count * times) == 0) terms.erase(product);
    }
}

Polynomial Polynomial::of(const Expr& index) {
    Polynomial result;
    if (const auto constant = as_const_int(index)) {
        result.add({{{{}, 1}}}, *constant);
    } else if (const auto* sum = index.as<Add>()) {
        result = of(sum->a);
        result.add(of(sum->b));
    } else if (const auto* difference = index.as<Sub>()) {
        result = of(difference->a);
        result.add(of(difference->b), -1);
    } else if (const auto* product = index.as<Mul>()) {
        const Polynomial right = of(product->b);
        for (const auto& [a, a_count] : of(product->a).terms) {
            for (const auto& [b, b_count] : right.terms) {
                std::vector<Expr> factors;
                std::merge(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(factors), IRDeepCompare());
                result.add({{{factors, a_count}}}, b_count);
            }
        }
    } else {
        result.terms[{index}] = 1;
    }
    return result;
}

}  // namespace halops::lowering
