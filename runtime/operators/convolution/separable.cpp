// Separable convolution: a depthwise task and a 1x1 one, fused or one after the other.
#include <cmath>

#include "runtime/operators/chain.h"
#include "runtime/operators/convolution/product.h"
#include "runtime/operators/convolution/weights.h"
#include "runtime/operators/post_op_forms.h"

namespace halops {

using namespace detail;

namespace {

struct Stages {
    Task depthwise, pointwise;
};

void separable_keys(Keys& keys, SeparableConv2dDesc& desc) {
    keys.extents(desc.input.shape);
    keys.integer("out", "channels", desc.out_channels);
    keys.integer("multiplier", "count", desc.multiplier, 1);
    filter_keys(keys, desc);
    keys.steps("mid", desc.mid_ops, desc.input.type);
    keys.steps("post", desc.post_ops, desc.input.type);
}

Result<Stages> make_stages(const SeparableConv2dDesc& desc) {
    HALOPS_TRY(validate_tensor("input", desc.input));
    HALOPS_TRY(check_type(desc.input.type, {DataType::f32, DataType::f16}));
    HALOPS_TRY(validate_activations(desc.mid_ops, desc.input, "mid-op"));

    DepthwiseConv2dDesc first{desc, desc.multiplier};
    first.output_view = {};
    first.post_ops = desc.mid_ops;
    const auto depthwise = make_task(first);
    HALOPS_TRY(with_prefix("depthwise stage: ", depthwise.status()));

    Conv2dDesc second{{depthwise->output.desc, desc.output_view}, desc.out_channels};
    second.has_bias = desc.has_bias;
    second.weight_order = desc.weight_order;
    second.post_ops = desc.post_ops;
    HALOPS_LET(pointwise, make_task(second));
    return Stages{*depthwise, pointwise};
}

Result<Task> separable_task(const SeparableConv2dDesc& desc) {
    HALOPS_LET(stages, make_stages(desc));
    std::string name = concat("separable_", desc.kernel.h, "x", desc.kernel.w);
    for (const PostOp& step : desc.mid_ops) name += concat("_", name_of(step.kind()));
    Task task = task_with({{"input", desc.input}}, stages.pointwise.output.desc, stages, name + "_1x1");
    add_chain(task, desc.post_ops);
    add_filter_arrays(task, stages.depthwise.as<Filter>(), kFirstFilter);
    add_filter_arrays(task, stages.pointwise.as<Filter>(), kSecondFilter);
    if (desc.input.type == DataType::f16) task.tolerance *= 2;  // Two launches round twice.
    return task;
}

Work fused_work(const Planner& planner, const Filter& first, const Filter& second, const Tile& tile) {
    const auto taps = static_cast<double>(first.window.taps());
    const double pixels = tile.patch_columns * tile.patch_rows;
    const double reads = tile.kernel == 0 ? pixels * taps
                                          : ((tile.patch_columns - 1) * tile.stride + tile.kernel) *
                                                ((tile.patch_rows - 1) * tile.stride + tile.kernel);
    // How many patches, of four channels each, a work item filters in one step.
    const double in_tile = tile.depth / 4.0 * tile.columns / pixels;
    const double turns = tile.local ? std::ceil(in_tile / tile.threads) : in_tile;

    Work work = product_work(planner, second, tile, 0);
    const double patches = work.steps * turns;
    work.family = "separable";
    work.instructions.insert(work.instructions.end(),
                             {{"filter_multiply_adds", patches * 4 * pixels * taps},
                              {"filter_reads", patches * (reads * (tile.aligned_input ? 1 : 4) + taps)},
                              {"filter_addresses", planner.options().specialize ? 0 : patches * reads},
                              {"filter_steps", patches * (tile.kernel == 0 ? taps : 1)},
                              {"strided_reads", first.window.stride.h > 1 ? patches * reads : 0},
                              {"widened", first.input.type == DataType::f16 ? patches * (reads + taps) : 0}});
    work.registers += 2 * (tile.kernel == 0 ? pixels : reads);
    // With a window of any size, each pixel has its place under it beside its four sums.
    work.least_registers += turns * (tile.kernel == 0 ? (4 + 7) * pixels : 4 * reads);
    return work;
}

Status plan_fused(Planner& planner, const Variant& variant) {
    const auto& stages = planner.task().as<Stages>();
    const auto& first = stages.depthwise.as<Filter>();
    const auto& second = stages.pointwise.as<Filter>();
    const Tile& tile = variant.tile;
    HALOPS_TRY(check_fixed_window(first.window, tile));
    HALOPS_TRY(check_reach(first.window, first.input, tile, tile.patch_columns, tile.patch_rows));
    HALOPS_TRY(check_sum_length(first, tile, kLongestPlainSum));
    if (tile.aligned_input && first.multiplier != 1) return unsupported("takes only multiplier 1");

    Bindings bindings = planner.bind_ports();

    bind_window(first.window, bindings);
    bindings.set("multiplier", first.multiplier);
    bindings.set_hook("mid", tail_of(stages.depthwise));
    HALOPS_TRY(bind_weights(planner, first, kFirstFilter, Packing::whole(first, 4), WeightStorage::buffer, "depthwise_",
                            bindings));
    HALOPS_TRY(bind_product(planner, second, kSecondFilter, variant, bindings));
    return planner.launch(variant, bindings, {}, fused_work(planner, first, second, tile));
}

Status plan_two_launches(Planner& planner) {
    const auto& [depthwise, pointwise] = planner.task().as<Stages>();
    const Place between = planner.scratch(depthwise.output.footprint.bytes());
    const WeightStorage storage = planner.options().storage;
    HALOPS_TRY(planner.compute(depthwise, {Planner::input(), between}, given_arrays(planner, kFirstFilter), storage));

    std::vector<Place> bound = planner.ports();
    bound[0] = between;
    const auto& filter = pointwise.as<Filter>();
    HALOPS_LET(second, make_task(Conv2dDesc{filter.desc, filter.out_channels()}, planner.task().tail));
    // A texture that was asked for is for the depthwise weights, as it is for a depthwise operator.
    return planner.compute(second, bound, given_arrays(planner, kSecondFilter),
                           storage == WeightStorage::texture ? WeightStorage::automatic : storage);
}

std::vector<Implementation> separable_implementations(const Task& task, const Target& target) {
    auto all = free_of_storage_rule(
        one_per_variant(target, "separable", task.output.desc.type, task.output.desc.layout, plan_fused));
    all.push_back({"two_launches", plan_two_launches});
    return all;
}

}  // namespace

template <>
OperatorDef detail::define_operator<SeparableConv2dDesc>() {
    OperatorDef definition =
        definition_with("separable", {DataType::f32, DataType::f16}, separable_keys, separable_task);
    definition.tail = tail_or_post_ops<SeparableConv2dDesc>();
    definition.implementations = separable_implementations;
    definition.general = "two_launches";
    definition.always_has_workspace = true;
    definition.choose_storage = [](const Task& task, const DeviceInfo& device) {
        return choose_storage(task.as<Stages>().depthwise.as<Filter>(), device);
    };
    return definition;
}

Status SeparableConv2d::validate(const SeparableConv2dDesc& desc) {
    return output_of(desc).status();
}

Result<TensorDesc> SeparableConv2d::output_desc(const SeparableConv2dDesc& desc) {
    return output_of(desc);
}

Result<SeparableConv2d> SeparableConv2d::create(const Context& context, cl_command_queue queue,
                                                const SeparableConv2dDesc& desc, const Weights& weights,
                                                const Options& options) {
    return create_as<SeparableConv2d>(context, queue, desc, weights, options);
}

}  // namespace halops
