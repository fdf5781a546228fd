// The CPU reference: the formulas of docs/operators.md in double precision. It shares no code with the library.
#pragma once

#include <optional>
#include <string>

#include "tools/host_array.h"

namespace halops::tools {

struct Verdict {
    double error = 0;     // The largest, as a share of the largest reference magnitude.
    std::string failure;  // Empty if every element is within what is allowed.
};

class Reference {
public:
    Reference(const Problem& problem, const Sample& sample);

    const Dims& shape() const { return output_.shape; }
    // Dense, in the problem's layout.
    const std::vector<double>& values() const { return values_; }

    Verdict judge(const HostArray& output) const;

private:
    void convolve(const ConvolutionDesc& desc, int64_t groups, int64_t out_channels, std::vector<double> input,
                  const Sample& sample);
    void convolve_twice(const SeparableConv2dDesc& desc, const Sample& sample);
    void convert(const ConvertFullyConnectedWeightsDesc& desc, const HostArray& matrix);
    void apply_post_ops(const Sample& sample);
    void requantize();
    double operand(size_t step, size_t element) const;
    bool is_within_carried_error(size_t element, double value) const;

    TensorDesc output_;
    std::vector<PostOp> chain_;
    std::vector<std::pair<TensorDesc, std::vector<double>>> operands_;  // By step.
    std::vector<double> sums_, values_;
    std::optional<HostArray> exact_;                  // In place of the values, where bits are only moved.
    std::vector<float> ratios_;                       // In 8-bit, each output channel's scale ratio.
    double tolerance_ = 1e-5, sum_tolerance_ = 1e-5;  // As shares of the two below.
    double largest_sum_ = 0;
    double largest_ = 0;
};

}  // namespace halops::tools
