// What the fusions share: taking the expression of one node into that of another.
#pragma once

#include "runtime/ir/graph.h"
#include "runtime/ir/operations/elementwise.h"

namespace halops::ir {

// Whether the value is all of its array, in order.
bool is_whole(const Graph& graph, const Value& value);

// Whether nothing else reads the array of one of a node's values: no other node, and no other value of this one.
bool is_only_read(const Graph& graph, const Node& consumer, const Value& read);

// The producer of one of a node's values, if nothing else needs what it writes.
const Node* private_producer(const Graph& graph, const Node& consumer, const Value& read);

// Adds an element-wise producer's steps to the formula, for the elements that `read` sees, and returns its result.
// Returns nothing if that would compute elements again, or read its inputs badly.
std::optional<Term> inline_producer(const Graph& graph, const Node& producer, const Value& read, Formula& formula);

// Adds the steps that have the effect of the producer storing its result, and `read` loading it. A float that is only
// stored in f16 to save memory is not rounded.
Term as_if_stored(Term result, const Node& producer, const Value& read, Formula& formula);

// Adds an element-wise node's steps to the formula, with a term in place of one of its inputs. Its other inputs are
// seen in `shape`.
void append_consumer(const Node& consumer, size_t input, Term term, const Shape& shape, Formula& formula);

// Each returns one node that does the work of an element-wise consumer and of the producer of one of its inputs, if
// the device can compute that: the producer with the consumer as its tail, or one expression with the steps of both.
std::optional<Node> as_tail_of(const Graph& graph, const Node& producer, const Node& consumer, size_t input);
std::optional<Node> merged_with(const Graph& graph, const Node& producer, const Node& consumer, size_t input);

}  // namespace halops::ir
