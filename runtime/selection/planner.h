// What an implementation writes its program with. The program's bound values are the node's inputs and then its output,
// and its given values are the node's constants.
#pragma once

#include "runtime/program/executable.h"
#include "runtime/selection/cost.h"

namespace halops::detail {

class Planner {
public:
    Planner(const Node& node, const Target& target, const Options& options, const Rejections& rejections);

    const Node& node() const { return node_; }
    const Target& target() const { return target_; }
    const Options& options() const { return options_; }

    static Place input(size_t index = 0) { return {index}; }
    Place output() const { return {node_.inputs.size()}; }
    // The inputs, then the output.
    std::vector<Place> ports() const;
    // Empty if the node has no such array.
    std::optional<Place> given(Array Weights::*array) const;
    Place scratch(int64_t bytes);
    Result<Place> constant(int64_t bytes, Value::Fill fill = {}, std::optional<Place> source = {});
    Place image_of(Place constant, const ImageDesc& desc);

    // Binds the node's first input and its output, as `input` and `output`.
    Bindings bind_ports() const;

    // A launch of each run. It fails if the variant refuses the bindings, or does not fit the device.
    Status launch(const Variant& variant, Bindings bindings, KernelOptions kernel, const Work& work);
    // A launch that writes a constant, with any variant of this generator and type that fits.
    Status pack(std::string_view generator, DataType type, const Bindings& bindings);
    Status pack(const Variant& variant, const Bindings& bindings);
    // The best implementation of another node. `bound` has a place for each of its inputs and then its output, and
    // `given` one for each of its constants.
    Status compute(const Node& other, const std::vector<Place>& bound, const std::vector<Place>& given,
                   WeightStorage storage, std::optional<Precision> precision = {});

    // The same, for a node that has the same tensors and arrays as this one.
    Status compute_instead(const Node& other);

    Program& program() { return program_; }

private:
    Result<Recording> record_within_limits(const Variant& variant, const Bindings& bindings) const;

    const Node& node_;
    const Target& target_;
    const Options& options_;
    const Rejections& rejections_;
    Program program_;
};

}  // namespace halops::detail
