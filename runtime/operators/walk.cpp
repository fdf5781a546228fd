#include "runtime/operators/walk.h"

#include <algorithm>
#include <set>

#include "runtime/operators/storage_types.h"

namespace halops::detail {
namespace {

using namespace contract;

void bind_walk(const std::string& name, const std::vector<Axis>& axes, Bindings& bindings) {
    int64_t period = 1, carried = 0;
    for (size_t i = 0; i < axes.size(); ++i) {
        bindings.set(concat("fixed_", name, "_has_", i), true);
        bindings.set(concat(name, "_period_", i), period);
        bindings.set(concat(name, "_jump_", i), static_cast<int32_t>(static_cast<uint32_t>(axes[i].stride - carried)));
        period *= axes[i].extent;
        carried = axes[i].extent * axes[i].stride;
    }
}

int64_t place_of(const std::vector<Axis>& axes, int64_t number) {
    int64_t place = 0;
    for (const Axis& axis : axes) {
        place += number % axis.extent * axis.stride;
        number /= axis.extent;
    }
    return place;
}

double lines_of_warp(const Walked& array, int lanes, int items) {
    std::set<int64_t> lines;
    for (int64_t item = 0; item < 32; ++item) {
        const int64_t element = place_of(array.axes, item % items * lanes) + place_of(array.across, item / items);
        lines.insert(element * bytes_of(array.type) >> 7);
    }
    return static_cast<double>(lines.size());
}

}  // namespace

Walked Walked::of(Place place, const TensorDesc& tensor) {
    return {place, tensor.type,    tensor.view.alignment_bytes, memory_axes(tensor),
            {},    Sharing::apart, tensor.quantization};
}

double Walked::bytes() const {
    auto total = static_cast<double>(bytes_of(type));
    for (const auto* list : {&axes, &across}) {
        for (const Axis& axis : *list) total *= axis.stride == 0 ? 1 : static_cast<double>(axis.extent);
    }
    return total;
}

std::vector<Axis> joined(const std::vector<Axis>& axes) {
    std::vector<Axis> fewer;
    for (const Axis& axis : axes) {
        if (axis.extent == 1) continue;
        if (!fewer.empty() && axis.stride == fewer.back().stride * fewer.back().extent) {
            fewer.back().extent *= axis.extent;
        } else {
            fewer.push_back(axis);
        }
    }
    return fewer;
}

void Traffic::add(const Traffic& more, double times) {
    accesses += times * more.accesses;
    lines += times * more.lines;
    divisions += times * more.divisions;
}

Access access_to(const Walked& array, int lanes) {
    const std::vector<Axis> axes = joined(array.axes), across = joined(array.across);
    if (lanes == 1 || array.is_scattered || axes.empty() || axes[0].extent % lanes != 0) return scattered;
    if (axes[0].stride == 0) return repeated;
    const auto is_whole = [&](const Axis& axis) { return axis.stride % lanes == 0; };
    const bool is_aligned = axes[0].stride == 1 && array.alignment_bytes >= lanes * bytes_of(array.type) &&
                            std::all_of(axes.begin() + 1, axes.end(), is_whole) &&
                            std::all_of(across.begin(), across.end(), is_whole);
    return is_aligned ? aligned : scattered;
}

Traffic bind_walked(const std::string& name, const Walked& array, int lanes, Bindings& bindings, int items) {
    const Access access = access_to(array, lanes);
    std::vector<Axis> axes = joined(array.axes), across = joined(array.across);
    if (access != scattered) axes[0].extent /= lanes;
    if (access == aligned) {
        for (size_t i = 1; i < axes.size(); ++i) axes[i].stride /= lanes;
        for (Axis& axis : across) axis.stride /= lanes;
    }
    bindings.arrays[name] = {array.place, {}, array.sharing};
    bindings.set("fixed_" + name + "_access", access);
    bind_storage_type(name, array.type, array.quantization, bindings);
    bind_walk(name, joined(axes), bindings);
    bind_walk(name + "_across", across, bindings);

    const double accesses = access == scattered ? lanes : 1;
    return {accesses, accesses * lines_of_warp(array, lanes, items), accesses * static_cast<double>(axes.size())};
}

void bind_absent(const std::string& name, Bindings& bindings) {
    bind_walked(name, {}, 1, bindings);
    bindings.arrays.erase(name);
}

Walked broadcast_input(const Task& task, size_t index, const TensorDesc& like) {
    Walked array = Walked::of(Planner::input(index), task.inputs[index].desc);
    array.axes = broadcast_to(array.axes, memory_axes(like));
    return array;
}

Status launch_in_turns(Planner& planner, const Variant& variant, Bindings bindings, const Traffic& traffic,
                       double bytes, size_t held) {
    const Tile& tile = variant.tile;
    if (tile.channels > 1 && bindings.scalars.at("fixed_output_access") != static_cast<double>(aligned))
        return unsupported("needs the output's runs, strides and offset in multiples of ", tile.channels);
    bindings.set("vectors", planner.task().output.desc.elements() / tile.channels);
    const double turns = tile.columns, elements = turns * tile.channels;
    Work work{"walk",
              {{"accesses", turns * traffic.accesses},
               {"lines", turns * traffic.lines},
               {"divisions", turns * traffic.divisions},
               {"elements", elements}},
              1,
              32,
              bytes};
    work.least_registers = 16 + elements * static_cast<double>(held) + 2 * traffic.accesses;
    return planner.launch(variant, std::move(bindings), {}, work);
}

Status launch_expression(Planner& planner, const Variant& variant, const Expression& expression,
                         const std::vector<Walked>& inputs, const Walked& output) {
    const int lanes = variant.tile.channels;
    Bindings bindings;
    Traffic traffic = bind_walked("output", output, lanes, bindings);
    std::vector<size_t> positions;
    for (size_t i = 0; i < inputs.size(); ++i) {
        traffic.add(bind_walked(kInputNames[i], inputs[i], lanes, bindings));
        positions.push_back(computing_type(inputs[i].type) == DataType::s64 ? kMostInputs + i : i);
    }
    for (size_t i = inputs.size(); i < kMostInputs; ++i) bind_absent(kInputNames[i], bindings);
    bindings.hooks.emplace("expression", Hook{expression.for_storing_as(output.type), positions});
    return launch_in_turns(planner, variant, std::move(bindings), traffic, planner.task().bytes(), inputs.size());
}

}  // namespace halops::detail
