// The private operator `expanded_depthwise`: a 1x1 and a depthwise convolution, and perhaps squeeze-and-excite. One
// launch can run both convolutions and take the means, which leaves only the second launch of squeeze-and-excite.
#include "contract/expansion.h"
#include "runtime/operators/chain.h"
#include "runtime/operators/convolution/expansion.h"
#include "runtime/operators/convolution/squeeze_excite.h"
#include "runtime/operators/convolution/weights.h"

namespace halops::detail {
namespace {

struct ExpandedDepthwise {
    Expansion layers;
    std::optional<Task> gating;
};

void expanded_depthwise_keys(Keys& keys, ExpandedDepthwiseDesc& desc) {
    keys.extents(desc.input.shape);
    expansion_keys(keys, desc);
    keys.integer("squeezed", "channels", desc.squeezed_channels, 0);
    keys.steps("squeeze", desc.squeeze_ops, desc.input.type);
    keys.steps("gate", desc.gate_ops, desc.input.type);
}

Result<Task> expanded_depthwise_task(const ExpandedDepthwiseDesc& desc) {
    const bool is_gated = desc.squeezed_channels != 0;
    if (!is_gated && !(desc.squeeze_ops.empty() && desc.gate_ops.empty()))
        return invalid("squeeze, gate: they describe squeeze-and-excite, which needs squeezed");
    HALOPS_LET(layers, make_expansion(desc, is_gated ? View() : desc.output_view));
    const TensorDesc& filtered = layers.depthwise.output.desc;
    if (!is_gated) return expansion_task("expanded_depthwise", layers, filtered, ExpandedDepthwise{layers, {}});

    HALOPS_LET(gating, make_task(SqueezeExciteDesc{filtered, desc.output_view, desc.squeezed_channels, desc.has_bias,
                                                   desc.weight_order, desc.squeeze_ops, desc.gate_ops}));
    Task task = expansion_task("expanded_depthwise", layers, gating.output.desc, ExpandedDepthwise{layers, gating});
    add_filter_arrays(task, gating.as<Gated>().first.as<Filter>(), kSqueezeFilter);
    add_filter_arrays(task, gating.as<Gated>().second.as<Filter>(), kExciteFilter);
    return task;
}

Status plan_in_tiles(Planner& planner, const Variant& variant) {
    const auto& [layers, gating] = planner.task().as<ExpandedDepthwise>();
    const Tile& tile = variant.tile;
    const contract::Expansion shape(tile);
    const Port& filtered = layers.depthwise.output;
    const Dims& size = filtered.desc.shape;
    const int64_t runs = divide_up(size.c, tile.depth);

    Bindings bindings = planner.bind_ports();
    HALOPS_TRY(bind_expansion(planner, layers, variant, bindings));
    bindings.set("runs", runs);
    bindings.set("fixed_squeezes", gating.has_value());
    Work work = expansion_work(planner, layers, tile, 1);
    work.instructions.push_back({"filtered_writes", 1.0 * tile.patch_columns * tile.patch_rows});
    if (!gating) {
        bindings.set("first_packed_columns", 0);
        return planner.launch(variant, bindings, {}, work);
    }

    const auto& squeeze = gating->as<Gated>().first.as<Filter>();
    if (const int most = shape.items() * shape.vector; squeeze.out_channels() > most)
        return unsupported("takes at most ", most, " squeezed channels");
    HALOPS_LET(shares,
               make_shares(planner, *gating, runs * divide_up(size.h, tile.rows) * divide_up(size.w, tile.columns)));
    const Place between = planner.scratch(filtered.footprint.bytes());
    bindings.arrays["output"] = {between, filtered.footprint.axes};
    bindings.arrays["shares"] = shares;
    Packing packing = Packing::whole(squeeze, 4);
    packing.rows = runs * tile.depth;
    HALOPS_TRY(bind_weights(planner, squeeze, kSqueezeFilter, packing, WeightStorage::buffer, "first_", bindings));
    HALOPS_TRY(planner.launch(variant, bindings, {}, work));
    return launch_excite(planner, *gating, between, shares, kSqueezeFilter, kExciteFilter);
}

Status plan_layer_by_layer(Planner& planner) {
    const auto& [layers, gating] = planner.task().as<ExpandedDepthwise>();
    HALOPS_LET(expanded, compute_expansion(planner, layers));
    const Place filtered = gating ? planner.scratch(layers.depthwise.output.footprint.bytes()) : planner.output();
    HALOPS_TRY(planner.compute(layers.depthwise, {expanded, filtered}, given_arrays(planner, kFirstFilter),
                               planner.options().storage));
    if (!gating) return {};
    return planner.compute(*gating, {filtered, planner.output()},
                           given_arrays(planner, {kSqueezeFilter, kExciteFilter}), WeightStorage::automatic);
}

const PrivateOperator kExpandedDepthwise([] {
    OperatorDef definition = definition_with("expanded_depthwise", {DataType::f32, DataType::f16},
                                             expanded_depthwise_keys, expanded_depthwise_task);
    definition.implementations = [](const Task& task, const Target& target) {
        const TensorDesc& output = task.output.desc;
        auto all = free_of_storage_rule(
            one_per_variant(target, "expanded_depthwise", output.type, output.layout, plan_in_tiles));
        all.push_back({"layer_by_layer", plan_layer_by_layer});
        return all;
    };
    definition.general = "layer_by_layer";
    definition.always_has_workspace = true;
    definition.choose_storage = [](const Task& task, const DeviceInfo& device) {
        return choose_storage(task.as<ExpandedDepthwise>().layers.depthwise.as<Filter>(), device);
    };
    return definition;
}());

}  // namespace
}  // namespace halops::detail
