// A dense array in host memory, with elements of any type.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "halops/halops.h"
#include "runtime/ir/value.h"

namespace halops::harness {

struct HostArray {
    HostArray() = default;
    HostArray(DataType type, size_t size) : type(type), bytes(size * size_of(type)) {}
    HostArray(DataType type, const std::vector<double>& values);
    explicit HostArray(const ir::Value& constant);

    size_t size() const { return bytes.size() / size_of(type); }
    double get(size_t index) const;
    void set(size_t index, double value);  // A float rounds to nearest even. An integer truncates, and saturates.
    std::vector<double> values() const;
    HostArray converted(DataType other) const { return other == type ? *this : HostArray(other, values()); }

    // A copy, with the shape and the quantization of `like`.
    ir::Value as_constant(const ir::Value& like) const;

    DataType type = DataType::f32;
    std::vector<uint8_t> bytes;
};

// Everything that a problem reads, dense and in the problem's layout and weight order.
struct Sample {
    HostArray input, weights, bias;
    std::vector<HostArray> operands;
    HostArray scales = {}, pointwise_weights = {}, pointwise_bias = {}, zero_points = {};
    HostArray expand_weights = {}, expand_bias = {}, squeeze_weights = {}, squeeze_bias = {};
    HostArray excite_weights = {}, excite_bias = {};

    HostArray& array(const WeightSignature& which);
    const HostArray& array(const WeightSignature& which) const { return const_cast<Sample*>(this)->array(which); }
    Weights as_weights() const;
};

int64_t elements_of(const WeightSignature& array);

// Floats are from -1 to 1, with an exact -1, 0 and 1 here and there. A bool is 0 or 1, and an integer has any bits.
HostArray random_values(DataType type, int64_t size, uint32_t seed);
Sample random_sample(const Problem& problem, uint32_t seed);

}  // namespace halops::harness
