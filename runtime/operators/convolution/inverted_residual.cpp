// The private operator `inverted_residual`: three convolutions in one launch, or in two or three.
#include "contract/expansion.h"
#include "runtime/operators/chain.h"
#include "runtime/operators/convolution/expansion.h"
#include "runtime/operators/convolution/weights.h"
#include "runtime/operators/tiles.h"

namespace halops::detail {
namespace {

struct InvertedResidual {
    InvertedResidualDesc desc;
    Expansion layers;
    Task project;
};

void inverted_residual_keys(Keys& keys, InvertedResidualDesc& desc) {
    keys.extents(desc.input.shape);
    keys.integer("out", "channels", desc.out_channels);
    expansion_keys(keys, desc);
    keys.steps("post", desc.post_ops, desc.input.type);
}

Result<Task> inverted_residual_task(const InvertedResidualDesc& desc) {
    HALOPS_LET(layers, make_expansion(desc, {}));
    Conv2dDesc last{{layers.depthwise.output.desc, desc.output_view}, desc.out_channels};
    std::tie(last.has_bias, last.weight_order, last.post_ops) =
        std::tie(desc.has_bias, desc.weight_order, desc.post_ops);
    HALOPS_LET(project, make_task(last));

    Task task =
        expansion_task("inverted_residual", layers, project.output.desc, InvertedResidual{desc, layers, project});
    add_chain(task, desc.post_ops);
    add_filter_arrays(task, project.as<Filter>(), kSecondFilter);
    return task;
}

Work block_work(const Planner& planner, const InvertedResidual& block, const Tile& tile, int64_t steps) {
    const auto& project = block.project.as<Filter>();
    const contract::Projection shares(tile);
    const double sums = shares.turns * (tile.matrix ? 8 : 4 * shares.across);
    const double chunks = static_cast<double>(steps) * tile.depth / (tile.matrix ? contract::kWarp : 4);

    Work work = expansion_work(planner, block.layers, tile, steps);
    work.instructions.insert(work.instructions.end(), {{"projections", chunks * sums * (tile.matrix ? 0.5 : 4)},
                                                       {"projection_reads", chunks * (4 + shares.turns)},
                                                       {"writes", sums / 4}});
    work.registers += sums + (tile.matrix ? tile.depth / 2 : 0);
    work.least_registers += sums;
    work.bytes += static_cast<double>(project.terms() * project.out_channels() * bytes_of(project.input.type));
    return work;
}

Status plan_in_one_launch(Planner& planner, const Variant& variant) {
    const auto& block = planner.task().as<InvertedResidual>();
    const auto& project = block.project.as<Filter>();
    const Tile& tile = variant.tile;
    HALOPS_TRY(check_sum_length(project, tile, longest_unblocked_sum(project, tile)));
    const contract::Projection shares(tile);
    const int pixels = shares.shares * shares.turns * (tile.matrix ? contract::kFragmentPixels : 1);
    HALOPS_TRY(check_tile_overhang(planner.task(), {divide_up(pixels, tile.columns), tile.columns}));
    Bindings bindings = planner.bind_ports();
    HALOPS_TRY(bind_expansion(planner, block.layers, variant, bindings));

    const int64_t steps = divide_up(project.in_per_group, tile.depth);
    const Packing packing{tile.channels,
                          divide_up(project.out_channels(), tile.channels),
                          1,
                          steps * tile.depth / (tile.matrix ? 2 : 1),
                          tile.matrix,
                          tile.matrix ? contract::fragment_order : contract::plain_order};
    bindings.set("steps", steps);
    HALOPS_TRY(bind_filter(planner, project, kSecondFilter, packing, variant, 4, bindings));
    return planner.launch(variant, bindings, {}, block_work(planner, block, tile, steps));
}

// Runs the rest of the block on what the first layers have left at `between`.
Status finish_block(Planner& planner, const Result<Task>& rest, Place between, const std::vector<Place>& arrays,
                    WeightStorage storage) {
    HALOPS_TRY(rest.status());
    std::vector<Place> bound = planner.ports();
    bound[0] = between;
    return planner.compute(*rest, bound, arrays, storage);
}

Status plan_expand_first(Planner& planner) {
    const auto& [desc, layers, project] = planner.task().as<InvertedResidual>();
    HALOPS_LET(expanded, compute_expansion(planner, layers));
    SeparableConv2dDesc rest{desc, desc.out_channels, 1, desc.mid_ops};
    rest.input = layers.expand.output.desc;
    return finish_block(planner, make_task(rest, planner.task().tail), expanded,
                        given_arrays(planner, {kFirstFilter, kSecondFilter}), planner.options().storage);
}

Status plan_project_last(Planner& planner) {
    const auto& [desc, layers, project] = planner.task().as<InvertedResidual>();
    ExpandedDepthwiseDesc first{desc};
    first.output_view = {};
    first.post_ops.clear();
    HALOPS_LET(front, make_task(first, std::nullopt));
    const Place filtered = planner.scratch(front.output.footprint.bytes());
    HALOPS_TRY(planner.compute(front, {Planner::input(), filtered},
                               given_arrays(planner, {kExpandFilter, kFirstFilter}), planner.options().storage));
    // Otherwise `expand_first` is the same, and keeps a tuning file's entry for the separable block in force.
    if (planner.program().launches.size() > 1) return unsupported("its first two layers would not be one launch");
    const Conv2dDesc rest{project.as<Filter>().desc, desc.out_channels};
    return finish_block(planner, make_task(rest, planner.task().tail), filtered, given_arrays(planner, kSecondFilter),
                        WeightStorage::automatic);
}

const PrivateOperator kInvertedResidual([] {
    OperatorDef definition = definition_with("inverted_residual", {DataType::f32, DataType::f16},
                                             inverted_residual_keys, inverted_residual_task);
    definition.tail = tail_or_post_ops<InvertedResidualDesc>();
    definition.implementations = [](const Task& task, const Target& target) {
        const TensorDesc& output = task.output.desc;
        auto all = free_of_storage_rule(
            one_per_variant(target, "inverted_residual", output.type, output.layout, plan_in_one_launch));
        all.push_back({"expand_first", plan_expand_first});
        all.push_back({"project_last", plan_project_last});
        return all;
    };
    definition.general = "expand_first";
    definition.always_has_workspace = true;
    definition.choose_storage = [](const Task& task, const DeviceInfo& device) {
        return choose_storage(task.as<InvertedResidual>().layers.depthwise.as<Filter>(), device);
    };
    return definition;
}());

}  // namespace
}  // namespace halops::detail
