#include "runtime/aot/bindings.h"

#include "contract/kernel_table.h"
#include "runtime/base/errors.h"

namespace halops::detail {

Result<double> Bindings::find(std::string_view name) const {
    if (const auto scalar = scalars.find(name); scalar != scalars.end()) return scalar->second;
    for (const auto& [infix, field] :
         {std::pair{contract::kExtentInfix, &Axis::extent}, std::pair{contract::kStrideInfix, &Axis::stride}}) {
        const size_t at = name.rfind(infix);
        if (at == std::string_view::npos) continue;
        const auto array = arrays.find(name.substr(0, at));
        const size_t axis = contract::kAxisLetters.find(name.back());
        if (array == arrays.end()) return 0.0;
        if (axis < array->second.axes.size()) return static_cast<double>(array->second.axes[axis].*field);
    }
    return unsupported("its argument ", name, " is unknown to this library");
}

}  // namespace halops::detail
