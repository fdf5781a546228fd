// The judge must be able to say no. test_command.py checks the reference's values against NumPy.
#include <cmath>

#include "tests/support.h"

namespace halops::tests {
namespace {

TEST(Reference, RefusesOneValueJustPastTheAllowance) {
    const Problem layer = problem("conv h=1 w=3 c=1 out=1 bias=no post=relu");
    const tools::Reference reference(layer, {{DataType::f32, {100, 1, -1}}, {DataType::f32, std::vector{1.0}}, {}, {}});
    const auto failure = [&](const std::vector<double>& values) {
        return reference.judge({DataType::f32, values}).failure;
    };
    EXPECT_EQ(failure({100, 1.0009, 0}), "");
    EXPECT_THAT(failure({100, 1.0011, 0}), HasSubstr("1 of 3 values are wrong; the first, at n=0 h=0 w=1 c=0"));
    EXPECT_NE(failure({100, 1, NAN}), "");
    EXPECT_NE(failure({HUGE_VAL, 1, 0}), "");
}

}  // namespace
}  // namespace halops::tests
