// Between a dense tensor's coordinates and its elements' places in memory.
#pragma once

#include "halops/tensor.h"

namespace halops::tools::reference {

inline int64_t index_of(const TensorDesc& tensor, const Dims& at) {
    const Dims& s = tensor.shape;
    return tensor.layout == Layout::nhwc ? ((at.n * s.h + at.h) * s.w + at.w) * s.c + at.c
                                         : ((at.n * s.c + at.c) * s.h + at.h) * s.w + at.w;
}

inline Dims position_of(const TensorDesc& tensor, int64_t i) {
    const Dims& s = tensor.shape;
    const int64_t n = i / (s.h * s.w * s.c);
    return tensor.layout == Layout::nhwc ? Dims{n, i / s.c / s.w % s.h, i / s.c % s.w, i % s.c}
                                         : Dims{n, i / s.w % s.h, i % s.w, i / s.w / s.h % s.c};
}

}  // namespace halops::tools::reference
