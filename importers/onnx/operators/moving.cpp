// The operators that only move elements, or only name their axes anew.
#include <algorithm>
#include <numeric>

#include "importers/onnx/operators.h"
#include "runtime/builder/indexing.h"
#include "runtime/builder/moves.h"

namespace halops::onnx::detail {
namespace {

Integers required(const OnnxNode& node, const char* name, int input) {
    std::optional<Integers> list = node.integers(name, input);
    if (!list) throw Error(invalid("it has no ", name));
    return std::move(*list);
}

Value dropout(OnnxNode& node) {
    const bool trains = node.has_input(2) && node.scalar_input(2) != 0;
    if (trains && !(node.has_input(1) && node.scalar_input(1) == 0))
        throw Error(unsupported("training_mode is unsupported"));
    if (node.is_read(1))
        node.set_output(1,
                        node.builder().fill(from_reals({node.opset() < 10 ? node[0].type : DataType::boolean}, {}, {1}),
                                            node[0].shape));
    return node.input(0);
}

Value reshape(OnnxNode& node) {
    Shape shape = integers_of(node.input(1));
    for (size_t i = 0; i < shape.size() && !node.flag("allowzero"); ++i) {
        if (shape[i] == 0) shape[i] = node[0].shape[axis_in(static_cast<int64_t>(i), node[0].rank())];
    }
    return node[0].reshape(shape);
}

Value flatten(OnnxNode& node) {
    const Value value = node.input(0);
    const int64_t given = node.integer("axis", 1);
    const size_t rank = value.shape.size(), axis = given == static_cast<int64_t>(rank) ? rank : axis_in(given, rank);
    return value.reshaped({extent_of(value.shape, 0, axis), extent_of(value.shape, axis)});
}

Value unsqueeze(OnnxNode& node) {
    const Value value = node.input(0);
    const Integers axes = required(node, "axes", 1);
    Shape shape;
    auto next = value.shape.begin();
    for (const bool is_new : axes_in(axes, value.shape.size() + axes.size())) {
        if (!is_new && next == value.shape.end()) throw Error(invalid("it names an axis twice"));
        shape.push_back(is_new ? 1 : *next++);
    }
    return value.reshaped(shape);
}

Value transpose_node(OnnxNode& node) {
    const Value value = node.input(0);
    Integers reverse(value.shape.size());
    std::iota(reverse.rbegin(), reverse.rend(), 0);
    const Integers order = node.integers("perm").value_or(reverse);
    if (order.size() != reverse.size() || !std::is_permutation(order.begin(), order.end(), reverse.begin()))
        throw Error(invalid("its perm is no order of the ", reverse.size(), " axes"));
    return transpose(node.builder(), value, {order.begin(), order.end()});
}

Value concat_node(OnnxNode& node) {
    Values parts = {node.input(0)};
    for (int i = 1; i < node.input_count(); ++i) parts.push_back(node.input(i));
    const auto model =
        std::find_if(parts.begin(), parts.end() - 1, [](const Value& part) { return part.elements() > 0; });
    const size_t axis = axis_in(node.integer("axis"), model->shape.size());
    return concatenate(node.builder(), parts, axis);
}

Value split_node(OnnxNode& node) {
    const Value value = node.input(0);
    const size_t axis = axis_in(node.integer("axis", 0), value.shape.size());
    const int64_t extent = value.shape[axis], count = node.output_count();
    if (node.integer("num_outputs", count) != count)
        throw Error(invalid("num_outputs is not its number of outputs, ", count));
    Integers even(count, (extent + count - 1) / count);
    if (node.opset() >= 18) even.back() = extent - even[0] * (count - 1);
    Integers sizes = node.integers("split", 1).value_or(Integers());
    if (sizes.empty()) sizes = even;
    if (sizes.size() != even.size())
        throw Error(invalid("an axis of ", extent, " cannot be split into ", count, " parts of ", sizes));
    const Values parts = split_along(node.builder(), value, axis, sizes);
    for (int i = 1; i < node.output_count(); ++i) node.set_output(i, parts[i]);
    return parts[0];
}

Slice slice_of(int64_t extent, int64_t start, int64_t end, int64_t step) {
    if (step == 0) throw Error(invalid("a step is 0"));
    if (extent == 0) return {};
    step = std::clamp(step, -extent, extent);
    // Exporters mean "to the end" by these, whichever the way, and so ONNX Runtime reads them.
    if (step < 0 && (end == INT64_MAX || end == INT32_MAX)) end = -extent - 1;
    const int64_t last = step > 0 ? extent : extent - 1;
    start = std::clamp<int64_t>(start < 0 ? start + extent : start, 0, last);
    end = std::clamp<int64_t>(end < 0 ? end + extent : end, step > 0 ? 0 : -1, last);
    return {start, std::max<int64_t>(0, (end - start + step + (step > 0 ? -1 : 1)) / step), step};
}

Value slice_node(OnnxNode& node) {
    const Value value = node.input(0);
    const Integers starts = required(node, "starts", 1), ends = required(node, "ends", 2);
    Integers first(starts.size());
    std::iota(first.begin(), first.end(), 0);
    const Integers axes = node.integers("axes", 3).value_or(first);
    const Integers steps = node.integers("steps", 4).value_or(Integers(starts.size(), 1));
    if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size())
        throw Error(invalid("its starts, ends, axes and steps differ in length"));
    std::vector<Slice> slices;
    for (const int64_t extent : value.shape) slices.push_back({0, extent});
    std::vector<bool> is_named(slices.size());
    for (size_t i = 0; i < axes.size(); ++i) {
        const size_t axis = axis_in(axes[i], slices.size());
        if (is_named[axis]) throw Error(invalid("it names an axis twice"));
        is_named[axis] = true;
        slices[axis] = slice_of(value.shape[axis], starts[i], ends[i], steps[i]);
    }
    return slice(node.builder(), value, slices);
}

Value expand_node(OnnxNode& node) {
    return expand(node.builder(), node.input(0), broadcast(node.input(0).shape, integers_of(node.input(1))));
}

Value move_blocks(OnnxNode& node) {
    const Value value = node.input(0);
    if (value.shape.size() != 4) throw Error(invalid("its input is ", value.shape, ", but must have four axes"));
    const TensorDesc image{value.type, Layout::nchw, dims_of(value.shape, Layout::nchw)};
    const int64_t block = node.integer("blocksize");
    const CopyDesc desc = node.op() == "SpaceToDepth"         ? CopyDesc::space_to_depth(image, block)
                          : node.word("mode", "DCR") == "CRD" ? CopyDesc::pixel_shuffle(image, block)
                                                              : CopyDesc::depth_to_space(image, block);
    const Shape shape = shape_of(halops::Copy::output_desc(desc).value().shape, Layout::nchw);
    return copy_as_described(node.builder(), value, desc).reshaped(shape);
}

// For the borders that a copy cannot make: one that wraps round, and a reflection that is as long as its axis.
Value pad_by_gathering(Symbol value, const std::vector<Border>& borders, bool wraps) {
    Shape padded = value.shape;
    for (size_t axis = 0; axis < borders.size(); ++axis) padded[axis] += borders[axis].before + borders[axis].after;
    check_shape({value.type, padded});  // Before any time goes on its indices.
    for (size_t axis = 0; axis < borders.size(); ++axis) {
        const auto [before, after] = borders[axis];
        const int64_t extent = value.shape[axis];
        if (before + after == 0) continue;
        if (extent == 0) throw Error(invalid("an empty axis has nothing to repeat"));
        const auto period = static_cast<double>(wraps ? extent : std::max<int64_t>(2 * extent - 2, 1));
        const Symbol places = combine(
            StepKind::mod,
            count_to(value.builder(), before + extent + after, DataType::s64) - static_cast<double>(before), period);
        value = gather(value, wraps ? places : minimum(places, period - places), axis);
    }
    return value;
}

// What is cut off or added is shared between the two sides, and an odd element goes after.
Value centre_crop_pad(OnnxNode& node) {
    Symbol value = node[0];
    const Integers sizes = integers_of(node[1]);
    const std::optional<Integers> axes = node.integers("axes");
    if (sizes.size() != (axes ? axes->size() : value.rank()))
        throw Error(invalid("it has ", sizes.size(), " sizes for ", value.shape));
    check_shape({value.type, sizes});
    for (size_t i = 0; i < sizes.size(); ++i) {
        const size_t axis = axes ? axis_in((*axes)[i], value.rank()) : i;
        const int64_t more = sizes[i] - value.shape[axis];
        value = value.pad(axis, {more / 2, more - more / 2});
    }
    return value;
}

// A negative amount cuts.
Value pad_node(OnnxNode& node) {
    Value value = node.input(0);
    const Integers pads = required(node, "pads", 1);
    Integers all(value.shape.size());
    std::iota(all.begin(), all.end(), 0);
    const Integers axes = node.integers("axes", 3).value_or(all);
    if (pads.size() != 2 * axes.size())
        throw Error(invalid("it has ", pads.size(), " pads for ", axes.size(), " axes"));
    std::vector<Slice> kept;
    for (const int64_t extent : value.shape) kept.push_back({0, extent});
    std::vector<Border> borders(kept.size());
    for (size_t i = 0; i < axes.size(); ++i) {
        const size_t axis = axis_in(axes[i], kept.size());
        const auto amount = [&](size_t at, int sign) {
            return std::max<int64_t>(0, sign * std::clamp<int64_t>(pads[at], -INT32_MAX, INT32_MAX));
        };
        borders[axis] = {amount(i, 1), amount(i + axes.size(), 1)};
        kept[axis] = {amount(i, -1), value.shape[axis] - amount(i, -1) - amount(i + axes.size(), -1)};
        if (kept[axis].count < 0)
            throw Error(invalid("it cuts off more than axis ", axis, " of ", value.shape, " has"));
    }
    value = slice(node.builder(), value, kept);

    ir::Copy padding;
    const std::string_view mode = node.word("mode", "constant");
    bool is_long = false;
    for (size_t i = 0; i < borders.size(); ++i)
        is_long |= std::max(borders[i].before, borders[i].after) >= value.shape[i];
    if (mode == "wrap" || (mode == "reflect" && is_long))
        return pad_by_gathering({node.builder(), value}, borders, mode == "wrap");
    padding.borders = borders;
    padding.mode = mode == "reflect" ? BorderMode::reflect : mode == "edge" ? BorderMode::edge : BorderMode::constant;
    const bool has_value = node.has_input(2) && node.input(2).elements() > 0;
    const double filling = has_value ? node.scalar_input(2) : node.real("value", 0);
    if (mode == "constant") padding.border_value = static_cast<float>(filling);
    // A copy's border is an f32, which cannot hold every integer.
    if (mode == "constant" && has_value && !is_float(value.type) && std::abs(filling) > 0x1p24)
        return pad_with(node.builder(), value, borders, node.input(2));
    return pad(node.builder(), value, padding);
}

}  // namespace

Rules moving_rules() {
    return {
        {"CenterCropPad", centre_crop_pad, "xc", "axes"},
        {"Concat", concat_node, "x*", "axis", 4},
        {"DepthToSpace", move_blocks, "x", "blocksize mode=DCR|CRD", 1},
        {"Dropout", dropout, "xcc", "ratio seed", 7, 2},
        {"Expand", expand_node, "xc"},
        {"Flatten", flatten, "x", "axis", 1},
        {"Identity", [](OnnxNode& node) { return node.input(0); }, "x", "", 1},
        {"Pad", pad_node, "xccc", "mode=constant|reflect|edge|wrap pads value", 2},
        {"Reshape", reshape, "xc", "allowzero", 5},
        {"Slice", slice_node, "xcccc", "starts ends axes", 1},
        {"SpaceToDepth", move_blocks, "x", "blocksize mode=DCR", 1},
        {"Split", split_node, "xc", "axis split num_outputs", 2, INT32_MAX},
        {"Squeeze", [](OnnxNode& node) { return squeezed(node[0], node.integers("axes", 1).value_or(Integers())); },
         "xc", "axes", 1},
        {"Tile", [](OnnxNode& node) { return tile(node.builder(), node.input(0), integers_of(node.input(1))); }, "xc",
         "", 6},
        {"Transpose", transpose_node, "x", "perm", 1},
        {"Unsqueeze", unsqueeze, "xc", "axes", 1},
    };
}

}  // namespace halops::onnx::detail
