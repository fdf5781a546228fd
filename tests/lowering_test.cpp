// The kernel text that each lowering pass, and the runtime's rewriting of the signature, should yield.
#include <regex>
#include <set>

#include "tests/support.h"

namespace halops::tests {
namespace {

// From the kernel's name on, without the prelude.
std::string kernel_of(const std::string& line, const Options& options) {
    const std::string source = create(problem(line), options).kernel_source();
    return source.substr(source.rfind("__kernel void"));
}

const std::string& local_kernel() {
    static const std::string kText = kernel_of("conv h=8 c=16 out=16 kernel=3 pad=1 post=relu", {"local_128x16"});
    return kText;
}

std::string between(const std::string& text, const std::string& from, const std::string& to) {
    const size_t start = text.find(from);
    return text.substr(start, text.find(to, start) - start);
}

TEST(Lowering, AnAccumulatorHoldsOneItemsTileNotTheGroups) {
    EXPECT_THAT(local_kernel(), testing::ContainsRegex("float _sum[_0-9]*\\[16\\];"));
}

TEST(Lowering, EveryBarrierHasAFence) {
    EXPECT_GE(count(local_kernel(), "barrier("), 2);
    EXPECT_EQ(count(local_kernel(), "barrier(0 | CLK_LOCAL_MEM_FENCE)"), count(local_kernel(), "barrier("));
}

TEST(Lowering, TheNextStepIsReadBeforeThisStepsArithmetic) {
    const std::string before_loop = between(local_kernel(), "{", "for (");
    const std::string before_barrier = between(local_kernel(), "for (", "barrier(");
    EXPECT_EQ(count(before_loop, "halops_read(16, _input)"), 4);
    EXPECT_EQ(count(before_barrier, "halops_read(16, _input)"), 4);
    EXPECT_EQ(count(before_barrier, "halops_multiply_add"), 0);
}

TEST(Lowering, OnlyALongSumIsAddedUpInBlocks) {
    EXPECT_THAT(local_kernel(),
                testing::AllOf(HasSubstr("float _earlier_blocks[16];"), HasSubstr("_fixed_long_sum = as_int(0u);")));
    EXPECT_THAT(kernel_of("conv h=3 c=64 out=4 kernel=3", {"local_128x16"}),
                HasSubstr("_fixed_long_sum = as_int(1u);"));
}

TEST(Lowering, KernelsMultiplyInsteadOfDividing) {
    EXPECT_THAT(local_kernel(), HasSubstr("mul_hi("));
    EXPECT_THAT(local_kernel(), Not(testing::ContainsRegex("[0-9] [/%] _")));
}

TEST(Lowering, ATileReadsEachInputOnceFromOneBase) {
    const std::string kernel = kernel_of("depthwise h=8 c=8 kernel=3 pad=1", {"3x3_2x2x4"});
    const std::regex read(R"(halops_read\(16, _input\)\(\w+, (\w+),)");
    std::multiset<std::string> bases;
    for (std::sregex_iterator found(kernel.begin(), kernel.end(), read), end; found != end; ++found)
        bases.insert((*found)[1]);
    ASSERT_EQ(bases.size(), 4 * 4);
    EXPECT_EQ(bases.count(*bases.begin()), bases.size());
}

TEST(Lowering, IndexMathIsPrintedOnce) {
    // Three divisions, each with a remainder, take a work item's number apart.
    EXPECT_LE(count(kernel_of("depthwise h=8 c=8 kernel=3 pad=1", {"3x3_2x2x4"}), "mul_hi("), 6);
}

TEST(Lowering, TheChainsStructureIsConstantAndShapesAreArguments) {
    EXPECT_THAT(local_kernel(), HasSubstr("const int _fixed_step_0 = as_int(1u);"));
    EXPECT_THAT(local_kernel(), HasSubstr("_fixed_first_operand_step == 3"));
    EXPECT_THAT(local_kernel(), HasSubstr("const int _output_width = as_int(scalars_"));
    EXPECT_EQ(kernel_of("conv n=3 h=5 w=9 c=32 out=8 kernel=3 stride=2 post=relu", {"local_128x16"}), local_kernel());
}

TEST(Lowering, AConstantWithItsTopBitSetKeepsItsValue) {
    Options options{"3x3_4x4x2"};
    options.specialize = true;
    const std::string kernel = kernel_of("depthwise h=9 c=12 kernel=3 pad=1 type=s8", options);
    EXPECT_TRUE(std::regex_search(kernel, std::regex(R"(const int \w+ = as_int\(4294967168u\);)")));    // -128
    EXPECT_TRUE(std::regex_search(kernel, std::regex(R"(const uint \w+ = as_uint\(2863311531u\);)")));  // 2^33 / 3
}

TEST(Lowering, SpecializingLeavesOnlyMemoryAndOffsets) {
    const Options specialized{"", WeightStorage::automatic, true};
    const std::string line = "depthwise h=9 c=8 kernel=3 pad=1 post=clamp:-1.5:inf";
    EXPECT_THAT(kernel_of(line, specialized), testing::AllOf(HasSubstr("offsets"), Not(HasSubstr("scalars_"))));
    EXPECT_TRUE(matches_reference(problem(line), specialized, {4, 8}));
}

TEST(Lowering, OnlyWhatMayBeTheOutputLosesRestrict) {
    const std::string kernel = kernel_of("depthwise h=4 c=4 kernel=3 pad=1 post=add:full", {"general"});
    EXPECT_THAT(kernel, HasSubstr("*restrict _input"));
    EXPECT_THAT(kernel, HasSubstr("*_output"));
    EXPECT_THAT(kernel, HasSubstr("*_aligned_operand_0,"));
    EXPECT_THAT(kernel_of("depthwise h=4 c=4 kernel=3 pad=1", {"general"}), HasSubstr("*restrict _output"));
}

}  // namespace
}  // namespace halops::tests
