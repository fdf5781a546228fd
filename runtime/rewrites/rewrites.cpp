#include "runtime/rewrites/rewrites.h"

namespace halops::detail {

Status rewrite(Draft& draft, bool optimizes) {
    if (!optimizes) return lay_out(draft, false);
    for (const auto one :
         {drop_no_ops, run_in_8_bit, recognize_activations, recognize_norms, fold_affine, fold_padding})
        Editor::run(draft, one);
    nest_concatenations(draft);
    HALOPS_TRY(lay_out(draft, true));
    for (const auto one : {fuse_post_ops, fuse_separable, fuse_squeeze_excite, fuse_copy}) Editor::run(draft, one);
    write_in_place(draft);
    return {};
}

}  // namespace halops::detail
