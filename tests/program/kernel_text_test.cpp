// The text that the driver gets: what the lowering prints, as the runtime joins it for one layer. Nothing is compiled.
#include <cstring>
#include <map>
#include <regex>
#include <set>

#include "halops/profile.h"
#include "tests/support.h"

namespace halops::tests {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::ContainsRegex;

// Every built-in variant fits this device.
std::string source_of(const std::string& line, const Options& options) {
    return require(kernel_source_for(require(typical_device("nvidia")), problem(line), options));
}

// From the kernel's name on, without the functions that it calls.
std::string kernel_of(const std::string& line, const Options& options) {
    const std::string source = source_of(line, options);
    return source.substr(source.rfind("__kernel void"));
}

std::string functions_of(const std::string& source) {
    return source.substr(0, source.find("__kernel void"));
}

Options specialized(const std::string& schedule) {
    return {schedule, WeightStorage::automatic, true};
}

std::string local_kernel(const std::string& shape = "h=8 c=16 out=16 kernel=3 pad=1") {
    return kernel_of("conv post=relu " + shape, {"local_128x16"});
}

std::string tile_kernel() {
    return kernel_of("depthwise h=8 c=8 kernel=3 pad=1", {"3x3_2x2x4"});
}

std::string between(const std::string& text, const std::string& from, const std::string& to) {
    const size_t start = text.find(from);
    return text.substr(start, text.find(to, start) - start);
}

// The first group of each match.
std::multiset<std::string> captures(const std::string& text, const char* pattern) {
    const std::regex expression(pattern);
    std::multiset<std::string> found;
    for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end; ++match)
        found.insert((*match)[1]);
    return found;
}

TEST(KernelText, AnAccumulatorHoldsOneItemsTileNotTheGroups) {
    EXPECT_THAT(local_kernel(), HasSubstr("float4 sum_0, sum_1, sum_2, sum_3;\n"));
    EXPECT_THAT(local_kernel(), Not(HasSubstr("sum_4")));
}

TEST(KernelText, AStepHasTwoBarriersAndEachHasAFence) {
    EXPECT_EQ(count(local_kernel(), "barrier("), 2);
    EXPECT_EQ(count(local_kernel(), "barrier(CLK_LOCAL_MEM_FENCE)"), 2);
}

TEST(KernelText, TheNextStepIsReadBeforeThisStepsArithmetic) {
    const std::string before_loop = between(local_kernel(), "{", "for (");
    const std::string before_barrier = between(local_kernel(), "for (", "barrier(");
    const char* read = R"(, (input) \+ )";
    EXPECT_EQ(captures(before_loop, read).size(), 4);
    EXPECT_EQ(captures(before_barrier, read).size(), 4);
    EXPECT_EQ(count(before_barrier, "sum_0 += "), 0);
    EXPECT_EQ(count(local_kernel(), "sum_0 += "), 16);
}

TEST(KernelText, OnlyALongSumIsAddedUpInBlocks) {
    EXPECT_THAT(local_kernel(), Not(HasSubstr("total")));
    EXPECT_THAT(local_kernel("h=3 c=64 out=4 kernel=3"),
                AllOf(HasSubstr("float4 total_0, total_1, total_2, total_3;"), HasSubstr("if ((step_0 & 15) == 15)")));
}

TEST(KernelText, KernelsMultiplyInsteadOfDividing) {
    EXPECT_THAT(local_kernel(), AllOf(HasSubstr("halops_divide("), Not(ContainsRegex(" [/%] "))));
}

TEST(KernelText, ATileReadsEachInputOnceFromOneBase) {
    const auto bases = captures(tile_kernel(), R"(, input \+ \(?(\w+))");
    ASSERT_EQ(bases.size(), 4 * 4);
    EXPECT_EQ(bases.count(*bases.begin()), bases.size());
}

TEST(KernelText, IndexMathIsPrintedOnce) {
    // Three divisions take a work item's number apart, and their remainders use the same quotients.
    EXPECT_EQ(count(tile_kernel(), "halops_divide("), 3);
}

TEST(KernelText, TheChainsStructureIsConstantAndShapesAreArguments) {
    const std::string source = source_of("conv h=8 c=16 out=16 kernel=3 pad=1 post=relu,linear:2:3", {"local_128x16"});
    EXPECT_THAT(source, AllOf(HasSubstr("const float v1 = step_linear(v0, tail_1_a, tail_1_b);"),
                              Not(HasSubstr("fixed_tail"))));
    EXPECT_THAT(source, AllOf(HasSubstr("const float tail_1_a = as_float(scalars_"),
                              HasSubstr("const int input_extent_x = as_int(scalars_")));
    EXPECT_EQ(source_of("conv n=3 h=5 w=9 c=32 out=8 kernel=3 stride=2 post=relu,linear:4:5", {"local_128x16"}),
              source);
}

TEST(KernelText, AConstantKeepsItsValue) {
    // Six vectors of channels: 2^34 / 6 has its top bit set.
    EXPECT_THAT(kernel_of("depthwise h=9 c=12 kernel=3 pad=1 type=s8", specialized("3x3_4x4x2")),
                ContainsRegex("const uint inverse_[0-9]+ = 2863311531u;"));
    EXPECT_THAT(kernel_of("depthwise h=9 c=8 post=clamp:-1.0000001:inf,linear:3:1e-40", specialized("general")),
                AllOf(HasSubstr("tail_0_a = -1.0000001f;"), HasSubstr("tail_0_b = as_float(2139095040u);"),
                      HasSubstr("tail_1_a = 3.0f;"), HasSubstr("tail_1_b = as_float(71362u);")));
}

TEST(KernelText, SpecializingLeavesOnlyMemoryAndOffsets) {
    EXPECT_THAT(kernel_of("depthwise h=9 c=8 kernel=3 pad=1 post=clamp:-1.5:inf", specialized("")),
                AllOf(ContainsRegex("input_start_[0-9]+ = offsets"), ContainsRegex("output_start_[0-9]+ = offsets"),
                      Not(HasSubstr("scalars_"))));
}

TEST(KernelText, OnlyWhatMayBeTheOutputLosesRestrict) {
    EXPECT_THAT(kernel_of("depthwise h=4 c=4 kernel=3 pad=1 post=add:full", {"general"}),
                AllOf(HasSubstr("* restrict input,"), HasSubstr("* output,"), HasSubstr("* first_operand,")));
    EXPECT_THAT(kernel_of("depthwise h=4 c=4 kernel=3 pad=1", {"general"}), HasSubstr("* restrict output,"));
    EXPECT_THAT(local_kernel(), Not(HasSubstr("restrict")));  // It would undo the reading ahead.
}

struct Layer {
    Variant variant;
    std::string line;
    size_t steps;  // In all its chains.
};

// A bare layer has a short sum and no chain. The other brings in the pieces that those leave out.
Layer layer_for(const Variant& variant, bool is_bare) {
    Layer layer{variant, text(variant.generator, " type=", to_string(variant.type)), 0};
    const auto add = [&](const char* key, const auto& value, size_t steps = 0) {
        if (!has_key(variant, key)) return;
        layer.line += text(" ", key, "=", value);
        layer.steps += steps;
    };
    const int side = has_key(variant, "expanded") ? 7 : 16;  // Some expansions take only small images.
    add("h", side);
    add("w", side);
    // A patch is for few channels to a group.
    add("c", variant.tile.patch                                               ? std::max(variant.tile.depth, 4)
             : is_bare || variant.tile.matrix || has_key(variant, "expanded") ? 16
                                                                              : 1600);
    add("out", 16);
    if (variant.tile.stages > 1 && variant.type == DataType::u8) add("w_q", "per_channel");  // Symmetric ones.
    add("squeezed", 4);
    add("expanded", 16);
    add("k", 3);
    add("indices", 5);
    add("taps", 4);

    const std::string generator = variant.generator;
    if (generator == "scan")
        return {variant,
                text("scan combine=add w=", variant.tile.local ? variant.tile.columns * variant.tile.threads : 8,
                     " type=s", 8 * size_of(variant.type)),
                0};
    if (generator == "attention") return {variant, text("attention w=16 c=16 type=", to_string(variant.type)), 0};
    if (generator == "gather_norm")
        return {variant, "gather_norm h=4 c=16 places=9 keep=f16 expression=read(full:f16)", 0};
    if (generator == "stem")
        return {
            variant,
            text("stem h=16 c=3 out=16 kernel=3 type=f16 expression=read(full)", is_bare ? "" : " post=add:full,abs"),
            is_bare ? 0U : 2U};
    if (generator == "recurrence") return {variant, "recurrence cell=plain gate=relu w=1 c=16", 1};
    add("kind", generator == "normalize" ? "layer" : is_bare ? "max" : generator == "pool" ? "average" : "mean");
    add("axes", "w");
    add("size", 24);
    add("format", is_bare ? "rgb" : "nv12");
    add("kernel", variant.tile.kernel == 0 ? 3 : variant.tile.kernel);
    add("stride", std::max(variant.tile.stride, 1));
    if (variant.layout == Layout::nchw) {
        add("layout", "nchw");
        add("order", "ok");
    }
    if (is_bare) return layer;
    add("mid", "relu6", 1);
    if (variant.type == DataType::u8 && variant.tile.fast) {
        add("post", "relu");  // It takes only clamps, and those are no steps in 8-bit.
        return layer;
    }
    add("post", takes_operands(variant) ? "add:full,sigmoid,abs" : "relu,sigmoid,abs", 3);
    return layer;
}

void for_each_text(const std::function<void(const Layer&, const std::string& source)>& check) {
    for (const Variant& variant : operator_variants()) {
        for (const bool is_bare : {true, false}) {
            const Layer layer = layer_for(variant, is_bare);
            SCOPED_TRACE(text(layer.line, " with ", variant.schedule));
            check(layer, source_of(layer.line, forcing(variant)));
        }
    }
}

TEST(EveryKernelText, ReadsNoPrivateArrayThroughAPointerCast) {
    for_each_text([](const Layer& /*layer*/, const std::string& source) {
        for (size_t end = 0; (end = source.find("*)", end)) != std::string::npos; ++end) {
            const size_t start = source.rfind('(', end);
            // OpenCL converts f16 only through a pointer. That one is to a single value, whose type is aligned.
            EXPECT_THAT(source.substr(start, end + 7 - start),
                        ContainsRegex(R"(^\((const )?(__global |__local |__private half\*\)&bits))"));
        }
    });
}

TEST(EveryKernelText, HoldsOnlyTheFunctionsThatItCalls) {
    for_each_text([](const Layer& /*layer*/, const std::string& source) {
        // A macro may define functions too. Those are indented, and the macro stands for them.
        const std::string functions = "\n" + functions_of(source);
        for (const std::string& macro : captures(functions, R"(#define (\w+)\()"))
            EXPECT_GE(count(source, macro + "("), 2) << macro;
        const auto names = captures(functions, R"(\nstatic [^\n{]* (\w+)\([^()]*\) \{)");
        EXPECT_EQ(names.size(), count(functions, "\nstatic inline"));
        for (const std::string& name : names) EXPECT_GE(count(source, name + "("), 2) << name;
    });
}

TEST(EveryKernelText, GivesNoFunctionTheKernelsName) {
    for_each_text([](const Layer& /*layer*/, const std::string& source) {
        const std::string name =
            between(source.substr(source.find("__kernel void") + strlen("__kernel void")), " ", "(");
        EXPECT_EQ(count(source, name + "("), 1) << name;
    });
}

TEST(EveryKernelText, ReadsAndWritesAlignedTensorsAsVectors) {
    for_each_text([](const Layer& layer, const std::string& source) {
        const Variant& variant = layer.variant;
        if (variant.tile.channels == 1) return;
        const std::map<size_t, std::string> elements = {{1, "uchar"}, {2, "ushort"}, {4, "(float|uint)"}, {8, "uint2"}};
        // An array is declared with its narrowest access, and cast for the others.
        const auto takes_vectors = [&](const char* array) {
            const std::string element = elements.at(size_of(variant.type));
            return AnyOf(Not(ContainsRegex(text(" ", element, "\\* (restrict )?", array, ","))),
                         ContainsRegex(text("\\*\\)", array, "\\)")));
        };
        if (variant.tile.aligned_input) {
            EXPECT_THAT(source, takes_vectors("input"));
        }
        if (variant.tile.aligned_output) {
            EXPECT_THAT(source, takes_vectors("output"));
        }
    });
}

TEST(EveryKernelText, HoldsOnlyTheStepsOfItsLayer) {
    for_each_text([](const Layer& layer, const std::string& source) {
        EXPECT_EQ(captures(source, R"(\n    const float (v\d+) = )").size(), layer.steps);
        // Attention has exponentials of its own.
        if (count(layer.line, "attention") == 0) {
            EXPECT_EQ(count(source, "exp2("), count(layer.line, "sigmoid"));
        }
        EXPECT_EQ(count(source, "_operand") + count(source, " input_1,") > 0, count(layer.line, "add:") > 0);
    });
}

bool is_balanced(const std::string& text) {
    constexpr std::string_view kOpening = "([{", kClosing = ")]}";
    std::string awaited;
    for (const char c : text) {
        if (const size_t kind = kOpening.find(c); kind != std::string::npos) awaited += kClosing[kind];
        if (kClosing.find(c) == std::string::npos) continue;
        if (awaited.empty() || awaited.back() != c) return false;
        awaited.pop_back();
    }
    return awaited.empty();
}

TEST(EveryKernelText, HasBalancedBracketsAndSoHasEachMacro) {
    for_each_text([](const Layer& /*layer*/, const std::string& source) {
        EXPECT_TRUE(is_balanced(source));
        for (size_t start = 0; (start = source.find("#define", start)) != std::string::npos; ++start) {
            size_t end = source.find('\n', start);
            while (source[end - 1] == '\\') end = source.find('\n', end + 1);
            EXPECT_TRUE(is_balanced(source.substr(start, end - start))) << source.substr(start, end - start);
        }
    });
}

}  // namespace
}  // namespace halops::tests
