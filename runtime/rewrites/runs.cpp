#include "runtime/rewrites/runs.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "runtime/operators/walk.h"

namespace halops::detail {
namespace {

// Adds up the digits that steps reach. As long as none carries into the next, the place is a sum of strides.
class Digits {
public:
    explicit Digits(const Runs& runs) : runs_(runs.rbegin(), runs.rend()), low_(runs.size()), high_(runs.size()) {}

    // Notes a move of `least` to `most` times the distance, and returns how far one of them goes in memory.
    int64_t move(int64_t distance, int64_t least, int64_t most) {
        int64_t stride = 0;
        for (size_t i = 0; i < runs_.size(); distance /= runs_[i++].extent) {
            const int64_t digit = distance % runs_[i].extent;
            low_[i] += std::min(least * digit, most * digit);
            high_[i] += std::max(least * digit, most * digit);
            stride += digit * runs_[i].stride;
            carries_ |= low_[i] < 0 || high_[i] >= runs_[i].extent;
        }
        return stride;
    }

    // How many steps of this distance make one of a slower run; zero if no whole number does.
    int64_t period(int64_t distance) const {
        int64_t unit = 1;
        for (size_t i = 0; i < runs_.size() && unit <= std::abs(distance); ++i) unit *= runs_[i].extent;
        return distance != 0 && unit % distance == 0 ? unit / std::abs(distance) : 0;
    }

    bool carries() const { return carries_; }

private:
    Runs runs_;  // Fastest first.
    std::vector<int64_t> low_, high_;
    bool carries_ = false;
};

}  // namespace

Runs dense_runs(const Graph::Shape& shape, AxisOrder order) {
    if (order.empty()) {
        order.resize(shape.size());
        std::iota(order.begin(), order.end(), 0);
    }
    Runs runs(shape.size());
    int64_t stride = 1;
    for (auto axis = order.rbegin(); axis != order.rend(); stride *= shape[*axis++])
        runs[*axis] = {shape[*axis], stride};
    return runs;
}

Runs broadcast_runs(const TensorDesc& tensor, const TensorDesc& output) {
    const Runs runs = broadcast_to(memory_axes(tensor), memory_axes(output));
    return {runs.rbegin(), runs.rend()};
}

Runs fewest(const Runs& runs) {
    const Runs fewer = joined(Runs(runs.rbegin(), runs.rend()));
    return {fewer.rbegin(), fewer.rend()};
}

Runs flattened(const std::vector<Runs>& axes) {
    Runs runs;
    for (const Runs& axis : axes) runs.insert(runs.end(), axis.begin(), axis.end());
    return fewest(runs);
}

std::optional<Followed> follow(const Runs& runs, int64_t first, const Runs& axes) {
    Digits digits(fewest(runs));
    Followed followed{digits.move(first, 1, 1), {}};
    for (Axis rest : axes) {
        Runs& own = followed.axes.emplace_back();
        while (rest.extent > 1) {
            const int64_t period = digits.period(rest.stride);
            const int64_t extent = period > 1 && rest.extent % period == 0 ? period : rest.extent;
            own.insert(own.begin(), {extent, digits.move(rest.stride, 0, extent - 1)});
            rest = {rest.extent / extent, rest.stride * extent};
        }
    }
    return digits.carries() ? std::nullopt : std::optional(followed);
}

std::optional<std::vector<Runs>> reshape(const Runs& runs, const Graph::Shape& shape) {
    const auto followed = follow(runs, 0, dense_runs(shape));
    return followed ? std::optional(followed->axes) : std::nullopt;
}

std::optional<TensorDesc> as_view(const TensorDesc& like, const std::vector<Runs>& axes, int64_t offset) {
    std::array<int64_t, 4> extents = {}, strides = {};
    int64_t span = 1;
    for (size_t i = 4; i-- > 0; span = extents[i] * strides[i]) {
        if (axes[i].size() > 1 || (axes[i].size() == 1 && axes[i][0].stride <= 0)) return std::nullopt;
        std::tie(extents[i], strides[i]) =
            axes[i].empty() ? std::pair{int64_t{1}, span} : std::pair{axes[i][0].extent, axes[i][0].stride};
    }
    TensorDesc view{like.type, Layout::nhwc, from_order(extents, Layout::nhwc), {}, like.quantization};
    if (view.strides() != from_order(strides, Layout::nhwc)) view.view.strides = from_order(strides, Layout::nhwc);
    view.view.alignment_bytes = alignment_at(offset, like.type);
    return validate_tensor("view", view).ok() ? std::optional(view) : std::nullopt;
}

int64_t alignment_at(int64_t offset, DataType type) {
    return std::gcd(offset * bytes_of(type), View().alignment_bytes);
}

bool keeps_vectors(const TensorDesc& view) {
    const TensorDesc dense{view.type, view.layout, view.shape};
    for (int lanes = 4; lanes * bytes_of(view.type) <= dense.view.alignment_bytes; lanes *= 2) {
        if (is_aligned(dense, lanes) && !is_aligned(view, lanes)) return false;
    }
    return true;
}

}  // namespace halops::detail
