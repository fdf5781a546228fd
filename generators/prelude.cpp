#include "generators/prelude.h"

#include <sstream>

#include "generators/post_ops.h"

namespace halops::generators {

std::string prelude() {
    std::ostringstream text;
    text <<
#include "prelude.inc"
        "static inline float halops_post_op_1(float _v, float _t, int _kind, float _a, float _b) {\n"
        "float _value[1] = {0};\n";

    // The runtime says which kinds a kernel uses. A driver would otherwise optimize every formula before dropping it.
    const Halide::Param<float> v("v"), t("t"), a("a"), b("b");
    for (int kind = 0; kind <= static_cast<int>(PostOp::Kind::prelu_slope); ++kind) {
        text << "#if HALOPS_POST_OPS >> " << kind << " & 1\nif (_kind == " << kind << ") "
             << lowering::print_statements(formula(static_cast<PostOp::Kind>(kind), v, t, a, b)) << "\n#endif\n";
    }
    return text.str() + "return _value[0];\n}\n";
}

}  // namespace halops::generators
