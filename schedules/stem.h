#pragma once

#include "compiler/kernel.h"
#include "schedules/parameters.h"

namespace halops::schedules {

// `e` counts through a vector, `m` through a warp's fragments of channels and `n` through those of pixels; `r` is one
// of a chunk's two instructions. A `slab` is the output channels that a warp adds up at once.
struct StemStages {
    Halide::Var e{"e"}, r{"r"}, m{"m"}, n{"n"}, chunk{"chunk"}, odd{"odd"}, turn{"turn"}, item{"item"};
    Halide::Var slab{"slab"}, lane{"lane"}, warp{"warp"}, block{"block"};
    Halide::Func elements{"elements"};  // (channel, turn, item, block): as reals, before the head.
    Halide::Func words{"words"};        // (e, turn, item, block): pairs of halves, after it.
    Halide::Func patch{"patch"};        // (e, item, turn, block): a place is `turn * items + item`.
    Halide::Func b{"b"};                // (e, n, chunk, lane, warp, block)
    // The rest end in (slab, lane, warp, block).
    Halide::Func a{"a"};            // (e, r, m, chunk, ...)
    Halide::Func bias{"biases"};    // (e, m, ...), where `m` counts vectors of the output, as in the last three.
    Halide::Func start{"start"};    // (e, m, ...): the biases again, as a sum holds them.
    Halide::Func sum{"sum"};        // (e, m, n, ...)
    Halide::Func pixel{"pixel"};    // (e, m, odd, n, ...): the sums of neighbouring channels.
    Halide::Func result{"result"};  // After the tail.
    Halide::Func store{"store"};
};

void check_stem(const Parameters& parameters);
void stem(StemStages& stages, const Tile& tile);

}  // namespace halops::schedules
