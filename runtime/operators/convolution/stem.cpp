#include "runtime/operators/convolution/stem.h"

#include <algorithm>

#include "contract/stem.h"
#include "runtime/operators/chain.h"
#include "runtime/operators/convolution/matrix_units.h"
#include "runtime/operators/convolution/weights.h"
#include "runtime/operators/elementwise.h"
#include "runtime/operators/fusion_text.h"
#include "runtime/operators/storage_types.h"
#include "runtime/operators/tiles.h"

namespace halops::detail {
namespace {

void stem_keys(Keys& keys, StemDesc& desc) {
    keys.extents(desc.input.shape);
    keys.integer("out", "channels", desc.out_channels);
    window_keys(keys, desc);
    keys.word("bias", desc.has_bias, std::optional(true));
    keys.word("type", desc.input.type);
    keys.word("in_layout", desc.head_layout);
    keys.word("weights", desc.weight_order, std::optional(WeightOrder::oihw), false);
    expression_key(keys, desc.head,
                   {"read(full)", "read(full:f16)",
                    "read(full:u8:0.02:100);read(channel);read(channel:f16);sub(x0,x1);mul(v0,x2)"});
    keys.steps("post", desc.post_ops, desc.input.type);
}

// Its attributes are the convolution's filter, as a plain convolution's are.
Result<Task> stem_task(const StemDesc& desc) {
    HALOPS_TRY(check_type(desc.input.type, {DataType::f16}));
    HALOPS_TRY(check_enumerator("in_layout", desc.head_layout));
    HALOPS_LET(channels, in_groups(desc.input, desc.out_channels, 1, {}));
    HALOPS_LET(filter, complete_filter(desc, channels));
    const auto& [expression, operands] = std::tie(desc.head.expression, desc.head.operands);
    if (operands.size() > contract::kMostHeadInputs)
        return unsupported("expression: it may read at most ", contract::kMostHeadInputs, " operands");
    HALOPS_TRY(with_prefix("expression: ", check_result(expression, storage_of(desc.input))));
    HALOPS_LET(ports, operand_ports(operands, {desc.input.type, desc.head_layout, desc.input.shape}, real_types()));

    Task task = filter_task("stem", filter);
    task.inputs.erase(task.inputs.begin());
    task.inputs.insert(task.inputs.begin(), ports.begin(), ports.end());
    return task;
}

// The axes of an input, as (channel, x, y, batch) of the convolution's own.
std::vector<Axis> axes_under(const Task& task, size_t input) {
    return broadcast_to(axes(task.inputs[input].desc), axes(task.as<Filter>().input));
}

// The kernel's `input` is the one operand that varies from pixel to pixel, wherever the expression has it. If none
// varies, it is the last.
Status bind_stem_head(const Task& task, const Expression& head, Bindings& bindings) {
    std::vector<size_t> positions;
    size_t others = 0;
    for (size_t i = 0; i < head.inputs().size(); ++i) {
        const Dims& shape = task.inputs[i].desc.shape;
        const bool is_last_chance = others == i && i + 1 == head.inputs().size();
        const bool is_image = shape.h * shape.w > 1 || is_last_chance;
        if (is_image && others < i) return unsupported("takes only one operand that varies from pixel to pixel");
        positions.push_back(is_image ? 0 : ++others);
    }
    for (size_t i = 0; i < contract::kMostHeadInputs; ++i)
        bind_storage_type(contract::kInputNames[i], DataType::f32, {}, bindings);
    for (size_t i = 0; i < positions.size(); ++i) {
        const char* name = contract::kInputNames[positions[i]];
        bindings.arrays[name] = {Planner::input(i), axes_under(task, i)};
        bind_storage_type(name, task.inputs[i].desc.type, task.inputs[i].desc.quantization, bindings);
    }
    if (!head.steps().empty() || positions.size() > 1) bindings.hooks.emplace("head", Hook{head, positions});
    return {};
}

Work stem_work(const Task& task, const Tile& tile, int64_t turns, int64_t slabs, int64_t chunks) {
    const double fragments = 1.0 * tile.channels / contract::kFragmentChannels,
                 pixel_fragments = 1.0 * tile.columns / contract::kFragmentPixels;
    const double sums = 4 * fragments * pixel_fragments;
    const auto steps = static_cast<double>(slabs * chunks);
    const double outputs = static_cast<double>(slabs) * sums;
    Work work;
    work.family = "stem";
    work.instructions = {{"staged", static_cast<double>(turns * task.as<Filter>().in_per_group)},
                         {"products", steps * sums / 2},
                         {"weight_reads", steps * 2 * fragments},
                         {"local_reads", steps * pixel_fragments},
                         {"outputs", outputs},
                         {"writes", outputs / contract::stem_lanes(tile)}};
    work.steps = steps;
    work.registers = 32 + sums + 8 * fragments;
    work.bytes = task.bytes();
    work.stages_operands = true;
    return work;
}

Status plan_stem(Planner& planner, const Variant& variant) {
    using namespace contract;
    const Task& task = planner.task();
    const auto& filter = task.as<Filter>();
    const Window& window = filter.window;
    const Tile& tile = variant.tile;
    if (filter.groups != 1 || filter.in_per_group > kStemChannels)
        return unsupported("takes at most ", kStemChannels, " input channels, and no groups");
    if (!is_aligned(filter.output, stem_lanes(tile)))
        return unsupported("needs the output's channels, strides and offset in multiples of ", stem_lanes(tile));

    const auto reach = [&](int64_t outputs, int64_t Size2d::*side) {
        return (outputs - 1) * window.stride.*side + (window.kernel.*side - 1) * window.dilation.*side + 1;
    };
    const int64_t width = reach(tile.patch_columns, &Size2d::w), height = reach(stem_rows(tile), &Size2d::h);
    const int64_t words = window.taps() * terms_per_tap(filter, tile), chunks = divide_up(words, kChunkWords);
    // Terms that fill the last chunk need a place of zeros.
    const int64_t room = stem_places(tile) - (words % kChunkWords != 0 ? 1 : 0);
    if (width * height > room)
        return unsupported("the input under its tile, ", height, "x", width, ", is over its limit of ", room,
                           " pixels");
    for (size_t i = 0; i < task.first_tail_operand(); ++i)
        HALOPS_TRY(check_overhang(task.inputs[i].desc, {height + window.before.h, width + window.before.w}));
    HALOPS_TRY(check_tile_overhang(task, {stem_rows(tile), tile.patch_columns}));

    Bindings bindings = planner.bind_ports();
    HALOPS_TRY(bind_matrix_form(planner, Instruction::matrix_f16, variant,
                                2 * kStemChannels * stem_places(tile) + kExchangeBytes * stem_items(tile), bindings));
    const auto* stem = std::any_cast<StemDesc>(&task.spec.desc);
    HALOPS_TRY(bind_stem_head(task, stem != nullptr ? stem->head.expression : Expression(), bindings));
    bind_window(window, bindings);
    bind_tail(task, tail_of(task), stem_lanes(tile), bindings);
    const int64_t slabs = divide_up(filter.out_per_group, tile.channels);
    const int64_t turns = divide_up(width * height, stem_items(tile));
    const Packing packing{kStemBlock,    divide_up(slabs * tile.channels, kStemBlock), 1, chunks * kChunkWords, true,
                          fragment_order};
    HALOPS_TRY(bind_weights(planner, filter, kFirstFilter, packing, WeightStorage::buffer, "", bindings));
    bindings.set("patch_width", width);
    bindings.set("patch_height", height);
    bindings.set("fixed_channels", filter.in_per_group);
    bindings.set("fixed_has_two_words", terms_per_tap(filter, tile) == 2);
    bindings.set("fixed_turns", turns);
    bindings.set("fixed_chunks", chunks);
    bindings.set("fixed_slabs", slabs);
    return planner.launch(variant, bindings, {}, stem_work(task, tile, turns, slabs, chunks));
}

// The launch that stores the expression's result.
Result<Task> head_task(const Task& task, const StemDesc& desc) {
    const TensorDesc& first = task.inputs[0].desc;
    if (desc.head.expression.steps().empty() && desc.head.operands.size() == 1 && first.type == desc.input.type &&
        first.shape == desc.input.shape)
        return make_task(CopyDesc::to_layout(first, Layout::nhwc));
    ElementwiseDesc head{desc.input, desc.head};
    std::vector<TensorDesc> inputs;
    for (size_t i = 0; i < head.fusion.operands.size(); ++i) inputs.push_back(task.inputs[i].desc);
    if (desc.head_layout == Layout::nhwc) return elementwise_task_of(head, inputs);

    // No view in the output's layout can say how these operands lie.
    Walks walks;
    for (size_t i = 0; i < inputs.size(); ++i) {
        walks.push_back(axes_under(task, i));
        inputs[i].layout = Layout::nhwc;
        inputs[i].view.strides = head.fusion.operands[i].view.strides = {};
    }
    walks.push_back(axes(desc.input));
    HALOPS_LET(dense, elementwise_task_of(head, inputs));
    return with_walks(std::move(dense), std::move(walks));
}

Status plan_head_then_conv(Planner& planner) {
    const Task& task = planner.task();
    const auto& desc = std::any_cast<const StemDesc&>(task.spec.desc);
    const std::vector<Place> ports = planner.ports();
    const auto after_head = ports.begin() + static_cast<ptrdiff_t>(desc.head.operands.size());
    HALOPS_LET(head, head_task(task, desc));
    const Place between = planner.scratch(head.output.footprint.bytes());
    std::vector<Place> bound(ports.begin(), after_head);
    bound.push_back(between);
    HALOPS_TRY(planner.compute(head, bound, {}, WeightStorage::automatic));

    bound = {between};
    bound.insert(bound.end(), after_head, ports.end());
    HALOPS_LET(conv, make_task(static_cast<const Conv2dDesc&>(desc), task.tail));
    return planner.compute(conv, bound, given_arrays(planner, kFirstFilter), planner.options().storage);
}

const PrivateOperator kStem([] {
    OperatorDef definition = definition_with("stem", {DataType::f16}, stem_keys, stem_task);
    definition.tail = tail_or_post_ops<StemDesc>();
    definition.implementations = [](const Task& task, const Target& target) {
        std::vector<Implementation> all = free_of_storage_rule(stem_variants(task, target));
        all.push_back({"two_launches", plan_head_then_conv});
        return all;
    };
    definition.general = "two_launches";
    definition.always_has_workspace = true;
    definition.choose_storage = [](const Task& task, const DeviceInfo& device) {
        return choose_storage(task.as<Filter>(), device);
    };
    return definition;
}());

}  // namespace

std::vector<Implementation> stem_variants(const Task& task, const Target& target) {
    return one_per_variant(target, "stem", task.output.desc.type, task.output.desc.layout, plan_stem);
}

}  // namespace halops::detail
