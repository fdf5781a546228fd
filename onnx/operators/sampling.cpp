// Pooling and resizing. Both work on each axis by itself, so more than two axes take one problem after another.
#include <algorithm>
#include <cmath>

#include "onnx/arrays.h"
#include "onnx/operators.h"
#include "onnx/window.h"

namespace halops::onnx::detail {
namespace {

// Two neighbouring axes of a value, as an image's rows and columns. With one only, the other stands for what is beside
// it.
struct Plane {
    size_t rows, columns;  // Either may be `Window::kNone`.

    TensorDesc image(DataType type, const Shape& shape) const {
        const size_t first = std::min(rows, columns), rest = (columns == Window::kNone ? rows : columns) + 1;
        const int64_t h = rows == Window::kNone ? 1 : shape[rows], after = extent_of(shape, rest);
        const int64_t n = extent_of(shape, 0, std::min<size_t>(first, 1)), c = extent_of(shape, 1, first);
        if (columns == Window::kNone) return TensorDesc::nchw(type, n, c, h, after);
        return after == 1 ? TensorDesc::nchw(type, n, c, h, shape[columns])
                          : TensorDesc::nhwc(type, n * c, h, shape[columns], after);
    }

    Value apply(Builder& builder, const Problem& problem, const Value& value) const {
        const Dims output = require(signature(problem)).output.shape;
        Value result{value.type, value.shape};
        if (rows != Window::kNone) result.shape[rows] = output.h;
        if (columns != Window::kNone) result.shape[columns] = output.w;
        return builder.add(problem, {value}, result);
    }
};

// Planes that cover the chosen axes. An image's last two axes are always taken together.
std::vector<Plane> planes_for(const std::vector<bool>& chosen) {
    std::vector<Plane> planes;
    for (size_t end = chosen.size(); end > 0; --end) {
        const size_t axis = end - 1;
        const bool is_image = end == chosen.size() && axis >= 3 && !(axis == 3 && chosen[1] && !chosen[3]);
        if (axis > 0 && (is_image ? chosen[axis] || chosen[axis - 1] : chosen[axis] && chosen[axis - 1])) {
            planes.push_back({--end - 1, axis});
        } else if (chosen[axis]) {
            planes.push_back(end == chosen.size() ? Plane{Window::kNone, axis} : Plane{axis, Window::kNone});
        }
    }
    return planes;
}

template <PoolingKind Kind>
Entry pool(Node& node) {
    Value value = node.input(0);
    const Window window(node, value.shape, std::nullopt);
    std::vector<bool> chosen(value.shape.size(), true);
    chosen[0] = chosen[1] = false;
    for (const Plane& plane : planes_for(chosen)) {
        PoolingDesc desc{plane.image(working_type({value}, Kind == PoolingKind::max), value.shape), {}, Kind};
        const auto spatial = [](size_t axis) { return axis == Window::kNone ? axis : axis - 2; };
        window.describe(desc, spatial(plane.rows), spatial(plane.columns));
        desc.rounding = node.integer("ceil_mode", 0) != 0 ? Rounding::ceil : Rounding::floor;
        desc.count_padding = node.integer("count_include_pad", 0) != 0;
        value = plane.apply(node.builder(), desc, value);
    }
    return value;
}

template <ReduceKind Kind>
Entry global_pool(Node& node) {
    const Value value = node.input(0);
    if (value.shape.size() < 2) invalid("its input is ", value.shape, ", but needs a batch and channels");
    std::vector<bool> chosen(value.shape.size(), true);
    chosen[0] = chosen[1] = false;
    return reduce(node.builder(), {{}, {}, Kind}, value, chosen);
}

ResizeDesc resize_modes(const Node& node) {
    const auto choose = [&](const char* name, const std::vector<std::string>& words) {
        return std::find(words.begin(), words.end(), node.word(name, words[0].c_str())) - words.begin();
    };
    ResizeDesc desc;
    desc.interpolation = node.word("mode", "nearest") == "nearest" ? Interpolation::nearest : Interpolation::bilinear;
    desc.coordinates = static_cast<Coordinates>(
        choose("coordinate_transformation_mode",
               {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn"}));
    desc.nearest = static_cast<NearestRounding>(
        choose("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
    return desc;
}

// A size or a scale for every axis.
struct Targets {
    bool are_sizes = false;
    Numbers numbers;
};

Targets targets_of(const Node& node, const Shape& shape, bool is_old) {
    Numbers given;
    const int scales = is_old ? 1 : 2;
    if (const auto* listed = node.attribute("scales", schema::AttributeProto::FLOATS))
        given.assign(listed->floats().begin(), listed->floats().end());
    if (node.has_input(scales)) given = numbers_in(node.input(scales));
    Targets targets{node.has_input(3) && node.input(3).elements() > 0, Numbers(shape.size(), 1)};
    if (targets.are_sizes != given.empty()) invalid("it needs either scales or sizes");
    if (targets.are_sizes) {
        given = numbers_in(node.input(3));
        targets.numbers.assign(shape.begin(), shape.end());
    }
    const std::optional<Integers> axes = node.integers("axes");
    if (given.size() != (axes ? axes->size() : shape.size()))
        invalid("it has ", given.size(), " scales or sizes for ", shape);
    for (size_t i = 0; i < given.size(); ++i) {
        if (!(given[i] > 0 && given[i] < 0x1p31)) invalid("a scale or a size of ", given[i], " is out of range");
        targets.numbers[axes ? axis_in((*axes)[i], shape.size()) : i] = given[i];
    }
    return targets;
}

Value resize_plane(Builder& builder, ResizeDesc desc, const Value& value, const Plane& plane, const Targets& targets) {
    desc.input = plane.image(working_type({value}, desc.interpolation == Interpolation::nearest), value.shape);
    const std::array<int64_t, 2> extents = {desc.input.shape.h, desc.input.shape.w};
    std::array<double, 2> wanted = {};
    for (size_t i = 0; i < 2; ++i) {
        const size_t axis = i == 0 ? plane.rows : plane.columns;
        const auto same = static_cast<double>(targets.are_sizes ? extents[i] : 1);
        wanted[i] = axis == Window::kNone ? same : targets.numbers[axis];
        // In these cases ONNX's reference and ONNX Runtime give different values.
        const float length = static_cast<float>(wanted[i]) * static_cast<float>(extents[i]);
        if (desc.coordinates == Coordinates::align_corners && !targets.are_sizes && length != std::floor(length))
            unsupported("align_corners is unsupported with a scale that gives no whole size; export it with sizes");
        const bool keeps_pixels =
            desc.interpolation == Interpolation::nearest &&
            (desc.nearest == NearestRounding::floor || desc.nearest == NearestRounding::round_prefer_floor);
        if (desc.coordinates == Coordinates::tf_half_pixel_for_nn && wanted[i] == same && !keeps_pixels)
            unsupported("tf_half_pixel_for_nn is unsupported where it would shift an axis that keeps its size");
    }
    if (targets.are_sizes) desc.size = {static_cast<int64_t>(wanted[0]), static_cast<int64_t>(wanted[1])};
    if (!targets.are_sizes) desc.scale = {static_cast<float>(wanted[0]), static_cast<float>(wanted[1])};
    return plane.apply(builder, desc, value);
}

Entry resize(Node& node) {
    Value value = node.input(0);
    const bool is_old = node.opset() < 11 || node.op() == "Upsample";
    const Targets targets = targets_of(node, value.shape, is_old);
    ResizeDesc desc = resize_modes(node);
    if (is_old) desc.coordinates = Coordinates::asymmetric;
    // The old operator's nearest pixel is the one after on an axis that shrinks, and else the one before.
    for (const bool shrinks : {true, false}) {
        if (is_old) desc.nearest = shrinks ? NearestRounding::ceil : NearestRounding::floor;
        Targets some = targets;
        std::vector<bool> chosen;
        for (size_t i = 0; i < value.shape.size(); ++i) {
            const auto same = static_cast<double>(targets.are_sizes ? value.shape[i] : 1);
            if ((is_old && targets.numbers[i] < same) != shrinks) some.numbers[i] = same;
            chosen.push_back(some.numbers[i] != same);
        }
        for (const Plane& plane : planes_for(chosen)) value = resize_plane(node.builder(), desc, value, plane, some);
    }
    // ONNX Runtime then only copies, but ONNX's reference samples.
    if (!targets.are_sizes && value.shape == node.input(0).shape && targets.numbers != Numbers(value.shape.size(), 1))
        unsupported("a scale other than 1 that changes no size is unsupported");
    return value;
}

}  // namespace

Rules sampling_rules() {
    return {
        {"AveragePool", pool<PoolingKind::average>, "x",
         "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode count_include_pad dilations kernel_shape pads strides"},
        {"GlobalAveragePool", global_pool<ReduceKind::mean>, "x", "", 1},
        {"GlobalMaxPool", global_pool<ReduceKind::max>, "x", "", 1},
        {"MaxPool", pool<PoolingKind::max>, "x",
         "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode dilations kernel_shape pads storage_order strides", 1},
        // The region, the cubic coefficient and the last two matter only in modes that are refused.
        {"Resize", resize, "xxcc",
         "antialias=0 axes coordinate_transformation_mode=half_pixel|pytorch_half_pixel|align_corners|asymmetric|"
         "tf_half_pixel_for_nn keep_aspect_ratio_policy=stretch mode=nearest|linear "
         "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil cubic_coeff_a exclude_outside "
         "extrapolation_value"},
        {"Upsample", resize, "xc", "mode=nearest|linear|bilinear scales"},
    };
}

}  // namespace halops::onnx::detail
