// A post-op chain as an operator of its own.
#include "runtime/operators/chain.h"
#include "runtime/operators/table.h"
#include "runtime/operators/tiles.h"

namespace halops {

using namespace detail;

namespace {

void post_ops_keys(Keys& keys, PostOpsDesc& desc) {
    keys.extents(desc.input.shape);
    keys.format(desc.input);
    keys.steps("post", desc.post_ops);
}

Result<Node> post_ops_node(const PostOpsDesc& desc) {
    TensorDesc output = desc.input;
    output.view = desc.output_view;
    HALOPS_TRY(validate_tensor("input", desc.input));
    HALOPS_TRY(check_type(desc.input.type, {DataType::f32, DataType::f16}));
    HALOPS_TRY(validate_tensor("output", output));
    HALOPS_TRY(validate_chain(desc.post_ops, output));
    Node node = node_with({{"input", desc.input, true}}, output, desc, "post_ops");
    add_chain(node, desc.post_ops);
    return node;
}

Status plan_post_ops(Planner& planner, const Variant& variant) {
    const Node& node = planner.node();
    const Tile& tile = variant.tile;
    HALOPS_TRY(check_lanes(node, tile, tile.channels));
    Bindings bindings = planner.bind_ports();

    bind_chain(node, node.as<PostOpsDesc>().post_ops, tile.aligned_output ? tile.channels : 1, bindings);
    return planner.launch(variant, bindings, {}, moving_work("moving", node, tile));
}

}  // namespace

template <>
OperatorDef detail::define_operator<PostOpsDesc>() {
    OperatorDef definition = definition_with("post_ops", {DataType::f32, DataType::f16}, post_ops_keys, post_ops_node);
    definition.implementations = [](const Node& node, const Target& target) {
        return one_per_variant(target, "post_ops", node.output.desc.type, node.output.desc.layout, plan_post_ops);
    };
    return definition;
}

Status PostOps::validate(const PostOpsDesc& desc) {
    return output_of(desc).status();
}

Result<TensorDesc> PostOps::output_desc(const PostOpsDesc& desc) {
    return output_of(desc);
}

Result<PostOps> PostOps::create(const Context& context, const PostOpsDesc& desc, const Options& options) {
    return create_as<PostOps>(context, context.queue(), desc, {}, options);
}

}  // namespace halops
