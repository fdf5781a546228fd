// Direct convolution.
#include "runtime/operators/convolution/pointwise.h"
#include "runtime/operators/convolution/product.h"
#include "runtime/operators/convolution/weights.h"

namespace halops {

using namespace detail;

namespace {

void conv_keys(Keys& keys, Conv2dDesc& desc) {
    keys.extents(desc.input.shape);
    keys.integer("out", "channels", desc.out_channels);
    keys.integer("groups", "count", desc.groups, 1);
    filter_keys(keys, desc);
    weight_format_keys(keys, desc.weight_format);
    keys.steps("post", desc.post_ops, desc.input.type);
}

Result<Node> conv_node(const Conv2dDesc& desc) {
    HALOPS_LET(channels, in_groups(desc.input, desc.out_channels, desc.groups, desc.weight_format));
    HALOPS_LET(filter, complete_filter(desc, channels));
    return filter_node("conv", filter);
}

Status plan_conv(Planner& planner, const Variant& variant) {
    const auto& filter = planner.node().as<Filter>();
    if (variant.storage == WeightStorage::texture && filter.groups != 1)
        return unsupported("reads a texture, so takes no groups");
    Bindings bindings = planner.bind_ports();
    bind_window(filter.window, bindings);
    HALOPS_TRY(bind_product(planner, filter, kFirstFilter, variant, bindings));
    const Variant& form = variant.tile.matrix ? variant : as_pointwise(planner.target(), filter, variant, bindings);
    return launch_product(planner, filter, form, bindings, &form != &variant);
}

// With one input channel to a group, the weights have the same bytes as a depthwise filter's.
Result<Node> as_depthwise(const Node& node) {
    const auto& filter = node.as<Filter>();
    if (filter.in_per_group != 1 || (filter.groups == 1 && filter.out_per_group > 1))
        return unsupported("takes only groups of one input channel");
    return make_node(DepthwiseConv2dDesc{filter.desc, filter.out_per_group, filter.format});
}

Status plan_as_depthwise(Planner& planner) {
    HALOPS_LET(depthwise, as_depthwise(planner.node()));
    return planner.compute_instead(depthwise);
}

std::vector<Implementation> conv_implementations(const Node& node, const Target& target) {
    auto all = one_per_variant(target, "conv", node.output.desc.type, node.output.desc.layout, plan_conv);
    all.push_back({"as_depthwise", plan_as_depthwise});
    all.back().is_preferred = true;
    return all;
}

}  // namespace

template <>
OperatorDef detail::define_operator<Conv2dDesc>() {
    OperatorDef definition =
        definition_with("conv", {DataType::f32, DataType::f16, DataType::u8, DataType::s8}, conv_keys, conv_node);
    definition.implementations = conv_implementations;
    definition.choose_storage = [](const Node& node, const DeviceInfo& device) {
        const Result<Node> depthwise = as_depthwise(node);
        return choose_storage((depthwise.ok() ? *depthwise : node).as<Filter>(), device);
    };
    definition.prepare_for_tuning = [](Problem& problem) {
        auto& desc = std::get<Conv2dDesc>(problem);
        spread_outputs(desc, desc.weight_format, desc.kernel.h * desc.kernel.w * desc.input.shape.c / desc.groups);
    };
    return definition;
}

Status Conv2d::validate(const Conv2dDesc& desc) {
    return output_of(desc).status();
}

Result<TensorDesc> Conv2d::output_desc(const Conv2dDesc& desc) {
    return output_of(desc);
}

Result<Conv2d> Conv2d::create(const Context& context, cl_command_queue queue, const Conv2dDesc& desc,
                              const Weights& weights, const Options& options) {
    return create_as<Conv2d>(context, queue, desc, weights, options);
}

}  // namespace halops
