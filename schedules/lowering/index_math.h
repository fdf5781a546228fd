// Index math: a kernel's integer and boolean arithmetic that reads no memory. It may be moved and shared freely.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "schedules/lowering/passes.h"

namespace halops::lowering {

// `data` holds the names of values that came from memory.
bool is_index_math(const Expr& value, const Scope<>& data);

bool uses_any(const Expr& value, const std::set<std::string>& names);

// An index multiplied out. Unlike Halide's simplifier, this cancels terms however they are nested.
struct Polynomial {
    struct Order {
        bool operator()(const std::vector<Expr>& a, const std::vector<Expr>& b) const;
    };

    // Each product of factors that are not sums, sorted, and how many times it counts. The constant's product is empty.
    std::map<std::vector<Expr>, int64_t, Order> terms;

    static Polynomial of(const Expr& index);
    void add(const Polynomial& other, int64_t times = 1);
};

}  // namespace halops::lowering
