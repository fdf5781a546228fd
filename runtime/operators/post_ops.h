// Post-op chains on the host: their names, their rules, and their arguments to a pipeline.
#pragma once

#include <string>
#include <vector>

#include "halops/post_op.h"
#include "runtime/aot/recording.h"

namespace halops::detail {

const char* name_of(PostOp::Kind kind);

// `name` is what messages call a step.
Status validate_post_ops(const std::vector<PostOp>& chain, const TensorDesc& output, const char* name = "post-op");

std::vector<TensorDesc> operands_of(const std::vector<PostOp>& chain, const TensorDesc& output);

constexpr Slot operand_slot(size_t index) {
    return index == 0 ? Slot::operand_0 : Slot::operand_1;
}

void bind_chain(const std::vector<PostOp>& chain, const char* name, Bindings& bindings);

// `lanes` is how many channels the schedule writes as one vector.
void bind_post_ops(const std::vector<PostOp>& chain, const TensorDesc& output, int lanes, Bindings& bindings);

}  // namespace halops::detail
