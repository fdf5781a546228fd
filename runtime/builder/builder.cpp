#include "runtime/builder/builder.h"

#include <algorithm>

#include "reference/reference.h"

namespace halops::ir {
namespace {

// The limits at load, on one node's work and on all results. Code that is instrumented for a fuzzer is several hundred
// times slower.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr double kMostWork = 5e5;
constexpr int64_t kMostBytes = 16 << 20;
#else
constexpr double kMostWork = 1e8;
constexpr int64_t kMostBytes = kByteLimit;
#endif

Value empty_like(const Value& like) {
    return constant_of(like.type, like.shape, std::vector<uint8_t>()).seen_as(like.storage());
}

bool is_empty(const Value& value) {
    return value.elements() == 0;
}

}  // namespace

Value Builder::add_input(std::string name, const Value& like) {
    check_shape(like);
    const Value value = graph_.add_input(std::move(name), like);
    return is_empty(value) ? empty_like(value) : value;
}

Node Builder::node_of(OperationPtr operation, Values inputs, const std::optional<Storage>& result) {
    for (const Value& input : inputs) {
        const bool is_taken =
            operation->takes_integers() || is_float(input.type) || (is_8_bit(input.type) && operation->only_picks());
        if (!is_taken && !input.is_constant()) throw UnsupportedType(operation->name(), input.type);
    }
    Values outputs = operation->infer(inputs);
    if (result) outputs[0] = outputs[0].seen_as(*result);
    return {std::move(operation), std::move(inputs), std::move(outputs)};
}

Values Builder::add(Node node) {
    Values& outputs = node.outputs;
    std::for_each(outputs.begin(), outputs.end(), check_shape);
    if (std::all_of(outputs.begin(), outputs.end(), is_empty)) {
        std::transform(outputs.begin(), outputs.end(), outputs.begin(), empty_like);
        return outputs;
    }

    const std::vector<Value*> reads = node.reads();
    if (std::all_of(reads.begin(), reads.end(), [](const Value* read) { return read->is_constant(); })) {
        if (has_time_for(node)) {
            for (const Value& output : outputs) count_folded(output);
            return reference::evaluate(node);
        }
        // Floats that would take too long here are left to the device.
        if (!is_float(node.inputs[0].type) || !can_take(node).ok())
            throw Error(unsupported("it would take too long to work out at load"));
    }

    return add_unfolded(std::move(node));
}

Values Builder::add_unfolded(Node node) {
    if (most_work_) throw NotWorthFolding();
    std::for_each(node.outputs.begin(), node.outputs.end(), check_shape);
    node.operation->check(node);
    node.names = {name_};
    for (Value& output : node.outputs) output = graph_.add_array(output);
    return graph_.add(std::move(node)).outputs;
}

Value Builder::fill(const Value& element, const Shape& shape) {
    const Value like{element.type, shape}, plain = stored_plainly(element);
    count_folded(like);
    std::vector<uint8_t> bytes(like.bytes());
    const size_t size = std::min(bytes.size(), size_of(like.type));
    std::copy_n(plain.constant->bytes.get(), size, bytes.data());
    for (size_t done = size; done < bytes.size(); done *= 2)
        std::copy_n(bytes.data(), std::min(done, bytes.size() - done), &bytes[done]);
    return constant_of(like.type, shape, std::move(bytes)).seen_as(element.storage());
}

void Builder::count_folded(const Value& like) {
    check_shape(like);
    folded_bytes_ += like.bytes();
    if (most_work_ && static_cast<double>(folded_bytes_) > 8 * *most_work_) throw NotWorthFolding();
    if (folded_bytes_ >= kMostBytes)
        throw Error(unsupported("the constants that are worked out at load are over the limit of 2 GiB"));
}

// The limits keep one node to about a second, and all of them to a few.
bool Builder::has_time_for(const Node& node) {
    const double work = node.operation->work(node);
    // A layer's shapes seldom change with the data, so a plan for it lasts, and the device is better for all but the
    // least.
    constexpr double kLeastLayer = 2e4;
    if (most_work_ &&
        (folded_work_ + work > *most_work_ || (node.operation->role() == Role::multiplies && work > kLeastLayer)))
        throw NotWorthFolding();

    if (work > kMostWork || folded_work_ + work > 4 * kMostWork) return false;
    folded_work_ += work;
    return true;
}

}  // namespace halops::ir
