// The cost rule.
#include "runtime/operators/selection.h"

namespace halops::detail {

double estimate_cost(const Job& /*job*/, const Tile& tile, const DeviceInfo& /*device*/) {
    return 1.0 / (tile.channels * tile.columns * tile.rows);
}

}  // namespace halops::detail
