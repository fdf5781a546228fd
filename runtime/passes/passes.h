// The passes, in the order in which they run. Each has a file of its name.
//
// Most are shown one node at a time, by `Graph::rewrite`, and look back from it to the nodes that feed it.
#pragma once

#include "halops/network.h"
#include "runtime/ir/graph.h"

namespace halops::ir {

// What the passes need to know of the device and of the library's build.
struct TargetTraits {
    bool reads_images = false;    // The device would rather read its inputs through images.
    bool has_elementwise = true;  // A build of only some operators may lack the element-wise ones.
};

// Returns a graph that is laid out, in which each node is one call of an operator. With `options.rewrite` off, it runs
// only the passes that this takes.
Graph run_passes(const Graph& given, const NetworkOptions& options, const TargetTraits& target);

// An element-wise node or a gather that changes nothing needs no launch.
void drop_no_ops(Graph& graph, const Node& node);
// Exporters spell SiLU, hard swish, GELU and Mish as a value times a gate.
void recognize_activations(Graph& graph, const Node& node);
// They spell a layer norm with two means, and a group norm as an instance norm between reshapes.
void recognize_norms(Graph& graph, const Node& node);
// Between a dequantization and a quantization, most operations can work on the 8-bit values.
void run_in_8_bit(Graph& graph, const Node& node);
// Pooling gives each window to one work item, where a reduction shares it out.
void reduce_whole_images(Graph& graph, const Node& node);
// A convolution's own zero padding costs nothing, so it takes over a padding node before it.
void fold_padding(Graph& graph, const Node& node);

// A logarithm, a root, a divisor or a comparison depends on the last bit of the values before it.
void find_sensitive(Graph& graph);
// Under f16, activations are stored in f16, but statistics and sensitive values are not.
Graph choose_types(const Graph& graph, const NetworkOptions& options);

// Two products with a softmax between them are one launch, which never stores the scores.
void fuse_attention(Graph& graph, const Node& node);
// A 1x1 depthwise convolution is arithmetic, which can join the layers beside it.
void recognize_scalings(Graph& graph, const Node& node);
// A constant scale and shift, such as a batch norm, goes into the weights before or after it.
void fold_affine(Graph& graph, const Node& node);
// A channel shuffle whose halves go separate ways is one copy, not one for each half.
void shuffle_once(Graph& graph, const Node& node);
// Layers on one input, such as attention's three projections, are one product whose consumers each read a slice.
void join_sibling_products(Graph& graph, bool reads_images);
// A dense block concatenates the same values again and again. Each time can start from the last one.
void nest_concatenations(Graph& graph);

// Kernels work in NHWC. Transposes and slices become strides, and copies where a consumer cannot take those.
Graph lay_out(const Graph& graph);

// An element-wise node runs in the launch that writes its input. Returns whether it now does.
bool fuse_tail(Graph& graph, const Node& node);
// A mean, two small layers and a product with their gates make a block, of two launches for four.
void fuse_squeeze_excite(Graph& graph, const Node& node);
// Element-wise nodes that feed only each other become one expression, which may then become a tail.
void merge_expressions(Graph& graph, const Node& node);
// A layer norm does the residual sum and the copies before it, and stores its input too if other nodes need that.
void fuse_norm_input(Graph& graph, const Node& node);
// A reduction or a norm computes its element-wise input as it reads it.
void fuse_head(Graph& graph, const Node& node);
// A depthwise convolution and a 1x1 one make a block, which is one launch where the cost model agrees.
void fuse_separable(Graph& graph, const Node& node);
// The 1x1 convolution that expands the channels joins the block after it, so that the wide tensor need not be stored.
void fuse_expansion(Graph& graph, const Node& node);
// Of element-wise launches that compute the same, only the first is needed.
void drop_repeats(Graph& graph, const Node& node);
// An element-wise node after a concatenation runs in the launches that write the parts.
void split_over_parts(Graph& graph);
// A step or two that only two element-wise nodes read are done by both.
void repeat_cheap_steps(Graph& graph, const Node& node);
// A layer norm does the copies after it, such as a roll and a window's partition.
void fuse_norm_output(Graph& graph, const Node& node);
// Any other chain of copies that keeps rows whole is one gather.
void compose_moves(Graph& graph, const Node& node);
// An element-wise node does the copy after it, such as the one that interleaves an image's planes.
void fuse_copy(Graph& graph, const Node& node);
// A convolution of few channels reads its input where it lies, and casts and scales it on the way.
void fuse_stem(Graph& graph, const Node& node);
// What is copied whole into a concatenation or an output is written there in the first place.
void write_in_place(Graph& graph);
// Element-wise nodes write the result of the transpose after them.
void transpose_first(Graph& graph, const Node& node);

}  // namespace halops::ir
