// The functions of schedules/prelude.cl, which a kernel may call.
#pragma once

#include <string>
#include <vector>

namespace halops::lowering {

// One way to write a function, for one width.
struct PreludeForm {
    std::string text;
    std::string scalar;  // If set, this form is for layers whose `fixed_*` scalar of that name has the value.
    int value = 0;
    std::vector<std::string> uses;  // Other functions, at the same width.
};

// Empty if the prelude has no such function.
std::vector<PreludeForm> prelude_forms(const std::string& name, int lanes);

// Whether the function has one text for every width.
bool has_one_width(const std::string& name);

}  // namespace halops::lowering
