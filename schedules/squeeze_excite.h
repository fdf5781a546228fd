#pragma once

#include "schedules/elementwise.h"

namespace halops::schedules {

// What both launches are indexed by. A block is some channels `c` of some pixels of one image, and a pixel is a turn of
// a step of a slice. `r` is one of the squeezed channels.
struct BlockOfImage {
    Halide::Var c{"c"}, r{"r"}, turn{"turn"}, step{"step"}, slice{"slice"}, block{"block"};
};

struct SqueezeStages : BlockOfImage {
    Halide::Func terms{"terms"};  // (c, turn, step, slice, block)
    Halide::Func own{"own"};      // (c, slice, block): the sum of a slice's pixels.
    Halide::Func mean{"mean"};    // (c, block): the block's part of the mean.
    Halide::Func share{"share"};  // (r, block): its part of the first layer's sum.
    Halide::Func store{"store"};
};

struct ExciteStages : BlockOfImage {
    Halide::Func joined{"joined"};      // (work item, block): its team's sum of an image's shares.
    Halide::Func of_team{"of_team"};    // The same, for all to see.
    Halide::Func squeezed{"squeezed"};  // (r, block): after the bias and the activations.
    Halide::Func own{"own"};            // (c, slice, block): a slice's terms of the second layer's sum.
    Halide::Func gate{"gate"};          // (c, block)
    Halide::Func result{"result"};      // (c, turn, step, slice, block)
    Halide::Func store{"store"};
};

// Throws, with the rule that the parameters break.
void check_squeeze_excite(const Parameters& parameters);

void squeeze(SqueezeStages& stages, const Tile& tile);
void excite(ExciteStages& stages, const Tile& tile);

}  // namespace halops::schedules
