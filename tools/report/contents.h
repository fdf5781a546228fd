// What a report checks and times.
#pragma once

#include "halops/halops.h"

namespace halops::tools {

// Small problems whose sizes cut across the kernels' tiles. Every operator has one. Each is checked with one schedule
// of each kind that applies to it.
inline const std::vector<std::string> kCheckedProblems = {
    "conv h=9 w=11 c=32 out=40 kernel=3 pad=1 post=relu",
    "conv h=9 w=11 c=64 out=72 type=f16 post=add:full",
    "conv h=9 w=11 c=32 out=40 kernel=3 pad=1 type=u8 in_q=0.02:120 w_q=0.01:130 out_q=0.3:128",
    "conv h=13 c=3 out=8 kernel=3 stride=2 pad=1 layout=nchw",
    "conv h=9 c=16 out=16 groups=4 kernel=3 pad=1 type=f16",
    "depthwise h=13 w=11 c=24 kernel=3 pad=1 post=relu6",
    "depthwise h=13 w=11 c=24 kernel=5 stride=2 pad=2 type=f16",
    "depthwise h=13 w=11 c=24 kernel=3 pad=1 type=s8 in_q=0.02:-3 w_q=per_channel out_q=0.05:2",
    "separable h=9 w=11 c=32 out=24 kernel=3 pad=1 mid=relu6 type=f16",
    "stem h=37 c=3 out=24 kernel=3 stride=2 pad=1 type=f16 in_layout=nchw expression=read(full)",
    "squeeze_excite h=7 c=72 squeezed=12 mid=relu gate=sigmoid type=f16",
    "inverted_residual h=9 w=11 c=24 expanded=72 out=24 kernel=3 pad=1 expand=relu6 mid=relu6 type=f16 post=add:full",
    "expanded_depthwise h=9 w=11 c=24 expanded=72 kernel=5 pad=2 expand=relu squeezed=6 gate=sigmoid type=f16",
    "conv_transpose h=5 w=7 c=16 out=24 kernel=4 stride=2 pad=1 type=f16",
    "matmul h=2 w=37 c=40 out=44",
    "attention h=2 w=70 c=32 scale=0.17 type=f16",
    "pool kind=max h=13 c=24 kernel=3 stride=2 pad=1 type=f16",
    "resize h=7 c=8 scale=2 mode=bilinear",
    "post_ops h=7 c=24 post=mul:channel,swish",
    "elementwise h=7 c=24 type=s64 expression=read(full:s64);constant(7,s64);mod(x0,v0)",
    "reduce kind=mean h=7 c=200 axes=c",
    "reduce kind=argmax h=9 c=24 axes=hw type=f16",
    "normalize kind=softmax h=5 c=200",
    "gather_norm h=5 c=96 places=25 expression=read(full);read(full);add(x0,x1)",
    "copy h=9 c=24 out_layout=nchw type=f16",
    "fc_weights c=24 h=3 out=40 trained=nchw",
    "image format=nv21 h=48 w=64 size=20 mean=127.5 deviation=127.5",
    "top_k h=2 w=300 k=10",
    "gather w=50 c=24 indices=20",
    "scatter w=50 c=24 indices=20 combine=add",
    "interpolate w=50 c=24 indices=20 taps=4",
    "scan combine=add h=3 w=700",
    "recurrence cell=lstm h=5 w=2 c=24",
};

// Layers of the kinds that take most of a mobile network's time.
inline const std::vector<std::string> kTimedLayers = {
    "conv h=28 c=64 out=64 kernel=3 pad=1 type=f16",
    "conv h=14 c=384 out=96 type=f16",
    "conv h=14 c=384 out=96",
    "depthwise h=56 c=144 kernel=3 pad=1 type=f16",
    "pool kind=max h=56 c=64 kernel=3 stride=2 pad=1 type=f16",
};

// One way to run the small network, and a row of its table.
struct NetworkRow {
    std::string name;
    DataType type;
    InputStorage input_storage;
};

inline const std::vector<NetworkRow> kNetworkRows = {
    {"f32", DataType::f32, InputStorage::automatic},
    {"f16 from buffers", DataType::f16, InputStorage::buffer},
    {"f16 through images", DataType::f16, InputStorage::image},
};

}  // namespace halops::tools
