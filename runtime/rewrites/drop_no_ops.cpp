#include "runtime/rewrites/rewrites.h"

namespace halops::detail {

void drop_no_ops(Editor& editor, Step& step) {
    if (step.chain() == nullptr || !have_same_numbers(step.ports[0], step.result)) return;
    std::vector<PostOp> chain;
    for (const PostOp& post_op : *step.chain()) extend(chain, post_op);
    if (chain.empty() && step.inputs[0].type == step.result.type) editor.bypass(step, step.inputs[0]);
}

}  // namespace halops::detail
