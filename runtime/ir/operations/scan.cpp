// The private operator `scan`, and the operation that calls it.
#include "runtime/ir/operations/scan.h"

#include "runtime/ir/calls.h"
#include "runtime/ir/operations/three_axes.h"
#include "runtime/operators/tiles.h"

namespace halops::ir {
namespace {

// Rows run along w.
struct ScanDesc {
    TensorDesc input = three_axes(DataType::f32, 1, 1, 1);
    View output_view = {};
    std::optional<StepKind> combine = StepKind::add;
    bool only_totals = false;
};

void scan_keys(Keys& keys, ScanDesc& desc) {
    combine_key(keys, desc.combine, true);
    three_axes_keys(keys, desc.input);
    keys.word("totals", desc.only_totals);
}

Result<Task> scan_task(const ScanDesc& desc) {
    HALOPS_TRY(validate_tensor("input", desc.input));
    HALOPS_TRY(check_type(desc.input.type, combined_types()));
    TensorDesc output = desc.input;
    output.view = desc.output_view;
    if (desc.only_totals) output.shape.w = 1;
    HALOPS_TRY(validate_tensor("output", output));
    Task task = task_with({{"input", desc.input}}, output, desc, "scan");
    if (!is_float(output.type)) task.tolerance = 0;
    return task;
}

int64_t block_length(const Tile& tile) {
    return int64_t{tile.columns} * (tile.local ? tile.threads : 1);
}

// Rows of more than one block first get their blocks' totals, which are scanned in the same way.
Status scan_rows(Planner& planner, const Variant& variant, const BoundArray& input, const BoundArray& output,
                 bool only_totals) {
    const auto& desc = planner.task().as<ScanDesc>();
    Bindings bindings;
    bindings.set_hook("combine", combining(*desc.combine, desc.input.type));
    bindings.arrays["input"] = input;
    const auto launch = [&](const BoundArray& written, bool writes_totals) {
        bindings.arrays["output"] = written;
        bindings.set("fixed_totals", writes_totals);
        bindings.set("fixed_carries", variant.tile.row_by_row || bindings.arrays.count("carries") > 0);
        const double terms = variant.tile.columns;
        Work work = moving_work("moving", planner.task(), variant.tile, terms, writes_totals ? 1 : terms);
        // An item's reads are issued together, and each holds its term and a 64-bit address.
        work.least_registers = 16 + terms * static_cast<double>(bytes_of(desc.input.type) + 8) / 4;
        return planner.launch(variant, bindings, {}, work);
    };
    const int64_t blocks = divide_up(input.axes[1].extent, block_length(variant.tile));
    if (blocks == 1 || variant.tile.row_by_row) return launch(output, only_totals);

    const TensorDesc of_blocks = three_axes(desc.input.type, desc.input.shape.h, blocks, desc.input.shape.c);
    const auto scratch = [&] {
        return bind_three_axes(planner.scratch(static_cast<int64_t>(of_blocks.bytes())), of_blocks);
    };
    const BoundArray totals = scratch();
    HALOPS_TRY(launch(totals, true));
    if (only_totals) return scan_rows(planner, variant, totals, output, true);
    HALOPS_TRY(scan_rows(planner, variant, totals, bindings.arrays["carries"] = scratch(), false));
    return launch(output, false);
}

Status plan_scan(Planner& planner, const Variant& variant) {
    // With fewer rows than this, most of a GPU would idle while a few work items go through long ones.
    constexpr int64_t kManyRows = 1 << 15, kShortRow = 64;
    const Task& task = planner.task();
    const Tile& tile = variant.tile;
    const Dims& shape = task.inputs[0].desc.shape;
    if (tile.local && shape.c > 1) return unsupported("needs rows whose terms are neighbours");
    if (tile.local && 4 * shape.w < block_length(tile))
        return unsupported("needs rows that fill a quarter of its block");
    if (tile.row_by_row &&
        (task.as<ScanDesc>().only_totals || (shape.w > kShortRow && (shape.c == 1 || shape.h * shape.c < kManyRows))))
        return unsupported("needs every running result, of rows that are short, or many and side by side");
    return scan_rows(planner, variant, bind_three_axes(Planner::input(), task.inputs[0].desc),
                     bind_three_axes(planner.output(), task.output.desc), task.as<ScanDesc>().only_totals);
}

const PrivateOperator kScan([] {
    OperatorDef definition = definition_with("scan", combined_types(), scan_keys, scan_task);
    definition.implementations = [](const Task& task, const Target& target) {
        return one_per_variant_of_size(target, "scan", task.output.desc.type, Layout::nhwc, plan_scan);
    };
    definition.always_has_workspace = true;
    definition.as_operation = [](const std::any& any) {
        const auto& desc = std::any_cast<const ScanDesc&>(any);
        return std::make_shared<Scan>(*desc.combine, desc.only_totals);
    };
    return definition;
}());

}  // namespace

Values Scan::infer(const Values& inputs) const {
    return {{inputs[0].type, reduced_shape(inputs[0].shape, {false, only_totals, false})}};
}

void Scan::check(const Node& node) const {
    check_combined_type(*this, node.inputs[0].type);
}

void Scan::lay_out(Node node, Layouts& layouts) const {
    lay_out_in_order(std::move(node), layouts);
}

Call Scan::call(const Node& node) const {
    return call_of(node, Layout::nhwc, ScanDesc{input_of(node), tensor_of(node.outputs[0]).view, combine, only_totals},
                   node.inputs);
}

}  // namespace halops::ir
