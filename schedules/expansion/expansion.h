// The stages that generators/expansion/ defines, and their schedules. contract/expansion.h explains the terms.
#pragma once

#include "contract/expansion.h"
#include "schedules/elementwise.h"

namespace halops::schedules {

// Those that both operators have. A work item's stages end in (lane, part, group, step, block), and a step is one run
// of `depth` expanded channels. `e` counts through a vector, `n` through a part's pixels or their fragments, and `m`
// through two fragments of channels; `r` is one of a chunk's two instructions, or off the matrix units one of its
// terms.
struct ExpansionStages {
    Halide::Var e{"e"}, r{"r"}, m{"m"}, n{"n"}, chunk{"chunk"}, x{"x"}, y{"y"}, pixel{"pixel"};
    Halide::Var lane{"lane"}, part{"part"}, group{"group"}, step{"step"}, block{"block"};

    Halide::Func expand_weights{"first_factors"};  // (e, r, m, chunk, ...)
    Halide::Func inputs{"inputs"};                 // (e, n, chunk, ...)
    Halide::Func expand_bias{"expand_start"};      // (e, ...)
    Halide::Func expand_sum{"expand_sum"};         // (e, m, n, ...)
    Halide::Func activated{"activated"};           // (e, r, n, ...): on matrix units, two words of the pixel `r`.
    Halide::Func expanded{"expanded_halo"};        // (channel or word, pixel of the halo, group, step, block)

    // Halide computes what a stage needs in the order of the names, so these three sort before `expanded`.
    Halide::Func taps{"depthwise_taps"};   // (e, x, y, ...), as they are stored.
    Halide::Func bias{"depthwise_start"};  // (e, ...)
    Halide::Func weight{"each_weight"};    // (e, x, y, ...)
    Halide::Func sum{"window_sum"};        // (e, x, y, ...), over a patch.
    Halide::Func filtered{"filtered"};     // The same, after the activations.
    Halide::Func store{"store"};

    // The arguments of a work item's stage, which has these first.
    std::vector<Halide::Var> own(std::vector<Halide::Var> first) const;
    // That stage's element, for the same work item.
    Halide::Expr of_item(const Halide::Func& stage, std::vector<Halide::Expr> first) const;
};

// In `expanded_depthwise`, for the first layer of squeeze-and-excite.
struct MeanStages {
    Halide::Func patch_sum{"patch_sum"};  // (e, ...)
    Halide::Func mean{"mean"};            // (channel, block): the tile's part of it.
};

// In `inverted_residual`. From `sum` on there is no step.
struct ProjectionStages {
    Halide::Func between{"between"};              // (channel or word, pixel of the tile, group, step, block)
    Halide::Func weights{"block_weights"};        // (e, r, m, chunk, ...)
    Halide::Func pixels{"block_pixels"};          // (e, n, chunk, ...)
    Halide::Func sum{"sum"};                      // (e, m, n, ...)
    Halide::Func quad{"quad"}, result{"result"};  // (e, m, n, ...); on matrix units `m` is now one of two pixels.
};

// These throw, with the rule that the parameters break.
void check_expansion(const Parameters& parameters);
void check_projection(const Parameters& parameters);

void expanded_depthwise(ExpansionStages& stages, MeanStages& means, const Tile& tile);
void inverted_residual(ExpansionStages& stages, ProjectionStages& last, const Tile& tile);

}  // namespace halops::schedules
