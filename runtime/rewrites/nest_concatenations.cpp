// cat(a, b), cat(a, b, c)   becomes   cat(a, b), cat(cat(a, b), c)
//
// Each value is then in one concatenation only, so `write_in_place` can put them all in the last one's buffer.
#include <algorithm>

#include "runtime/rewrites/rewrites.h"

namespace halops::detail {

void nest_concatenations(Draft& draft) {
    struct Earlier {
        std::vector<Ref> parts;
        Ref whole;
    };
    std::map<std::pair<size_t, size_t>, Earlier> latest;  // By the first part's id, and the axis.
    Editor::run(draft, [&](Editor& /*editor*/, Step& step) {
        if (!step.concatenation) return;
        Earlier& entry = latest[{step.inputs[0].id, step.concatenation->axis}];
        const auto [parts, whole] = std::exchange(entry, {step.inputs, step.output});
        const auto are_same = [](const Ref& a, const Ref& b) { return a.is(b) && a.shape == b.shape; };
        const auto [missing, rest] =
            std::mismatch(parts.begin(), parts.end(), step.inputs.begin(), step.inputs.end(), are_same);
        if (!parts.empty() && missing == parts.end()) *step.inputs.erase(step.inputs.begin(), rest - 1) = whole;
    });
}

}  // namespace halops::detail
