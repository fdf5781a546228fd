// Max and average pooling.
#include <algorithm>

#include "runtime/operators/fusion.h"
#include "runtime/operators/storage_types.h"

#include "runtime/operators/table.h"
#include "runtime/operators/tiles.h"
#include "runtime/operators/window.h"

namespace halops {

namespace detail {
HALOPS_WORDS(PoolingKind, "max", "average")
}

using namespace detail;

namespace {

struct Pool {
    PoolingDesc desc;
    Window window;
};

void pool_keys(Keys& keys, PoolingDesc& desc) {
    keys.word<PoolingKind>("kind", desc.kind, std::nullopt);
    keys.extents(desc.input.shape);
    window_keys(keys, desc);
    keys.word("global", desc.is_global);
    keys.word("count_padding", desc.count_padding, std::optional(false), false);
    real_tensor_keys(keys, desc);
}

Result<Window> global_window(const PoolingDesc& desc) {
    HALOPS_TRY(check_enumerator("rounding", desc.rounding));
    for (const auto& [name, size] :
         {std::pair{"kernel", desc.kernel}, std::pair{"stride", desc.stride}, std::pair{"dilation", desc.dilation}}) {
        if (size.h != 1 || size.w != 1)
            return invalid(name, ": ", size.h, "x", size.w, " is given, but global pooling takes none");
    }
    const Padding& pad = desc.padding;
    if (pad.is_same() || (pad.top | pad.bottom | pad.left | pad.right) != 0)
        return invalid("pad: global pooling takes none");
    return Window{{desc.input.shape.h, desc.input.shape.w}, {}, {}, {0, 0}, {0, 0}, {}};
}

// A window of padding alone has no maximum and no average. Its taps may also step right over a small input.
Status check_windows_meet_input(const Window& window, int64_t Size2d::*side, int64_t input) {
    const auto start_of = [&](int64_t output) { return output * window.stride.*side - window.before.*side; };
    const auto refuse = [&](int64_t output) {
        return invalid("pad: the window of output ", side == &Size2d::h ? "row " : "column ", output,
                       " holds only padding, and each must hold an element of the input");
    };
    const int64_t outputs = window.output.*side;
    for (int64_t output = 0; output < outputs && start_of(output) < 0; ++output) {
        const int64_t tap = divide_up(-start_of(output), window.dilation.*side);
        if (tap >= window.kernel.*side || start_of(output) + tap * window.dilation.*side >= input)
            return refuse(output);
    }
    return start_of(outputs - 1) < input ? Status() : refuse(outputs - 1);
}

Result<Task> pool_task(const PoolingDesc& desc) {
    const TensorDesc& input = desc.input;
    HALOPS_TRY(validate_real_tensor("input", input));
    HALOPS_TRY(check_enumerator("kind", desc.kind));
    const WindowDesc stated{desc.kernel, desc.stride, desc.dilation, desc.padding, desc.rounding, true};
    HALOPS_LET(window, desc.is_global ? global_window(desc) : resolve_window(stated, input.shape));
    HALOPS_TRY(check_windows_meet_input(window, &Size2d::h, input.shape.h));
    HALOPS_TRY(check_windows_meet_input(window, &Size2d::w, input.shape.w));

    const TensorDesc output{input.type,
                            input.layout,
                            {input.shape.n, window.output.h, window.output.w, input.shape.c},
                            desc.output_view,
                            desc.output_quantization.value_or(input.quantization)};
    HALOPS_TRY(validate_real_tensor("output", output));
    const std::string size = desc.is_global ? "global" : concat(desc.kernel.h, "x", desc.kernel.w);
    return task_with({{"input", input}}, output, Pool{desc, window}, concat("pool_", word_for(desc.kind), "_", size));
}

Work tiled_pool_work(const Task& task, const Tile& tile) {
    const double width = (tile.columns - 1) * tile.stride + tile.kernel,
                 height = (tile.rows - 1) * tile.stride + tile.kernel;
    const double outputs = tile.columns * tile.rows, folds = (tile.columns * height + outputs) * (tile.kernel - 1);
    Work work{"pool_tiles", {{"reads", width * height}, {"folds", folds * tile.channels}, {"writes", outputs}}};
    work.bytes = task.bytes();
    // Its inputs are in flight together, two halves to a register.
    work.registers = std::min(255.0, 24 + width * height * tile.channels / 2);
    // A compiler that compares no halves holds them all widened, along with the tile's results.
    work.least_registers = 32 + (width * height + outputs) * tile.channels;
    return work;
}

Status plan_pool(Planner& planner, const Variant& variant) {
    const Task& task = planner.task();
    const auto& [desc, window] = task.as<Pool>();
    const Tile& tile = variant.tile;
    HALOPS_TRY(check_lanes(task, tile, tile.channels));
    HALOPS_TRY(check_fixed_window(window, tile));
    HALOPS_TRY(check_reach(window, desc.input, tile, tile.columns, tile.rows));
    HALOPS_TRY(check_rows(task.output.desc, tile));

    Bindings bindings = planner.bind_ports();
    bind_window(window, bindings);
    bindings.set("fixed_is_max", desc.kind == PoolingKind::max);
    bindings.set("counted_top", desc.count_padding ? window.before.h : 0);
    bindings.set("counted_bottom", desc.count_padding ? window.after.h : 0);
    bindings.set("counted_left", desc.count_padding ? window.before.w : 0);
    bindings.set("counted_right", desc.count_padding ? window.after.w : 0);
    const Counting counting = count_in_input_steps(task);
    bind_storage_type("input", desc.input.type, counting.input, bindings);
    bind_storage_type("output", task.output.desc.type, counting.output, bindings);
    bind_tail(task, counting.tail, tile.aligned_output ? tile.channels : 1, bindings);
    if (tile.kernel > 0) return planner.launch(variant, bindings, {}, tiled_pool_work(task, tile));

    const auto taps = static_cast<double>(window.taps());
    Work work = moving_work("moving", task, tile, taps);
    work.steps = taps;
    return planner.launch(variant, bindings, {}, work);
}

// A reduction shares each window among work items.
Status plan_as_reduce(Planner& planner) {
    const PoolingDesc& desc = planner.task().as<Pool>().desc;
    if (!desc.is_global) return unsupported("takes only global pooling");
    ReduceDesc reduce{desc.input, desc.output_view, desc.kind == PoolingKind::max ? ReduceKind::max : ReduceKind::mean,
                      Axes::pixels()};
    reduce.output_quantization = desc.output_quantization;
    HALOPS_LET(task, make_task(reduce, planner.task().tail));
    return planner.compute_instead(task);
}

}  // namespace

template <>
OperatorDef detail::define_operator<PoolingDesc>() {
    OperatorDef definition = definition_with("pool", real_types(), pool_keys, pool_task);
    definition.tail = TailLimits();
    definition.implementations = [](const Task& task, const Target& target) {
        auto all = one_per_variant(target, "pool", task.output.desc.type, task.output.desc.layout, plan_pool);
        all.push_back({"as_reduce", plan_as_reduce});
        all.back().is_preferred = true;
        return all;
    };
    definition.prepare_for_tuning = [](std::any& any) { std::any_cast<PoolingDesc&>(any).output_quantization.reset(); };
    return definition;
}

Status Pooling::validate(const PoolingDesc& desc) {
    return output_of(desc).status();
}

Result<TensorDesc> Pooling::output_desc(const PoolingDesc& desc) {
    return output_of(desc);
}

Result<Pooling> Pooling::create(const Context& context, const PoolingDesc& desc, const Options& options) {
    return create_as<Pooling>(context, context.queue(), desc, {}, options);
}

}  // namespace halops
