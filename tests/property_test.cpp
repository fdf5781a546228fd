// Random legal problems and views, on every schedule that takes them.
// HALOPS_PROPERTY_COUNT sets the problems per shard, and HALOPS_PROPERTY_SEED the first seed.
#include <cstdlib>
#include <random>

#include "tests/support.h"

namespace halops::tests {
namespace {

class Dice {
public:
    explicit Dice(uint32_t seed) : random_(seed) {}

    int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
    }

    // Half of all problems are aligned throughout, as the fastest schedules need.
    void choose_alignment() { unit_ = pick({1, 4}); }
    int64_t channels(int most) { return int64_t{between(1, most / unit_)} * unit_; }
    int64_t gap() { return int64_t{pick({0, 0, 1, 3})} * unit_; }
    int64_t alignment_bytes(DataType type) const { return unit_ * static_cast<int64_t>(size_of(type)); }

    View view(const TensorDesc& tensor) {
        View view{{}, alignment_bytes(tensor.type)};
        int64_t stride = 1;
        const auto order = tensor.layout == Layout::nhwc ? std::array{&Dims::c, &Dims::w, &Dims::h, &Dims::n}
                                                         : std::array{&Dims::w, &Dims::h, &Dims::c, &Dims::n};
        for (const auto axis : order) {
            view.strides.*axis = stride;
            stride = stride * tensor.shape.*axis + gap();
        }
        return view;
    }

private:
    std::mt19937 random_;
    int unit_ = 1;
};

ConvolutionDesc random_window(Dice& dice, int64_t channels) {
    ConvolutionDesc desc;
    desc.input = {dice.pick({DataType::f32, DataType::f16}),
                  dice.pick({Layout::nhwc, Layout::nhwc, Layout::nchw}),
                  {dice.between(1, 3), dice.between(1, 17), dice.between(1, 17), channels}};
    desc.input.view = dice.view(desc.input);
    if (dice.pick({true, false})) {
        desc.kernel.h = desc.kernel.w = dice.pick({1, 3, 3, 5, 7});
        desc.stride.h = desc.stride.w = dice.pick({1, 1, 2});
    } else {
        desc.kernel = {dice.between(1, 8), dice.between(1, 8)};
        desc.stride = {dice.between(1, 4), dice.between(1, 4)};
        desc.dilation = {dice.between(1, 3), dice.between(1, 3)};
    }
    desc.padding = dice.pick(
        {Padding::same(), Padding{dice.between(0, 9), dice.between(0, 9), dice.between(0, 9), dice.between(0, 9)}});
    desc.rounding = dice.pick({Rounding::floor, Rounding::ceil});
    desc.has_bias = dice.pick({true, false});
    desc.weight_order = dice.pick({WeightOrder::oihw, WeightOrder::ohwi, WeightOrder::hwio});
    return desc;
}

template <class Desc>
std::optional<Problem> with_output_and_operand(Dice& dice, Desc desc) {
    const auto arrays = signature(desc);
    if (!arrays.ok()) return std::nullopt;  // The window is larger than the padded input.
    desc.output_view = dice.view(arrays->output);
    TensorDesc operand = arrays->output;
    for (const auto axis : {&Dims::n, &Dims::h, &Dims::w, &Dims::c})
        operand.shape.*axis = dice.pick({operand.shape.*axis, int64_t{1}});
    operand.view = dice.view(operand);
    desc.post_ops = {PostOp::add(Operand::of(operand))};
    return desc;
}

std::optional<Problem> random_problem(Dice& dice) {
    const int kind = dice.between(0, 8);
    if (kind < 3) {
        return with_output_and_operand(
            dice, DepthwiseConv2dDesc{random_window(dice, dice.channels(24)), dice.pick({1, 1, 1, 2, 3, 4})});
    }
    if (kind < 6) {
        const int groups = dice.pick({1, 1, 2, 3});
        return with_output_and_operand(
            dice, Conv2dDesc{random_window(dice, groups * dice.channels(20)), groups * dice.channels(40), groups});
    }
    if (kind < 8) {
        return with_output_and_operand(dice, SeparableConv2dDesc{random_window(dice, dice.channels(40)),
                                                                 dice.channels(40),
                                                                 dice.pick({1, 1, 1, 2, 3}),
                                                                 {PostOp::relu6()}});
    }
    ConvertFullyConnectedWeightsDesc desc{dice.pick({DataType::s8, DataType::f16, DataType::f32, DataType::f64}),
                                          dice.between(1, 70),
                                          dice.between(1, 9),
                                          dice.between(1, 9),
                                          dice.channels(16),
                                          dice.pick({Layout::nhwc, Layout::nchw}),
                                          dice.pick({MatrixOrder::ko, MatrixOrder::ok})};
    const int64_t row = desc.order == MatrixOrder::ko ? desc.outputs : desc.channels * desc.height * desc.width;
    for (MatrixView* view : {&desc.input_view, &desc.output_view})
        *view = {row + dice.gap(), dice.alignment_bytes(desc.type)};
    return desc;
}

uint32_t setting(const char* name, uint32_t by_default) {
    const char* value = std::getenv(name);
    return value != nullptr ? std::stoul(value) : by_default;
}

constexpr uint32_t kShards = 4;

class RandomProblems : public testing::TestWithParam<uint32_t> {};

TEST_P(RandomProblems, AreRightOnEverySchedule) {
    for (uint32_t i = 0; i < setting("HALOPS_PROPERTY_COUNT", 3); ++i) {
        const uint32_t seed = setting("HALOPS_PROPERTY_SEED", 1) + i * kShards + GetParam();
        Dice dice(seed);
        dice.choose_alignment();
        std::optional<Problem> layer;
        while (!layer) layer = random_problem(dice);
        SCOPED_TRACE(text("seed ", seed, ": ", to_string(*layer)));

        const auto offset = [&] { return static_cast<size_t>(dice.gap()); };
        Trial trial(context(), *layer, sample(*layer, seed), {offset(), offset(), {offset(), offset()}});
        for (const std::string& schedule : applicable_schedules(*layer)) {
            EXPECT_TRUE(matches_reference(trial, {schedule, WeightStorage::automatic, dice.pick({false, true})}));
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Shards, RandomProblems, testing::Range(0U, kShards));

}  // namespace
}  // namespace halops::tests
