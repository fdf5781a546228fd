// A build step: `print_prelude PRELUDE OUTPUT` adds the post-op formulas, as one OpenCL C function, to the kernels'
// prelude, and writes both as a C++ string literal.
#include <fstream>

#include "generators/post_ops.h"

int main(int argc, char** argv) {
    using namespace halops;
    if (argc != 3) return 2;

    const Halide::Param<float> v("v"), t("t"), a("a"), b("b");
    std::vector<Halide::Expr> cases;
    for (int kind = 0; kind <= static_cast<int>(PostOp::Kind::prelu_slope); ++kind) {
        cases.push_back(generators::formula(static_cast<PostOp::Kind>(kind), v, t, a, b));
    }
    const std::string signature =
        "static inline float halops_post_op_1(float _v, float _t, int _kind, float _a, float _b)";
    std::ofstream file(argv[2]);
    file << "R\"cl(" << std::ifstream(argv[1]).rdbuf() << lowering::print_cases(signature, cases) << ")cl\"\n";
    return file.flush() ? 0 : 1;
}
