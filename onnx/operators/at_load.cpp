// The operators that take only shapes and constants.
#include <algorithm>
#include <cmath>

#include "onnx/arrays.h"
#include "onnx/operators.h"

namespace halops::onnx::detail {
namespace {

// Each element from those of the inputs, broadcast.
template <size_t Count, class Function>
Entry each(Node& node, DataType type, const Function& function) {
    Value result{type};
    for (size_t i = 0; i < Count; ++i) result.shape = broadcast(result.shape, node.input(i).shape);
    node.builder().count_folded(result);
    std::array<Numbers, Count> inputs;
    for (size_t i = 0; i < Count; ++i) inputs[i] = numbers_in(expand(node.builder(), node.input(i), result.shape));
    for (size_t at = 0; at < inputs[0].size(); ++at)
        inputs[0][at] =
            std::apply([&](const auto&... all) { return static_cast<double>(function(all[at]...)); }, inputs);
    return constant_of(type, result.shape, inputs[0]);
}

template <class Comparison>
Entry compare(Node& node) {
    return each<2>(node, DataType::u8, Comparison());
}

Entry mod(Node& node) {
    const bool follows_divisor = node.integer("fmod", 0) == 0;
    return each<2>(node, node.input(0).type, [&](double a, double b) {
        const double rest = std::fmod(a, b);
        return follows_divisor && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    });
}

Entry shape_node(Node& node) {
    const Shape& shape = node.entry(0).value.shape;
    const auto rank = static_cast<int64_t>(shape.size());
    const auto place = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
    const int64_t start = place(node.integer("start", 0)), end = std::max(start, place(node.integer("end", rank)));
    return integer_constant(DataType::s64, {end - start}, {shape.begin() + start, shape.begin() + end});
}

Entry constant_of_shape(Node& node) {
    const schema::AttributeProto* given = node.attribute("value", schema::AttributeProto::TENSOR);
    const Value element = given != nullptr ? TensorReader().read(given->t()) : Graph::constant({}, {0.0F});
    if (element.elements() != 1) invalid("its value is ", element.shape, ", but must have one element");
    return node.builder().fill(element, integers_in(node.input(0)));
}

Entry range(Node& node) {
    const double start = node.scalar_input(0), step = node.scalar_input(2);
    const double count = std::ceil((node.scalar_input(1) - start) / step);
    if (!std::isfinite(count)) invalid("a step of ", step, " from ", start, " never reaches its limit");
    const Value result{node.input(0).type, {static_cast<int64_t>(std::clamp(count, 0.0, 0x1p62))}};
    node.builder().count_folded(result);
    Numbers numbers(result.elements());
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = start + static_cast<double>(i) * step;
    return constant_of(result.type, result.shape, numbers);
}

Entry tile(Node& node) {
    Value value = node.input(0);
    const Integers repeats = integers_in(node.input(1));
    if (repeats.size() != value.shape.size()) invalid("it has ", repeats.size(), " repeats for ", value.shape);
    Value result{value.type, repeats};
    check_shape(result);
    for (size_t i = 0; i < repeats.size(); ++i) result.shape[i] *= value.shape[i];
    check_shape(result);
    for (size_t i = repeats.size(); i-- > 0;) {
        Shape shape = value.shape;
        const int64_t before = extent_of(shape, 0, i), rest = extent_of(shape, i);
        shape[i] *= repeats[i];
        value = expand(node.builder(), value.reshaped({before, 1, rest}), {before, repeats[i], rest}).reshaped(shape);
    }
    return value;
}

Entry scatter(Node& node) {
    const Value data = node.input(0), places = node.input(1);
    if (places.shape.empty() || places.shape.back() < 1 ||
        places.shape.back() > static_cast<int64_t>(data.shape.size()))
        invalid("indices of ", places.shape, " do not go with ", data.shape);
    const size_t depth = places.shape.back();
    Shape wanted(places.shape.begin(), places.shape.end() - 1);
    wanted.insert(wanted.end(), data.shape.begin() + places.shape.back(), data.shape.end());
    if (node.input(2).shape != wanted) invalid("its updates are ", node.input(2).shape, ", but must be ", wanted);

    node.builder().count_folded(data);
    Numbers numbers = numbers_in(data);
    const Numbers updates = numbers_in(node.input(2));
    const Integers indices = integers_in(places);
    const std::string how = node.word("reduction", "none");
    const int64_t run = extent_of(data.shape, depth);
    auto update = updates.begin();
    for (auto index = indices.begin(); index != indices.end();) {
        size_t at = 0;
        for (size_t axis = 0; axis < depth; ++axis) at = at * data.shape[axis] + index_in(*index++, data.shape[axis]);
        for (int64_t i = 0; i < run; ++i, ++update) {
            double& old = numbers[at * run + i];
            old = how == "add"   ? old + *update
                  : how == "mul" ? old * *update
                  : how == "max" ? std::max(old, *update)
                  : how == "min" ? std::min(old, *update)
                                 : *update;
        }
    }
    return constant_of(data.type, data.shape, numbers);
}

}  // namespace

Rules at_load_rules() {
    return {
        {"Ceil", [](Node& node) { return each<1>(node, node.input(0).type, [](double v) { return std::ceil(v); }); },
         "c", "", 6},
        // These are taken when the file is read.
        {"Constant", nullptr, "", "value value_float value_floats value_int value_ints", 1},
        {"ConstantOfShape", constant_of_shape, "c", "value"},
        {"Equal", compare<std::equal_to<>>, "cc"},
        {"Floor", [](Node& node) { return each<1>(node, node.input(0).type, [](double v) { return std::floor(v); }); },
         "c", "", 6},
        {"Greater", compare<std::greater<>>, "cc"},
        {"Less", compare<std::less<>>, "cc"},
        {"Mod", mod, "cc", "fmod=0|1"},
        {"Not", [](Node& node) { return each<1>(node, DataType::u8, [](double v) { return v == 0; }); }, "c", "", 1},
        {"Range", range, "ccc"},
        {"ScatterND", scatter, "ccc", "reduction=none|add|mul|max|min"},
        {"Shape", shape_node, "x", "start end", 1},
        {"Size",
         [](Node& node) { return Entry(integer_constant(DataType::s64, {}, {node.entry(0).value.elements()})); }, "x",
         "", 1},
        {"Tile", tile, "cc", "", 6},
        {"Where",
         [](Node& node) {
             return each<3>(node, node.input(1).type,
                            [](double test, double a, double b) { return test != 0 ? a : b; });
         },
         "ccc"},
    };
}

}  // namespace halops::onnx::detail
