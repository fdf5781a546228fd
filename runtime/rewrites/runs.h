// Where a dense value's elements lie in memory, after any transposes, slices and reshapes.
//
// An element's number is split into digits, one for each run, and a digit counts the run's stride. An NCHW image of
// 1x3x2x2 that lies as NHWC has the runs {3, stride 1} and {4, stride 3}: element 6 has the digits 1 and 2, and lies
// at 7.
#pragma once

#include "halops/graph.h"
#include "runtime/base/tensors.h"

namespace halops::detail {

using Runs = std::vector<Axis>;  // Slowest first.

// Of a dense array whose axes lie in this order, slowest first; in their own, if it is empty.
using AxisOrder = std::vector<size_t>;
Runs dense_runs(const Graph::Shape& shape, AxisOrder order = {});
// Of a tensor or its view, in the order of its layout. Where `output` is larger, the tensor repeats.
Runs broadcast_runs(const TensorDesc& tensor, const TensorDesc& output);
// The same places, in as few runs as can be.
Runs fewest(const Runs& runs);
Runs flattened(const std::vector<Runs>& axes);

struct Followed {
    int64_t offset;
    std::vector<Runs> axes;
};

// Where a strided part of the value lies: the elements numbered `first`, plus any steps along `axes`. An axis may come
// out as several runs. Empty if no runs can say it.
std::optional<Followed> follow(const Runs& runs, int64_t first, const Runs& axes);
// The same for all of the value, in another shape.
std::optional<std::vector<Runs>> reshape(const Runs& runs, const Graph::Shape& shape);

// The NHWC view whose four axes lie so, at this offset in an aligned buffer. It has the numbers of `like`.
std::optional<TensorDesc> as_view(const TensorDesc& like, const std::vector<Runs>& axes, int64_t offset);
int64_t alignment_at(int64_t offset, DataType type);
// Whether the view takes vectors as wide as a dense tensor would, and so the same schedules.
bool keeps_vectors(const TensorDesc& view);

// Calls `visit` with each element's place, in order.
template <class Visit>
void for_each_place(const Runs& runs, const Visit& visit, size_t run = 0, int64_t place = 0) {
    if (run == runs.size()) return visit(place);
    for (int64_t i = 0; i < runs[run].extent; ++i, place += runs[run].stride)
        run + 1 == runs.size() ? visit(place) : for_each_place(runs, visit, run + 1, place);
}

}  // namespace halops::detail
