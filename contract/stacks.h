// A depthwise work group may be a stack of patches, with `Tile::stack` items down the rows.
#pragma once

#include "halops/variant.h"

namespace halops::contract {

// Whether its inputs pass through local memory, in vectors of this many channels.
constexpr int kStagedLanes = 4;
constexpr bool stages_inputs(const Tile& tile) {
    return tile.stack > 1 && tile.local;
}

}  // namespace halops::contract
