#include "runtime/passes/passes.h"

namespace halops::ir {

Graph run_passes(const Graph& given, const NetworkOptions& options, const TargetTraits& target) {
    Graph graph = given.pruned();
    const auto run = [&](std::initializer_list<std::function<void(Graph&, const Node&)>> passes) {
        for (const auto& pass : passes) {
            if (options.rewrite) graph.rewrite(pass);
        }
    };
    run({drop_no_ops, recognize_activations, recognize_norms, run_in_8_bit, reduce_whole_images, fold_padding});
    find_sensitive(graph);
    graph = choose_types(graph, options);
    if (!options.rewrite) return lay_out(graph);

    run({drop_no_ops, fuse_attention});
    if (target.has_elementwise) run({recognize_scalings});
    // `fold_padding` ran before the casts could get in its way. It runs again when the scales are out of its way too.
    run({fold_affine, fold_padding, shuffle_once});
    join_sibling_products(graph, target.reads_images);
    nest_concatenations(graph);
    graph = lay_out(graph);
    // Tails come first. Once merged, an expression may have too many operands to be one.
    run({fuse_tail, fuse_squeeze_excite, merge_expressions, fuse_norm_input, fuse_head, fuse_separable,
         fuse_expansion});
    // A value that only the repeats read has one consumer after them, and may be merged.
    run({drop_repeats, merge_expressions});
    split_over_parts(graph);
    run({repeat_cheap_steps, fuse_norm_output, compose_moves, fuse_copy, fuse_stem});
    write_in_place(graph);
    run({transpose_first});
    return graph;
}

}  // namespace halops::ir
