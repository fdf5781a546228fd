// Direct convolution.
#include "runtime/operators/convolution/patches.h"
#include "runtime/operators/convolution/pointwise.h"
#include "runtime/operators/convolution/product.h"
#include "runtime/operators/convolution/stem.h"
#include "runtime/operators/convolution/weights.h"
#include "runtime/operators/convolution/winograd.h"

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

Result<Task> conv_task(const Conv2dDesc& desc) {
    HALOPS_LET(channels, in_groups(desc.input, desc.out_channels, desc.groups, desc.weight_format));
    HALOPS_LET(filter, complete_filter(desc, channels));
    return filter_task("conv", filter);
}

Status plan_conv(Planner& planner, const Variant& variant) {
    if (variant.tile.patch) return plan_patches(planner, variant);
    const auto& filter = planner.task().as<Filter>();
    if (variant.storage == WeightStorage::texture && filter.groups != 1)
        return unsupported("reads a texture, so takes no groups");
    Bindings bindings = planner.bind_ports();
    bind_window(filter.window, bindings);
    HALOPS_TRY(bind_product(planner, filter, kFirstFilter, variant, bindings));
    const Variant& form = variant.tile.matrix ? variant : as_pointwise(planner.target(), filter, variant, bindings);
    return launch_product(planner, filter, form, bindings, &form != &variant);
}

// With one input channel to a group, the weights have the same bytes as a depthwise filter's.
Result<Task> as_depthwise(const Task& task) {
    const auto& filter = task.as<Filter>();
    if (filter.in_per_group != 1 || (filter.groups == 1 && filter.out_per_group > 1))
        return unsupported("takes only groups of one input channel");
    return make_task(DepthwiseConv2dDesc{filter.desc, filter.out_per_group, filter.format}, task.tail);
}

Status plan_as_depthwise(Planner& planner) {
    HALOPS_LET(depthwise, as_depthwise(planner.task()));
    return planner.compute_instead(depthwise);
}

// Where the window moves along a row by whole runs of pixels, a run is one pixel with all their channels. A stem of 4x4
// patches then reads vectors of 12 channels, not single ones of 3.
Status plan_wider_pixels(Planner& planner) {
    const auto& filter = planner.task().as<Filter>();
    const Window& window = filter.window;
    const int64_t run = window.stride.w, channels = filter.in_per_group;
    Dims strides = filter.input.strides();
    if (!is_float(filter.input.type) || filter.input.layout != Layout::nhwc || filter.groups != 1 ||
        channels % 8 == 0 || strides.w != channels)
        return unsupported("takes only floats in NHWC, with few channels, no groups and no gaps between pixels");
    const int64_t needed = window.output.w - 1 + (window.kernel.w - window.before.w) / run;
    const int64_t width = std::min(needed, filter.input.shape.w / run);
    if (run == 1 || window.dilation.w != 1 || window.kernel.w % run != 0 || window.before.w % run != 0 || width < 1 ||
        (needed > width && filter.input.shape.w % run != 0))
        return unsupported("needs a stride that divides the kernel's width, the padding and what it reads of a row");

    Conv2dDesc wider{filter.desc, filter.out_per_group};
    std::tie(wider.input.shape.w, wider.input.shape.c, strides.w) = std::tuple{width, channels * run, channels * run};
    wider.input.view.strides = strides;
    std::tie(wider.kernel.w, wider.stride.w) = std::pair{window.kernel.w / run, 1};
    wider.padding = {window.before.h, window.after.h, window.before.w / run, needed - width};
    std::vector<Place> arrays = given_arrays(planner, kFirstFilter);
    // In the other orders, a row's taps and channels already lie so.
    if (wider.weight_order == WeightOrder::oihw) {
        HALOPS_LET(reordered, weights_as_hwio(planner, filter));
        std::tie(arrays[0], wider.weight_order) = std::pair{reordered, WeightOrder::hwio};
    }
    if (filter.desc.padding.is_same()) wider.rounding = Rounding::floor;
    HALOPS_LET(task, make_task(wider, planner.task().tail));
    return planner.compute(task, planner.ports(), arrays, planner.options().storage);
}

std::vector<Implementation> conv_implementations(const Task& task, const Target& target) {
    auto all = one_per_variant(target, "conv", task.output.desc.type, task.output.desc.layout, plan_conv);
    for (Implementation& way : winograd_implementations(task, target)) all.push_back(std::move(way));
    for (Implementation& way : stem_variants(task, target)) all.push_back(std::move(way));
    all.push_back({"wider_pixels", plan_wider_pixels, nullptr, true});
    all.push_back({"as_depthwise", plan_as_depthwise});
    all.back().is_preferred = true;
    return all;
}

}  // namespace

template <>
OperatorDef detail::define_operator<Conv2dDesc>() {
    OperatorDef definition =
        definition_with("conv", {DataType::f32, DataType::f16, DataType::u8, DataType::s8}, conv_keys, conv_task);
    definition.tail = tail_or_post_ops<Conv2dDesc>();
    definition.implementations = conv_implementations;
    definition.choose_storage = [](const Task& task, const DeviceInfo& device) {
        const Result<Task> depthwise = as_depthwise(task);
        return choose_storage((depthwise.ok() ? *depthwise : task).as<Filter>(), device);
    };
    definition.prepare_for_tuning = [](std::any& any) {
        auto& desc = std::any_cast<Conv2dDesc&>(any);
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
