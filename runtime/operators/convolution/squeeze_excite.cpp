// Squeeze-and-excite: a mean, two 1x1 tasks and a product, one after the other or in the two launches of
// generators/squeeze_excite.cpp.
#include "runtime/operators/convolution/squeeze_excite.h"

#include <algorithm>

#include "runtime/operators/chain.h"
#include "runtime/operators/convolution/weights.h"
#include "runtime/operators/tiles.h"

namespace halops {

using namespace detail;

namespace {

void squeeze_excite_keys(Keys& keys, SqueezeExciteDesc& desc) {
    keys.extents(desc.input.shape);
    keys.integer("squeezed", "channels", desc.squeezed_channels);
    keys.word("bias", desc.has_bias, std::optional(true));
    keys.format(desc.input);
    keys.word("weights", desc.weight_order, std::optional(WeightOrder::oihw), false);
    keys.steps("mid", desc.mid_ops, desc.input.type);
    keys.steps("gate", desc.gate_ops, desc.input.type);
    keys.steps("post", desc.post_ops, desc.input.type);
}

Result<Task> layer_task(const SqueezeExciteDesc& desc, int64_t from, int64_t to, const std::vector<PostOp>& chain) {
    Conv2dDesc layer{{TensorDesc::nhwc(desc.input.type, desc.input.shape.n, 1, 1, from)}, to};
    std::tie(layer.has_bias, layer.weight_order, layer.post_ops) = std::tie(desc.has_bias, desc.weight_order, chain);
    return make_task(layer);
}

Result<Task> squeeze_excite_task(const SqueezeExciteDesc& desc) {
    const Dims& shape = desc.input.shape;
    const TensorDesc output{desc.input.type, desc.input.layout, shape, desc.output_view};
    HALOPS_TRY(validate_tensor("input", desc.input));
    HALOPS_TRY(check_type(desc.input.type, {DataType::f32, DataType::f16}));
    HALOPS_TRY(validate_tensor("output", output));
    HALOPS_TRY(check_range("squeezed channels", desc.squeezed_channels, 1, kByteLimit));
    HALOPS_TRY(validate_activations(desc.mid_ops, output, "mid-op"));
    HALOPS_TRY(validate_activations(desc.gate_ops, output, "gate-op"));
    HALOPS_TRY(validate_chain(desc.post_ops, output));
    if (desc.post_ops.size() >= kMaxPostOps ||
        std::count_if(desc.post_ops.begin(), desc.post_ops.end(), has_operand) >= kMaxOperands) {
        return unsupported("post-ops: the gate's product leaves room for ", kMaxPostOps - 1, " of them, and for ",
                           kMaxOperands - 1, " with a tensor operand");
    }

    ReduceDesc means{desc.input};
    std::tie(means.kind, means.axes) = std::pair{ReduceKind::mean, Axes::pixels()};
    means.output_type = DataType::f32;
    HALOPS_LET(mean, make_task(means));
    HALOPS_LET(first, layer_task(desc, shape.c, desc.squeezed_channels, desc.mid_ops));
    HALOPS_LET(second, layer_task(desc, desc.squeezed_channels, shape.c, desc.gate_ops));

    Task task = task_with({{"input", desc.input}}, output, Gated{desc, mean, first, second}, "excite");
    add_chain(task, desc.post_ops);
    add_filter_arrays(task, first.as<Filter>(), kFirstFilter);
    add_filter_arrays(task, second.as<Filter>(), kSecondFilter);
    return task;
}

// How one launch cuts an image's pixels: into so many parts, of so many steps.
struct Cut {
    int64_t parts, steps;

    Cut(const Dims& shape, const Tile& tile, int64_t most_parts) {
        const int64_t all = divide_up(shape.h * shape.w, int64_t{tile.columns} * tile.slices);
        steps = divide_up(all, std::max<int64_t>(most_parts, 1));
        parts = divide_up(all, steps);
    }
};

// Both kernels work like a reduction over rows, so they use its cost weights. `small_reads` counts one work item's
// reads of weights and shares.
Work block_work(const Tile& tile, const TensorDesc& tensor, const Cut& cut, double tensors, double small_reads) {
    const auto turns = static_cast<double>(cut.steps * tile.columns);
    const auto lines = static_cast<double>(bytes_of(tensor.type));
    Work work{"rows",
              {{"accesses", tensors * turns + small_reads},
               {"lines", tensors * turns * lines + small_reads},
               {"elements", tensors * turns * tile.channels + small_reads},
               {"rounds", 3},
               {"joined", 3.0 * tile.channels}},
              static_cast<double>(cut.steps) + 3,
              32.0 + tile.columns * tile.channels,
              tensors * static_cast<double>(tensor.bytes())};
    work.least_registers = 16 + 2.0 * tile.columns * tile.channels;
    return work;
}

// What both launches bind. `task` is squeeze-and-excite's, and its input lies at `image`.
class InBlocks {
public:
    InBlocks(Planner& planner, const Task& task, const Tile& tile)
        : channels(int64_t{tile.channels} * tile.threads),
          across(divide_up(task.output.desc.shape.c, channels)),
          planner_(planner),
          task_(task),
          tile_(tile) {
        const int64_t resident = static_cast<int64_t>(planner.target().profile->unit.items) / items() *
                                 std::max(planner.target().device.compute_units, 1);
        filling = divide_up(resident / 2, across * task.output.desc.shape.n);
    }

    Status check(const Variant& variant) const {
        HALOPS_TRY(check_lanes(task_, tile_, tile_.channels));
        HALOPS_TRY(check_input_image(variant, task_, planner_.target(), planner_.options()));
        if (squeezed() > items()) return unsupported("takes at most ", items(), " squeezed channels");
        Tile overhang;  // The last block's pixels may lie so many rows past an image's start.
        overhang.rows = static_cast<int>(2 * task_.output.desc.shape.h) + tile_.columns * tile_.slices;
        for (const Port& port : task_.inputs) HALOPS_TRY(check_rows(port.desc, overhang));
        return check_rows(task_.output.desc, overhang);
    }

    Status bind(Place image, const BoundArray& shares, const FilterArrays& first_arrays,
                const FilterArrays& second_arrays) {
        const auto& [desc, mean, first, second] = task_.as<Gated>();
        bindings_ = planner_.bind_ports();
        bindings_.arrays["input"] = {image, task_.inputs[0].footprint.axes};
        bindings_.arrays["shares"] = shares;
        shares_per_image_ = shares.axes[1].extent / desc.input.shape.n;
        bindings_.set("shares_per_image", shares_per_image_);
        for (const auto& [layer, arrays, prefix] :
             {std::tuple{&first, first_arrays, "first_"}, std::tuple{&second, second_arrays, "second_"}}) {
            const auto& filter = layer->as<Filter>();
            HALOPS_TRY(bind_weights(planner_, filter, arrays, Packing::whole(filter, tile_.channels),
                                    WeightStorage::buffer, prefix, bindings_));
        }
        bindings_.set_hook("mid", tail_of(first));
        bindings_.set_hook("gate", tail_of(second));
        bind_tail(task_, tail_of(task_), tile_.channels, bindings_);
        return {};
    }

    Status squeeze(const Variant& variant, const Cut& cut) { return launch(variant, cut, {"squeeze"}, 1, channels); }

    Status excite(const Variant& variant) {
        return launch(variant, {task_.output.desc.shape, tile_, filling}, {task_.kernel_name},
                      1 + static_cast<double>(task_.inputs.size()), shares_per_image_ + channels);
    }

    const int64_t channels, across;  // A block's channels, and how many blocks cover them all.
    int64_t filling;                 // The parts of an image that would keep the device busy.

private:
    int64_t items() const { return int64_t{tile_.threads} * tile_.slices; }
    int64_t squeezed() const { return task_.as<Gated>().desc.squeezed_channels; }

    Status launch(const Variant& variant, const Cut& cut, KernelOptions kernel, double tensors, int64_t reads) {
        bindings_.set("parts", cut.parts);
        bindings_.set("steps", cut.steps);
        const double busy = static_cast<double>(squeezed()) / static_cast<double>(items());
        return planner_.launch(variant, bindings_, std::move(kernel),
                               block_work(tile_, task_.output.desc, cut, tensors, busy * static_cast<double>(reads)));
    }

    Planner& planner_;
    const Task& task_;
    const Tile& tile_;
    Bindings bindings_;
    int64_t shares_per_image_ = 0;
};

Status plan_in_blocks(Planner& planner, const Variant& squeeze, const Variant& excite) {
    // Every block of the second launch reads all of its image's shares. The sums of the first stay short enough for
    // f32.
    constexpr int64_t kUsualShares = 32, kMostTerms = 128;
    const Task& task = planner.task();
    const Tile& tile = excite.tile;
    const Dims& shape = task.output.desc.shape;
    InBlocks blocks(planner, task, tile);
    for (const Variant* variant : {&squeeze, &excite}) HALOPS_TRY(blocks.check(*variant));

    const int64_t shortening = divide_up(shape.h * shape.w, kMostTerms / tile.columns * tile.columns * tile.slices);
    const Cut summed(shape, tile, std::max(std::min(blocks.filling, kUsualShares / blocks.across), shortening));
    HALOPS_LET(shares, make_shares(planner, task, blocks.across * summed.parts));
    HALOPS_TRY(blocks.bind(Planner::input(), shares, kFirstFilter, kSecondFilter));
    HALOPS_TRY(blocks.squeeze(squeeze, summed));
    return blocks.excite(excite);
}

// Returns where its result is.
Result<Place> compute_layer_in_f32(Planner& planner, const Filter& layer, const FilterArrays& arrays, Place input) {
    std::vector<Place> constants = given_arrays(planner, arrays);
    for (size_t i = 0; i < constants.size() && layer.input.type == DataType::f16; ++i) {
        HALOPS_LET(floats, pack_values(planner, DataType::f16, layer.out_channels() * (i == 0 ? layer.terms() : 1),
                                       constants[i]));
        constants[i] = floats;
    }
    Conv2dDesc desc{layer.desc, layer.out_channels()};
    desc.input.type = DataType::f32;
    HALOPS_LET(task, make_task(desc));
    const Place output = planner.scratch(task.output.footprint.bytes());
    HALOPS_TRY(planner.compute(task, {input, output}, constants, WeightStorage::automatic));
    return output;
}

// The input times the gates, and then the tail.
Result<Task> scaling_task(const Task& task) {
    const SqueezeExciteDesc& desc = task.as<Gated>().desc;
    const Expression tail = tail_of(task);
    const Dims& shape = desc.input.shape;
    Fusion scaling{Expression({DataType::f32, DataType::f32}),
                   {Operand::of({DataType::f32, desc.input.layout, {shape.n, 1, 1, shape.c}})}};
    std::vector<Term> inputs = {scaling.expression.add({StepKind::mul, {Term::input(0), Term::input(1)}})};
    for (size_t i = 1; i < tail.inputs().size(); ++i) {
        inputs.push_back(scaling.expression.add_input(tail.inputs()[i]));
        scaling.operands.push_back(task.tail->operands[i - 1]);
    }
    scaling.expression.append(tail, inputs);
    return make_task(PostOpsDesc{desc.input, desc.output_view}, scaling);
}

// All between the first launch and the last is f32: a gate multiplies a whole channel, and would magnify each rounding.
Status plan_four_launches(Planner& planner) {
    const auto& [desc, mean, first, second] = planner.task().as<Gated>();
    const Place means = planner.scratch(mean.output.footprint.bytes());
    HALOPS_TRY(planner.compute(mean, {Planner::input(), means}, {}, WeightStorage::automatic));
    HALOPS_LET(squeezed, compute_layer_in_f32(planner, first.as<Filter>(), kFirstFilter, means));
    HALOPS_LET(gates, compute_layer_in_f32(planner, second.as<Filter>(), kSecondFilter, squeezed));
    std::vector<Place> bound = planner.ports();
    bound.insert(bound.begin() + 1, gates);
    HALOPS_LET(product, scaling_task(planner.task()));
    return planner.compute(product, bound, {}, WeightStorage::automatic);
}

std::vector<Implementation> squeeze_excite_implementations(const Task& task, const Target& target) {
    std::vector<Implementation> all;
    for (const Implementation& last :
         one_per_variant(target, "squeeze_excite", task.output.desc.type, task.output.desc.layout, nullptr)) {
        const Variant *excite = last.variant, *squeeze = find_namesake(target, "squeeze", *excite);
        if (squeeze != nullptr)
            all.push_back({last.name, [=](Planner& planner) { return plan_in_blocks(planner, *squeeze, *excite); }});
    }
    all.push_back({"four_launches", plan_four_launches});
    return all;
}

}  // namespace

Result<BoundArray> detail::make_shares(Planner& planner, const Task& gating, int64_t count) {
    const SqueezeExciteDesc& desc = gating.as<Gated>().desc;
    const int64_t squeezed = desc.squeezed_channels,
                  most = longest_unblocked_sum(gating.as<Gated>().first.as<Filter>(), {});
    if (count > most) return unsupported("its ", count, " blocks to an image are over its limit of ", most);
    const int64_t bytes = saturating_product({4, squeezed, count, desc.input.shape.n});
    if (bytes >= kByteLimit) return unsupported("the shares of its blocks are over the limit of 2 GiB");
    return BoundArray{planner.scratch(bytes), {{squeezed, 1}, {count * desc.input.shape.n, squeezed}}};
}

Status detail::launch_excite(Planner& planner, const Task& gating, Place image, const BoundArray& shares,
                             const FilterArrays& first, const FilterArrays& second) {
    const auto launch = [&](Planner& into, const Variant& variant) {
        InBlocks blocks(into, gating, variant.tile);
        HALOPS_TRY(blocks.check(variant));
        HALOPS_TRY(blocks.bind(image, shares, first, second));
        return blocks.excite(variant);
    };
    Result<const Variant*> best = unsupported("this build has no schedule for squeeze-and-excite");
    double least_us = HUGE_VAL;
    const TensorDesc& output = gating.output.desc;
    for (const Implementation& way :
         one_per_variant(planner.target(), "squeeze_excite", output.type, output.layout, nullptr)) {
        if (way.variant->tile.input_image) continue;
        Planner trial = planner;
        const Status planned = launch(trial, *way.variant);
        if (!planned.ok() && !best.ok()) best = planned;
        if (planned.ok() && trial.program().estimate_us() < least_us)
            std::tie(best, least_us) = std::pair{way.variant, trial.program().estimate_us()};
    }
    HALOPS_TRY(best.status());
    return launch(planner, **best);
}

template <>
OperatorDef detail::define_operator<SqueezeExciteDesc>() {
    OperatorDef definition =
        definition_with("squeeze_excite", {DataType::f32, DataType::f16}, squeeze_excite_keys, squeeze_excite_task);
    definition.tail = tail_or_post_ops<SqueezeExciteDesc>();
    definition.implementations = squeeze_excite_implementations;
    definition.general = "four_launches";
    definition.always_has_workspace = true;
    definition.choose_storage = [](const Task& /*task*/, const DeviceInfo& /*device*/) {
        return StorageChoice{WeightStorage::buffer, "squeeze-and-excite has no texture schedule"};
    };
    return definition;
}

Status SqueezeExcite::validate(const SqueezeExciteDesc& desc) {
    return output_of(desc).status();
}

Result<TensorDesc> SqueezeExcite::output_desc(const SqueezeExciteDesc& desc) {
    return output_of(desc);
}

Result<SqueezeExcite> SqueezeExcite::create(const Context& context, cl_command_queue queue,
                                            const SqueezeExciteDesc& desc, const Weights& weights,
                                            const Options& options) {
    return create_as<SqueezeExcite>(context, queue, desc, weights, options);
}

}  // namespace halops
