#include "tools/reference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <sstream>

namespace halops::tools {
namespace {

int64_t index_of(const TensorDesc& tensor, const Dims& at) {
    const Dims& s = tensor.shape;
    return tensor.layout == Layout::nhwc ? ((at.n * s.h + at.h) * s.w + at.w) * s.c + at.c
                                         : ((at.n * s.c + at.c) * s.h + at.h) * s.w + at.w;
}

Dims position_of(const TensorDesc& tensor, int64_t i) {
    const Dims& s = tensor.shape;
    const int64_t n = i / (s.h * s.w * s.c);
    return tensor.layout == Layout::nhwc ? Dims{n, i / s.c / s.w % s.h, i / s.c % s.w, i % s.c}
                                         : Dims{n, i / s.w % s.h, i % s.w, i / s.w / s.h % s.c};
}

struct Axis {
    int64_t input, kernel, stride, dilation, before, output = 0;

    Axis resolved(const ConvolutionDesc& desc, int64_t after) {
        const int64_t span = dilation * (kernel - 1) + 1;
        if (desc.padding.is_same) {
            output = (input + stride - 1) / stride;
            before = std::max<int64_t>(0, (output - 1) * stride + span - input) / 2;
        } else {
            output = (input + before + after - span + (desc.rounding == Rounding::ceil ? stride - 1 : 0)) / stride + 1;
        }
        return *this;
    }
};

// The weights as [tap][input channel of the group][output channel].
std::vector<double> by_tap(const HostArray& weights, WeightOrder order, int64_t outs, int64_t ins, int64_t taps) {
    std::vector<double> result;
    for (int64_t tap = 0; tap < taps; ++tap) {
        for (int64_t k = 0; k < ins; ++k) {
            for (int64_t o = 0; o < outs; ++o) {
                result.push_back(weights.get(order == WeightOrder::oihw   ? (o * ins + k) * taps + tap
                                             : order == WeightOrder::ohwi ? (o * taps + tap) * ins + k
                                                                          : (tap * ins + k) * outs + o));
            }
        }
    }
    return result;
}

double post_op(const PostOp& step, double v, double t) {
    using Kind = PostOp::Kind;
    const double a = step.parameter(0);
    const double b = step.parameter(1);
    if (std::isnan(v)) return v;
    switch (step.kind()) {
        case Kind::identity: return v;
        case Kind::relu: return std::max(v, 0.0);
        case Kind::relu6: return std::clamp(v, 0.0, 6.0);
        case Kind::clamp: return std::clamp(v, a, b);
        case Kind::leaky_relu: return v > 0 ? v : a * v;
        case Kind::linear: return a * v + b;
        case Kind::abs: return std::abs(v);
        case Kind::square: return v * v;
        case Kind::sqrt: return std::sqrt(v);
        case Kind::sigmoid: return 1 / (1 + std::exp(-v));
        case Kind::tanh: return a * std::tanh(b * v);
        case Kind::softplus: return v > 40 ? v : std::log1p(std::exp(v));
        case Kind::elu: return v >= 0 ? v : a * (std::exp(v) - 1);
        case Kind::swish: return v / (1 + std::exp(-a * v));
        case Kind::gelu: return v * (1 + std::erf(v / std::sqrt(2.0))) / 2;
        case Kind::hard_swish: return v * std::clamp(v + 3, 0.0, 6.0) / 6;
        case Kind::add: return v + t;
        case Kind::mul: return v * t;
        case Kind::prelu: return v > 0 ? v : v * t;
        case Kind::prelu_slope: return t > 0 ? t : t * v;
    }
    return NAN;
}

double scale_twice_rounded(double sum, float ratio) {
    int e = 0;
    const auto q = std::llround(std::ldexp(std::frexp(static_cast<double>(ratio), &e), 31));
    const auto raised = static_cast<int64_t>(std::clamp(std::ldexp(sum, std::max(e, 0)), -0x1p31, 0x1p31 - 1));
    const int64_t h = (raised * q + (int64_t{1} << 30)) >> 31;
    return std::round(std::ldexp(static_cast<double>(h), std::min(e, 0))) + 0.0;
}

double largest_finite(const std::vector<double>& values, double limit = HUGE_VAL) {
    double largest = 0;
    for (const double value : values) {
        if (std::abs(value) < limit) largest = std::max(largest, std::abs(value));
    }
    return largest;
}

// The least magnitude that rounds to infinity.
double overflow(DataType type) {
    return type == DataType::f16 ? 65520 : 0x1.ffffffp127;
}

}  // namespace

Reference::Reference(const Problem& problem, const Sample& sample) {
    if (const auto* conversion = std::get_if<ConvertFullyConnectedWeightsDesc>(&problem)) {
        convert(*conversion, sample.input);
        return;
    }
    if (sample.input.type == DataType::f16) tolerance_ = 1e-3;
    if (const auto* alone = std::get_if<PostOpsDesc>(&problem)) {
        output_ = {alone->input.type, alone->input.layout, alone->input.shape};
        chain_ = alone->post_ops;
        sums_ = sample.input.values();
    } else if (const auto* depthwise = std::get_if<DepthwiseConv2dDesc>(&problem)) {
        convolve(*depthwise, depthwise->input.shape.c, depthwise->input.shape.c * depthwise->multiplier,
                 sample.input.values(), sample);
    } else if (const auto* separable = std::get_if<SeparableConv2dDesc>(&problem)) {
        convolve_twice(*separable, sample);
    } else {
        const auto& conv = std::get<Conv2dDesc>(problem);
        convolve(conv, conv.groups, conv.out_channels, sample.input.values(), sample);
    }
    if (ratios_.empty()) {
        apply_post_ops(sample);
    } else {
        requantize();
    }
}

void Reference::convolve(const ConvolutionDesc& desc, int64_t groups, int64_t out_channels, std::vector<double> input,
                         const Sample& sample) {
    const Dims& in = desc.input.shape;
    const Axis y =
        Axis{in.h, desc.kernel.h, desc.stride.h, desc.dilation.h, desc.padding.top}.resolved(desc, desc.padding.bottom);
    const Axis x =
        Axis{in.w, desc.kernel.w, desc.stride.w, desc.dilation.w, desc.padding.left}.resolved(desc, desc.padding.right);
    const int64_t ins = in.c / groups;
    const int64_t outs = out_channels / groups;
    std::vector<double> weights = by_tap(sample.weights, desc.weight_order, out_channels, ins, y.kernel * x.kernel);
    const std::vector<double> bias = desc.has_bias ? sample.bias.values() : std::vector<double>(out_channels);
    output_ = {desc.input.type, desc.input.layout, {in.n, y.output, x.output, out_channels}};
    if (size_of(output_.type) == 1) {
        for (double& value : input) value -= desc.input.quantization.zero_point;
        for (double& weight : weights) weight -= desc.weight_quantization.zero_point;
        output_.quantization = desc.output_quantization;
        for (int64_t o = 0; o < out_channels; ++o) {
            const float weight_scale =
                desc.per_channel_weights ? static_cast<float>(sample.scales.get(o)) : desc.weight_quantization.scale;
            ratios_.push_back(desc.input.quantization.scale * weight_scale / desc.output_quantization.scale);
        }
    }
    chain_ = desc.post_ops;
    sums_.resize(output_.elements());

    const auto add_tap = [&](std::vector<double>& sum, Dims at, const double* tap_weights) {
        const bool inside = at.h >= 0 && at.h < in.h && at.w >= 0 && at.w < in.w;
        for (int64_t g = 0; g < groups; ++g) {
            for (int64_t k = 0; k < ins; ++k) {
                at.c = g * ins + k;
                const double value = inside ? input[index_of(desc.input, at)] : 0;
                for (int64_t o = g * outs; o < (g + 1) * outs; ++o) sum[o] += value * tap_weights[k * out_channels + o];
            }
        }
    };
    in_parallel(in.n * y.output * x.output, [&](int64_t begin, int64_t end) {
        for (int64_t pixel = begin; pixel < end; ++pixel) {
            const auto [n, i, j] =
                std::array{pixel / x.output / y.output, pixel / x.output % y.output, pixel % x.output};
            std::vector<double> sum = bias;
            for (int64_t p = 0; p < y.kernel; ++p) {
                for (int64_t q = 0; q < x.kernel; ++q) {
                    add_tap(sum,
                            {n, i * y.stride - y.before + p * y.dilation, j * x.stride - x.before + q * x.dilation, 0},
                            &weights[(p * x.kernel + q) * ins * out_channels]);
                }
            }
            for (int64_t o = 0; o < out_channels; ++o) sums_[index_of(output_, {n, i, j, o})] = sum[o];
        }
    });
}

void Reference::convolve_twice(const SeparableConv2dDesc& desc, const Sample& sample) {
    convolve(desc, desc.input.shape.c, desc.input.shape.c * desc.multiplier, sample.input.values(), sample);
    std::vector<double> between = std::exchange(sums_, {});
    in_parallel(output_.elements(), [&](int64_t begin, int64_t end) {
        for (const PostOp& step : desc.mid_ops) {
            for (int64_t i = begin; i < end; ++i) between[i] = post_op(step, between[i], 0);
        }
    });
    ConvolutionDesc pointwise{output_};
    pointwise.has_bias = desc.has_bias;
    pointwise.weight_order = desc.weight_order;
    pointwise.post_ops = desc.post_ops;
    convolve(pointwise, 1, desc.out_channels, std::move(between),
             {{}, sample.pointwise_weights, sample.pointwise_bias, {}});
    // Two launches store the tensor between the stages in the output's type.
    if (output_.type == DataType::f16) tolerance_ = sum_tolerance_ = 2e-3;
}

void Reference::convert(const ConvertFullyConnectedWeightsDesc& desc, const HostArray& matrix) {
    const int64_t positions = desc.height * desc.width;
    const int64_t features = desc.channels * positions;
    const size_t size = size_of(desc.type);
    const auto byte = [&](int64_t k, int64_t o) {
        return (desc.order == MatrixOrder::ko ? k * desc.outputs + o : o * features + k) * size;
    };
    output_.shape = desc.trained == Layout::nchw ? Dims{1, positions, desc.channels, desc.outputs}
                                                 : Dims{1, desc.channels, positions, desc.outputs};
    exact_ = matrix;
    in_parallel(features, [&](int64_t begin, int64_t end) {
        for (int64_t in_nchw = begin; in_nchw < end; ++in_nchw) {
            const int64_t in_nhwc = in_nchw % positions * desc.channels + in_nchw / positions;
            const auto [from, to] =
                desc.trained == Layout::nchw ? std::pair{in_nchw, in_nhwc} : std::pair{in_nhwc, in_nchw};
            for (int64_t o = 0; o < desc.outputs; ++o)
                std::copy_n(&matrix.bytes[byte(from, o)], size, &exact_->bytes[byte(to, o)]);
        }
    });
}

void Reference::apply_post_ops(const Sample& sample) {
    auto next_operand = sample.operands.begin();
    for (const PostOp& step : chain_) {
        auto& [desc, values] = operands_.emplace_back();
        if (!step.operand()) continue;
        desc = operand_desc(*step.operand(), output_);
        values = (next_operand++)->values();
    }
    values_ = sums_;
    in_parallel(output_.elements(), [&](int64_t begin, int64_t end) {
        for (size_t step = 0; step < chain_.size(); ++step) {
            for (int64_t i = begin; i < end; ++i) values_[i] = post_op(chain_[step], values_[i], operand(step, i));
        }
    });
    largest_sum_ = largest_finite(sums_);
    largest_ = std::max(largest_sum_, largest_finite(values_, overflow(output_.type)));
}

void Reference::requantize() {
    const float scale = output_.quantization.scale;
    const double zero = output_.quantization.zero_point;
    const double least = output_.type == DataType::s8 ? -128 : 0;
    values_.resize(sums_.size());
    in_parallel(output_.elements(), [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
            const double y = std::clamp(scale_twice_rounded(sums_[i], ratios_[position_of(output_, i).c]) + zero, least,
                                        least + 255);
            double real = scale * (y - zero);
            for (const PostOp& step : chain_) real = post_op(step, real, 0);
            const float steps = std::isnan(real) ? 0 : std::round(static_cast<float>(real) / scale);
            values_[i] = chain_.empty() ? y : std::clamp(steps + zero, least, least + 255);
        }
    });
    largest_ = 255;
}

double Reference::operand(size_t step, size_t element) const {
    const auto& [desc, values] = operands_[step];
    if (values.empty()) return 0;
    const Dims at = position_of(output_, static_cast<int64_t>(element));
    const Dims& s = desc.shape;
    return values[index_of(desc, {at.n % s.n, at.h % s.h, at.w % s.w, at.c % s.c})];
}

// A chain may magnify the f32 sum's own allowance, as sqrt does near zero: this follows that interval through it.
bool Reference::is_within_carried_error(size_t element, double value) const {
    double low = sums_[element] - sum_tolerance_ * largest_sum_;
    double high = sums_[element] + sum_tolerance_ * largest_sum_;
    bool may_be_nan = false;
    for (size_t step = 0; step < chain_.size(); ++step) {
        const std::array probes = {low, high, low < 0 && high > 0 ? 0 : low};
        low = high = NAN;
        for (const double probe : probes) {
            const double result = post_op(chain_[step], probe, operand(step, element));
            may_be_nan |= std::isnan(result);
            // Each step's result is an f32, rounded or overflowed.
            const auto rounded = static_cast<float>(result);
            low = std::fmin(low, std::fmin(result, rounded));
            high = std::fmax(high, std::fmax(result, rounded));
        }
    }
    if (std::isnan(value)) return may_be_nan;
    if (std::isinf(value)) return value > 0 ? high >= overflow(output_.type) : low <= -overflow(output_.type);
    // What is carried replaces the allowance, rather than adding to it: only the output's own rounding is on top.
    const double rounding = std::abs(value) * (output_.type == DataType::f16 ? 0x1p-11 : 0x1p-22);
    return value >= low - rounding && value <= high + rounding;
}

Verdict Reference::judge(const HostArray& output) const {
    if (exact_) {
        const auto differs = std::mismatch(output.bytes.begin(), output.bytes.end(), exact_->bytes.begin()).first;
        if (differs == output.bytes.end()) return {};
        return {1, "element " + std::to_string((differs - output.bytes.begin()) / size_of(output.type)) +
                       " has the wrong bits"};
    }
    std::mutex mutex;
    Verdict verdict;
    int64_t wrong = 0;
    int64_t first_wrong = output_.elements();
    const bool only_clamps = std::all_of(chain_.begin(), chain_.end(),
                                         [](const PostOp& step) { return step.kind() <= PostOp::Kind::clamp; });
    const double allowed = ratios_.empty() ? tolerance_ * largest_ : only_clamps ? 0 : 1;
    in_parallel(output_.elements(), [&](int64_t begin, int64_t end) {
        double worst = 0;
        for (int64_t i = begin; i < end; ++i) {
            const double got = output.get(i);
            const double difference = std::abs(got - values_[i]);
            if (std::isfinite(difference)) worst = std::max(worst, difference);
            if (difference <= allowed || got == values_[i] || (std::isnan(got) && std::isnan(values_[i]))) continue;
            if (ratios_.empty() && is_within_carried_error(i, got)) continue;
            const std::lock_guard lock(mutex);
            ++wrong;
            first_wrong = std::min(first_wrong, i);
        }
        const std::lock_guard lock(mutex);
        verdict.error = std::max(verdict.error, largest_ > 0 ? worst / largest_ : worst);
    });
    if (wrong == 0) return verdict;

    const Dims at = position_of(output_, first_wrong);
    std::ostringstream text;
    text << wrong << " of " << values_.size() << " values are wrong; the first, at n=" << at.n << " h=" << at.h
         << " w=" << at.w << " c=" << at.c << ", is " << output.get(first_wrong) << " and should be "
         << values_[first_wrong];
    verdict.failure = text.str();
    return verdict;
}

}  // namespace halops::tools
