// Random legal problems and views, for every operator and type in the library's table.
// By default each gets one problem, on its default schedule and a few others. HALOPS_PROPERTY_COUNT asks for so many
// problems, on every schedule that takes them, and HALOPS_PROPERTY_SEED sets the first seed.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <random>
#include <set>

#include "halops/profile.h"
#include "tests/support.h"
#include "tools/detect.h"

namespace halops::tests {
namespace {

struct Subject {
    OperatorInfo info;
    DataType type;

    std::string name() const { return info.name + "_" + to_string(type); }
};

std::ostream& operator<<(std::ostream& out, const Subject& subject) {
    return out << subject.name();
}

class Dice {
public:
    // The name is part of the seed, so that adding an operator changes no other's problems.
    Dice(uint32_t seed, const Subject& subject) {
        const std::string key = text(seed, subject.name());
        std::seed_seq sequence(key.begin(), key.end());
        random_.seed(sequence);
        unit_ = pick({1, 4});
    }

    int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
    bool one_in(int chances) { return between(1, chances) == 1; }

    template <class T>
    T pick(const std::vector<T>& choices) {
        if (choices.empty()) throw std::runtime_error("a key of the operator's table lacks its words");
        return choices[random_() % choices.size()];
    }
    template <class T>
    T pick(std::initializer_list<T> choices) {
        return pick(std::vector<T>(choices));
    }

    // Unlike `std::shuffle`, this gives the same order with every standard library.
    template <class T>
    std::vector<T> shuffled(std::vector<T> items) {
        for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[random_() % i]);
        return items;
    }

    // Half of all problems are aligned to four elements throughout, as the fastest schedules need.
    int unit() const { return unit_; }
    int gap() { return pick({0, 0, 1, 3}) * unit_; }

private:
    std::mt19937 random_;
    int unit_ = 1;
};

// Writes a problem string from the forms of an operator's keys, and lets the parser say what is legal.
class Writer {
public:
    Writer(Dice& dice, const Subject& subject)
        : dice_(dice), subject_(subject), square_(dice.one_in(2)), factor_(dice.pick({1, 1, 2, 3})) {}

    Problem draw() {
        for (const KeyInfo& key : subject_.info.keys) value(key);  // An unknown form fails whatever the seed.
        start();
        // One key at a time, as drawing all at once would favour the problems that have the fewest.
        for (const KeyInfo& key : dice_.shuffled(subject_.info.keys)) {
            const bool always = key.form == "extent" || key.form == "quantization" || key.name == "kernel";
            if (values_.count(key.name) == 0 && (always || !dice_.one_in(3))) try_to_add(key);
        }
        return problem(line());
    }

private:
    // The required keys, and if they are not enough, some of the others too.
    void start() {
        for (int attempt = 0; attempt < 1000; ++attempt) {
            values_ = {{"type", to_string(subject_.type)}};
            for (const KeyInfo& key : subject_.info.keys) {
                if (key.required || (attempt >= 20 && dice_.one_in(3))) values_.emplace(key.name, value(key));
            }
            if (parse_problem(line()).ok()) return;
        }
        throw std::runtime_error(
            text("no legal problem was found; ", line(), ": ", parse_problem(line()).status().message()));
    }

    void try_to_add(const KeyInfo& key) {
        for (int attempt = 0; attempt < 8; ++attempt) {
            values_[key.name] = value(key);
            if (parse_problem(line()).ok()) return;
        }
        values_.erase(key.name);
    }

    std::string line() const {
        std::string all = subject_.info.name;
        for (const auto& [key, given] : values_) all += text(" ", key, "=", given);
        return all;
    }

    std::string value(const KeyInfo& key) {
        if (key.form == "extent") return numbers(1, "", 1, key.name == "n" ? 3 : 17);
        if (key.form == "channels") return channels();
        if (key.form == "count") return count();
        if (key.form == "size") return size(key.name == "kernel");
        if (key.form == "padding") return word_or(key, numbers(square_ ? 1 : 4, ",", 0, square_ ? 3 : 9));
        if (key.form == "word" || key.form == "expression") return dice_.pick(key.words);
        if (key.form == "quantization") return word_or(key, quantization());
        if (key.form == "steps") return steps(key);
        if (key.form == "extents") return numbers(2, "x", 1, dice_.pick({3, 20}));
        if (key.form == "scale") return text(dice_.between(2, 30) * 0.1, "x", dice_.between(1, 12) * 0.25);
        if (key.form == "number") return text(dice_.between(1, 40) * 0.125);
        if (key.form == "numbers") return numbers(dice_.pick({1, 3}), ",", 1, 200);
        if (key.form == "pitch") return numbers(1, "", 17, 90);
        if (key.form == "rectangle") return numbers(2, ",", 0, 3) + "," + numbers(2, ",", 1, 7);
        if (key.form == "axes") return dice_.pick({"c", "w", "hw", "n", "nhw", "hc", "nw", "hwc", "nhwc"});
        if (key.form == "shape") return shape();
        if (key.form == "permutation") return joined(dice_.shuffled<std::string>({"0", "1", "2", "3"}), ",");
        if (key.form == "slices") return for_each_axis({"0", "0", "0", "1", "0:0:2", "1:2:-1", "0:3:0"});
        if (key.form == "borders") return for_each_axis({"0:0", "0:0", "1:1", "0:2", "3:0"});
        throw std::runtime_error(text(key.name, ": this test cannot draw a value of the form '", key.form, "'"));
    }

    std::string numbers(int how_many, const char* separator, int low, int high) {
        std::vector<std::string> parts(how_many);
        for (std::string& part : parts) part = text(dice_.between(low, high));
        return joined(parts, separator);
    }

    static std::string joined(const std::vector<std::string>& parts, const char* separator) {
        std::string all;
        for (const std::string& part : parts) all += (all.empty() ? "" : separator) + part;
        return all;
    }

    std::string for_each_axis(const std::vector<std::string>& choices) {
        return joined({dice_.pick(choices), dice_.pick(choices), dice_.pick(choices), dice_.pick(choices)}, ",");
    }

    // The extents that were drawn so far, in another order.
    std::string shape() {
        std::vector<std::string> extents;
        for (const char* name : {"n", "h", "w", "c"})
            extents.push_back(values_.count(name) != 0                  ? values_[name]
                              : *name == 'w' && values_.count("h") != 0 ? values_["h"]
                                                                        : "1");
        return joined(dice_.shuffled(extents), "x");
    }

    std::string word_or(const KeyInfo& key, const std::string& otherwise) {
        return !key.words.empty() && dice_.one_in(2) ? dice_.pick(key.words) : otherwise;
    }

    // Channel counts share a factor, and are often equal, so that they can be split into groups.
    std::string channels() {
        if (channels_ == 0 || !dice_.one_in(3))
            channels_ = factor_ * dice_.unit() * dice_.between(1, 40 / factor_ / dice_.unit());
        return text(channels_);
    }

    std::string count() { return text(dice_.pick({1, 2, 3, 4, factor_, channels_ <= 12 ? channels_ : 1})); }

    // Square windows with small steps are what the tiled schedules take.
    std::string size(bool is_kernel) {
        if (!square_) return numbers(2, "x", 1, is_kernel ? 8 : 4);
        return text(is_kernel ? dice_.pick({1, 3, 3, 5, 7}) : dice_.pick({1, 1, 1, 2}));
    }

    // Small scales and central zero points keep most sums of random bytes from saturating.
    std::string quantization() {
        const double scale = dice_.between(20, 80) * 1e-4;
        return text(scale, ":", dice_.between(-20, 20) + (subject_.type == DataType::u8 ? 128 : 0));
    }

    std::string steps(const KeyInfo& key) {
        std::vector<std::string> with_operand;
        for (const std::string& word : key.words) {
            if (word.find(":full") != std::string::npos) with_operand.push_back(word);
        }
        // Few steps have an operand, but reading one is the part that differs between schedules.
        std::string chain = dice_.pick(!with_operand.empty() && dice_.one_in(2) ? with_operand : key.words);
        for (int more = dice_.between(0, 2); more > 0; --more) chain += "," + dice_.pick(key.words);
        return chain;
    }

    Dice& dice_;
    const Subject& subject_;
    bool square_;
    int factor_;
    int channels_ = 0;  // The last that was drawn.
    std::map<std::string, std::string> values_;
};

// A block stores an activated tensor between its layers. In f16 no bound holds for one whose later activations magnify
// that rounding, which shows as a result that moves as much when the input's last bits do.
bool magnifies_roundings(const Problem& layer, Sample data, const harness::Reference& reference) {
    if (data.expand_weights.size() == 0 || data.input.type != DataType::f16) return false;
    for (size_t i = 0; i < data.input.size(); i += 2) data.input.set(i, data.input.get(i) * (1 + 0x1p-10));
    return !reference.judge({DataType::f16, harness::Reference(layer, data).values()}).failure.empty();
}

// An output that has hardly any distinct values tests little. A square root between two stages gives NaN throughout,
// for one.
Problem telling_problem(Dice& dice, const Subject& subject, uint32_t seed) {
    for (int attempt = 0; attempt < 50; ++attempt) {
        Problem layer = Writer(dice, subject).draw();
        const harness::Reference reference(layer, sample(layer, seed));
        if (magnifies_roundings(layer, sample(layer, seed), reference)) continue;
        std::set<double> distinct;
        for (const double value : reference.values()) {
            if (!std::isnan(value)) distinct.insert(value);
        }
        // An operator that only moves bits has no values.
        if (reference.values().empty() || distinct.size() >= (subject.type == DataType::boolean ? 2 : 8)) return layer;
    }
    throw std::runtime_error("no problem with a varied output was found");
}

View random_view(Dice& dice, const TensorDesc& tensor) {
    View view{{}, dice.unit() * static_cast<int64_t>(size_of(tensor.type))};
    int64_t stride = 1;
    const auto order = tensor.layout == Layout::nhwc ? std::array{&Dims::c, &Dims::w, &Dims::h, &Dims::n}
                                                     : std::array{&Dims::w, &Dims::h, &Dims::c, &Dims::n};
    for (const auto axis : order) {
        view.strides.*axis = stride;
        stride = stride * tensor.shape.*axis + dice.gap();
    }
    return view;
}

// Gives operands views and offsets, and broadcasts them along some axes.
void scatter_operands(Dice& dice, std::vector<PostOp>& chain, const TensorDesc& output, size_t operands,
                      Offsets& offsets) {
    size_t index =
        operands - std::count_if(chain.begin(), chain.end(), [](const PostOp& step) { return step.operand(); });
    for (PostOp& step : chain) {
        if (!step.operand()) continue;
        TensorDesc operand = operand_desc(*step.operand(), output);
        for (const auto axis : {&Dims::n, &Dims::h, &Dims::w, &Dims::c}) {
            if (dice.one_in(3)) operand.shape.*axis = 1;
        }
        operand.view = random_view(dice, operand);
        step = step.with_operand(Operand::of(operand));
        offsets.operands.at(index++) = dice.gap();
    }
}

template <class Desc>
using InputOf = decltype(Desc::input.view);
template <class Desc>
using OutputOf = decltype(Desc::output_view.strides);
template <class Desc>
using RightOf = decltype(Desc::right);
template <class Desc>
using FrameOf = decltype(Desc::frame);
template <class Desc>
using MatricesOf = decltype(Desc::input_view.row_stride + Desc::output_view.row_stride);

// Gives a random view to each tensor whose member the description has, and returns offsets that those views allow.
template <class Desc>
Offsets scatter(Dice& dice, Desc& desc) {
    const Desc dense = desc;
    const Signature arrays = require(signature(desc));
    const TensorDesc& output = arrays.output;
    Offsets offsets;
    if constexpr (tools::kHas<InputOf, Desc>) {
        desc.input.view = random_view(dice, desc.input);
        offsets.input = dice.gap();
    }
    if constexpr (tools::kHas<OutputOf, Desc>) {
        desc.output_view = random_view(dice, output);
        offsets.output = dice.gap();
    }
    if constexpr (tools::kHas<MatricesOf, Desc>) {
        const int64_t row = desc.order == MatrixOrder::ko ? output.shape.c : output.shape.h * output.shape.w;
        for (MatrixView* view : {&desc.input_view, &desc.output_view})
            *view = {row + dice.gap(), dice.unit() * static_cast<int64_t>(size_of(output.type))};
        offsets.input = dice.gap();
        offsets.output = dice.gap();
    }
    if constexpr (tools::kHas<tools::PostOpsOf, Desc>)
        scatter_operands(dice, desc.post_ops, output, arrays.operands.size(), offsets);
    if constexpr (tools::kHas<RightOf, Desc>) {
        desc.right.view = random_view(dice, desc.right);
        offsets.operands[0] = dice.gap();
    }
    if constexpr (tools::kHas<FrameOf, Desc>) offsets.input = offsets.operands[0] = dice.gap();
    // A copy may join axes, which then can have no gaps.
    if (!std::is_same_v<Desc, CopyDesc> || signature(desc).ok()) return offsets;
    desc = dense;
    return {};
}

std::optional<uint32_t> setting(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? std::optional<uint32_t>(std::stoul(value)) : std::nullopt;
}

std::vector<Subject> subjects() {
    std::vector<Subject> all;
    for (const OperatorInfo& info : list_operators()) {
        for (const DataType type : info.types) all.push_back({info, type});
    }
    return all;
}

// The default comes first. Each costs a compile, so unless all are asked for, only a few others follow.
std::vector<std::string> schedules_to_try(Dice& dice, const Problem& layer, const Options& options, bool all) {
    constexpr size_t kFew = 3;
    std::vector<std::string> names = {require(explain(context(), layer, options)).schedule};
    for (const std::string& name : dice.shuffled(applicable_schedules(layer, options))) {
        if (name != names[0] && (all || names.size() < kFew)) names.push_back(name);
    }
    return names;
}

class RandomProblems : public testing::TestWithParam<Subject> {};

TEST_P(RandomProblems, MatchTheReference) {
    const std::optional<uint32_t> problems = setting("HALOPS_PROPERTY_COUNT");
    for (uint32_t i = 0; i < problems.value_or(1); ++i) {
        const uint32_t seed = setting("HALOPS_PROPERTY_SEED").value_or(1) + i;
        SCOPED_TRACE(text("seed ", seed));
        Dice dice(seed, GetParam());
        Problem layer = telling_problem(dice, GetParam(), seed);
        const Offsets offsets = std::visit([&](auto& desc) { return scatter(dice, desc); }, layer);
        SCOPED_TRACE(to_string(layer));

        Options options;
        options.allow_workspace = true;
        Trial trial(context(), layer, sample(layer, seed), offsets);
        for (const std::string& schedule : schedules_to_try(dice, layer, options, problems.has_value())) {
            options.schedule = schedule;
            options.specialize = dice.one_in(2);
            EXPECT_TRUE(matches_reference(trial, options)) << (options.specialize ? "specialized" : "");
        }
    }
}

// Nothing is compiled here, so many problems can be tried.
TEST_P(RandomProblems, FitWorkGroupsOf16Items) {
    DeviceInfo small = require(typical_device("mali"));
    small.max_work_group_size = 16;
    for (uint32_t seed = 1; seed <= 10; ++seed) {
        Dice dice(seed, GetParam());
        const Problem layer = Writer(dice, GetParam()).draw();
        EXPECT_EQ(explain_for(small, layer).status().message(), "") << to_string(layer);
    }
}

INSTANTIATE_TEST_SUITE_P(Operators, RandomProblems, testing::ValuesIn(subjects()),
                         [](const auto& subject) { return subject.param.name(); });

}  // namespace
}  // namespace halops::tests
