// The chain alone, on the input.
#include "tools/reference/expected.h"

namespace halops::tools::reference {

template <>
Expected expect(const PostOpsDesc& desc, const Sample& sample) {
    return {{desc.input.type, desc.input.layout, desc.input.shape}, sample.input.values(), desc.post_ops};
}

}  // namespace halops::tools::reference
