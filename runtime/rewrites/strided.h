// Values that lie in any order in a buffer, and the copies that put them in another.
#pragma once

#include "runtime/rewrites/draft.h"
#include "runtime/rewrites/runs.h"

namespace halops::detail {

struct Strided {
    static Strided dense(const Ref& buffer) { return {buffer, fewest({{buffer.elements(), 1}})}; }

    Ref start;
    Runs runs;                            // At most six, so that one copy can always make it dense.
    std::vector<std::string> names = {};  // Of the last few nodes that moved it without a launch.
};

// The order of these axes that is nearest to how they lie. Those that are never stepped along come first.
AxisOrder natural_order(const Strided& value, const Graph::Shape& shape);

// Adds copies to a draft. In each, `border` is a description whose borders, their mode and their value are to be used.
class Copier {
public:
    explicit Copier(Draft& draft) : draft_(draft) {}

    // Into a buffer where the axes of `shape` have the strides of `to`.
    Status copy(Strided value, const Graph::Shape& shape, const Ref& start, const Runs& to,
                const CopyDesc& border = {});
    // Into a new buffer, which is dense with its axes in this order. A constant is copied on the host.
    Result<Strided> arrange(const Strided& value, const Graph::Shape& shape, const AxisOrder& order,
                            const CopyDesc& border = {});
    // In the order of its elements' numbers.
    Status copy_dense(const Strided& value, const Ref& start);
    Result<Strided> make_dense(const Strided& value);

private:
    Draft& draft_;
};

}  // namespace halops::detail
