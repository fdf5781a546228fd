#include "harness/host_array.h"

#include <fp16.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "harness/failure.h"
#include "harness/private_samples.h"
#include "runtime/base/parallel.h"
#include "runtime/ir/constants.h"

namespace halops::harness {
namespace {

template <class T>
T load(const std::vector<uint8_t>& bytes, size_t index) {
    T value;
    std::memcpy(&value, &bytes[index * sizeof(T)], sizeof(T));
    return value;
}

template <class T>
void store(std::vector<uint8_t>& bytes, size_t index, T value) {
    std::memcpy(&bytes[index * sizeof(T)], &value, sizeof(T));
}

template <class T>
T saturated(double value) {
    if (value >= static_cast<double>(std::numeric_limits<T>::max())) return std::numeric_limits<T>::max();
    return std::isnan(value) ? 0 : static_cast<T>(std::max<double>(value, std::numeric_limits<T>::min()));
}

// Values are uniform in [-magnitude, magnitude]; with no magnitude, any bits will do.
HostArray random_array(DataType type, int64_t size, double magnitude, std::mt19937& seeds) {
    constexpr int64_t kChunk = 1 << 16;
    HostArray array(type, size);
    const auto seed = seeds();
    detail::in_parallel((size + kChunk - 1) / kChunk, kChunk, [&](int64_t begin, int64_t end) {
        for (int64_t chunk = begin; chunk < end; ++chunk) {
            std::mt19937 bits(seed + chunk);
            for (int64_t i = chunk * kChunk; i < std::min(size, (chunk + 1) * kChunk); ++i) {
                if (type == DataType::boolean) {
                    array.set(i, static_cast<double>(bits() % 2));
                } else if (magnitude > 0) {
                    array.set(i, (static_cast<double>(bits()) * 0x1p-31 - 1) * magnitude);
                } else {
                    std::generate_n(&array.bytes[i * size_of(type)], size_of(type), std::ref(bits));
                }
            }
        }
    });
    return array;
}

// Random floats never land on the edges that models guard. So each run of 32 gets an exact 0, 1 and -1, and a shorter
// run as many of them as leave half of it random.
void add_edges(HostArray& array, std::mt19937& random) {
    constexpr size_t kRun = 32;
    constexpr std::array<double, 3> kEdges = {0, 1, -1};
    for (size_t first = 0, size = array.size(); first < size; first += kRun) {
        const size_t length = std::min(kRun, size - first), count = std::min(kEdges.size(), length / 2);
        for (size_t i = 0; i < count; ++i)
            array.set(first + i * (length / count) + random() % (length / count), kEdges[i]);
    }
}

}  // namespace

HostArray::HostArray(DataType type, const std::vector<double>& values) : HostArray(type, values.size()) {
    for (size_t i = 0; i < values.size(); ++i) set(i, values[i]);
}

HostArray::HostArray(const ir::Value& constant) : type(constant.type) {
    const ir::Value plain = ir::stored_plainly(constant);
    bytes.assign(plain.constant->bytes.get(), plain.constant->bytes.get() + plain.bytes());
}

ir::Value HostArray::as_constant(const ir::Value& like) const {
    return ir::constant_of(type, like.shape, bytes).seen_as({type, like.quantization});
}

double HostArray::get(size_t index) const {
    switch (type) {
        case DataType::f32: return load<float>(bytes, index);
        case DataType::f16: return fp16_ieee_to_fp32_value(load<uint16_t>(bytes, index));
        case DataType::boolean:
        case DataType::u8: return bytes[index];
        case DataType::s8: return load<int8_t>(bytes, index);
        case DataType::u16: return load<uint16_t>(bytes, index);
        case DataType::s16: return load<int16_t>(bytes, index);
        case DataType::u32: return load<uint32_t>(bytes, index);
        case DataType::s32: return load<int32_t>(bytes, index);
        case DataType::u64: return static_cast<double>(load<uint64_t>(bytes, index));
        case DataType::s64: return static_cast<double>(load<int64_t>(bytes, index));
        case DataType::f64: return load<double>(bytes, index);
    }
    throw std::logic_error("an array has no type");
}

void HostArray::set(size_t index, double value) {
    switch (type) {
        case DataType::f32: return store(bytes, index, static_cast<float>(value));
        case DataType::f16: return store(bytes, index, fp16_ieee_from_fp32_value(static_cast<float>(value)));
        case DataType::u8: return store(bytes, index, saturated<uint8_t>(value));
        case DataType::s8: return store(bytes, index, saturated<int8_t>(value));
        case DataType::u16: return store(bytes, index, saturated<uint16_t>(value));
        case DataType::s16: return store(bytes, index, saturated<int16_t>(value));
        case DataType::u32: return store(bytes, index, saturated<uint32_t>(value));
        case DataType::s32: return store(bytes, index, saturated<int32_t>(value));
        case DataType::u64: return store(bytes, index, saturated<uint64_t>(value));
        case DataType::s64: return store(bytes, index, saturated<int64_t>(value));
        case DataType::f64: return store(bytes, index, value);
        case DataType::boolean: return store<uint8_t>(bytes, index, value != 0 ? 1 : 0);
    }
}

std::vector<double> HostArray::values() const {
    std::vector<double> all(size());
    detail::in_parallel(static_cast<int64_t>(all.size()), 1, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) all[i] = get(i);
    });
    return all;
}

constexpr std::array<std::pair<Array Weights::*, HostArray Sample::*>, 12> kSampleArrays = {
    {{&Weights::weights, &Sample::weights},
     {&Weights::bias, &Sample::bias},
     {&Weights::weight_scales, &Sample::scales},
     {&Weights::weight_zero_points, &Sample::zero_points},
     {&Weights::pointwise_weights, &Sample::pointwise_weights},
     {&Weights::pointwise_bias, &Sample::pointwise_bias},
     {&Weights::expand_weights, &Sample::expand_weights},
     {&Weights::expand_bias, &Sample::expand_bias},
     {&Weights::squeeze_weights, &Sample::squeeze_weights},
     {&Weights::squeeze_bias, &Sample::squeeze_bias},
     {&Weights::excite_weights, &Sample::excite_weights},
     {&Weights::excite_bias, &Sample::excite_bias}}};

HostArray& Sample::array(const WeightSignature& which) {
    const auto is_it = [&](const auto& places) { return places.first == which.place; };
    return this->*kSampleArrays
                      .at(std::find_if(kSampleArrays.begin(), kSampleArrays.end(), is_it) - kSampleArrays.begin())
                      .second;
}

Weights Sample::as_weights() const {
    Weights all;
    for (const auto& [given, own] : kSampleArrays) {
        all.*given = (this->*own).bytes;
        (all.*given).type = (this->*own).type;
    }
    return all;
}

int64_t elements_of(const WeightSignature& array) {
    return std::accumulate(array.shape.begin(), array.shape.end(), int64_t{1}, std::multiplies<>());
}

HostArray random_values(DataType type, int64_t size, uint32_t seed) {
    std::mt19937 seeds(seed);
    const bool is_float = type == DataType::f32 || type == DataType::f16;
    HostArray array = random_array(type, size, is_float ? 1 : 0, seeds);
    if (is_float) add_edges(array, seeds);
    return array;
}

Sample random_sample(const Problem& problem, uint32_t seed) {
    const Signature arrays = require(signature(problem));
    const DataType type = arrays.input.type;
    std::mt19937 seeds(seed);
    Sample sample;
    const bool is_float = type == DataType::f32 || type == DataType::f16;
    sample.input = random_array(type, arrays.input.elements(), is_float ? 1 : 0, seeds);
    if (is_float) add_edges(sample.input, seeds);
    for (const WeightSignature& array : arrays.weights) {
        // Sums spread over about -8 to 8 however long they are, so that every branch of an activation is taken.
        const int64_t terms = elements_of(array) / array.outputs;
        const bool is_matrix = array.shape.size() > 1;
        const double magnitude =
            is_float ? (is_matrix ? 9 / std::sqrt(terms) : 1) : (size_of(array.type) == 1 ? 0 : 10000);
        sample.array(array) = random_array(array.type, elements_of(array), magnitude, seeds);
    }
    // Per-channel scales spread 8-bit sums over the output's range, and sometimes past it.
    for (size_t o = 0; o < sample.scales.size(); ++o) {
        const double terms = static_cast<double>(sample.weights.size()) / static_cast<double>(sample.scales.size());
        const double ratio = (1.25 + sample.scales.get(o) / 10000) / (100 * std::sqrt(terms));
        sample.scales.set(o, ratio * arrays.output.quantization.scale / arrays.input.quantization.scale);
    }
    for (const TensorDesc& operand : arrays.operands)
        sample.operands.push_back(
            random_array(operand.type, operand.elements(), detail::is_float(operand.type) ? 2 : 0, seeds));
    suit_sample(problem, arrays, seeds, sample);
    return sample;
}

}  // namespace halops::harness
