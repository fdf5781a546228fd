#include "runtime/rewrites/strided.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace halops::detail {
namespace {

AxisOrder by_falling(const std::vector<int64_t>& keys) {
    AxisOrder order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return keys[a] > keys[b]; });
    return order;
}

Graph::Shape extents_of(const Runs& runs) {
    Graph::Shape shape;
    for (const Axis& run : runs) shape.push_back(run.extent);
    return shape;
}

// In the order in which they are written. Empty if one copy cannot make them.
std::vector<Move> moves_between(const Runs& from, const Graph::Shape& shape, const Runs& to,
                                const std::vector<Border>& borders) {
    const auto axes = reshape(from, shape);
    if (!axes) return {};
    std::vector<Move> moves;
    for (size_t i = 0; i < shape.size(); ++i) {
        const Runs& runs = (*axes)[i];
        const Move whole{shape[i], runs.empty() ? 0 : runs[0].stride, to[i].stride,
                         borders.empty() ? Border() : borders[i]};
        if (whole.has_border() && runs.size() > 1) return {};
        if (whole.has_border() && runs.empty()) moves.push_back(whole);
        int64_t inner = shape[i];
        for (const Axis& run : runs)
            moves.push_back({run.extent, run.stride, whole.to * (inner /= run.extent), whole.border});
    }
    if (moves.empty()) moves.push_back({1, 1, 1});
    std::stable_sort(moves.begin(), moves.end(), [](const Move& a, const Move& b) { return a.to > b.to; });
    return moves.size() <= kMaxAxes ? moves : std::vector<Move>();
}

// The same copy between dense tensors.
CopyDesc describe(const std::vector<Move>& moves, DataType type, const CopyDesc& border) {
    std::vector<int64_t> strides;
    CopyDesc desc;
    for (const Move& move : moves) {
        strides.push_back(std::abs(move.from));
        if (!border.borders.empty()) desc.borders.push_back(move.border);
    }
    desc.order.resize(moves.size());
    for (const size_t axis : by_falling(strides)) {
        desc.order[axis] = static_cast<int64_t>(desc.shape.size());
        desc.shape.push_back(moves[axis].extent);
    }
    desc.input = Graph::Value{type, desc.shape}.tensor(Layout::nhwc);
    if (std::is_sorted(desc.order.begin(), desc.order.end())) desc.order.clear();
    if (desc.borders.empty()) return desc;
    desc.input.quantization = border.input.quantization;
    std::tie(desc.border_mode, desc.border_value) = std::tie(border.border_mode, border.border_value);
    return desc;
}

Ref gathered(const Ref& constant, const std::vector<Move>& moves) {
    Runs runs;
    for (const Move& move : moves) runs.push_back({move.extent, move.from});
    const int64_t element = bytes_of(constant.type), count = saturating_product(extents_of(runs));
    std::vector<uint8_t> bytes;
    bytes.reserve(count * element);
    for_each_place(runs, [&](int64_t place) {
        const auto first = constant.data->begin() + (constant.offset + place) * element;
        bytes.insert(bytes.end(), first, first + element);
    });
    return {Graph::constant(constant.type, {count}, std::move(bytes))};
}

}  // namespace

AxisOrder natural_order(const Strided& value, const Graph::Shape& shape) {
    std::vector<int64_t> strides(shape.size());
    const auto axes = reshape(value.runs, shape);
    for (size_t i = 0; axes && i < shape.size(); ++i) {
        for (const Axis& run : (*axes)[i]) strides[i] = std::max(strides[i], std::abs(run.stride));
        if (strides[i] == 0) strides[i] = INT64_MAX;
    }
    return by_falling(strides);
}

Status Copier::copy(Strided value, const Graph::Shape& shape, const Ref& start, const Runs& to,
                    const CopyDesc& border) {
    Step step;
    step.moves = moves_between(value.runs, shape, to, border.borders);
    if (step.moves.empty()) {
        HALOPS_LET(dense, make_dense(value));
        value.start = dense.start;
        step.moves = moves_between(dense.runs, shape, to, border.borders);
    }
    HALOPS_TRY(step.set(describe(step.moves, start.type, border)));
    step.names = std::move(value.names);
    step.inputs = {value.start};
    step.output = start;
    draft_.steps.push_back(std::move(step));
    return {};
}

Result<Strided> Copier::arrange(const Strided& value, const Graph::Shape& shape, const AxisOrder& order,
                                const CopyDesc& border) {
    Graph::Shape padded = shape;
    for (size_t i = 0; i < border.borders.size(); ++i) padded[i] += border.borders[i].before + border.borders[i].after;
    const Runs to = dense_runs(padded, order);
    if (value.start.is_constant() && border.borders.empty()) {
        const std::vector<Move> moves = moves_between(value.runs, shape, to, {});
        if (!moves.empty()) return Strided{gathered(value.start, moves), fewest(to)};
    }
    const Ref buffer = draft_.add_value(value.start.type, padded);
    HALOPS_TRY(copy(value, shape, buffer, to, border));
    return Strided{buffer, fewest(to)};
}

Status Copier::copy_dense(const Strided& value, const Ref& start) {
    return copy(value, extents_of(value.runs), start, dense_runs(extents_of(value.runs)));
}

Result<Strided> Copier::make_dense(const Strided& value) {
    return arrange(value, extents_of(value.runs), {});
}

}  // namespace halops::detail
