#include "runtime/passes/inlining.h"

#include <algorithm>

namespace halops::ir {
namespace {

// Starts the formula with the producer's own result and its tail so far. Returns the term that `read` stands for.
std::optional<Term> continue_from(const Node& producer, const Node& consumer, const Value& read, Formula& formula) {
    const Value& written = producer.outputs[0];
    Term term = formula.read({});
    if (!producer.tail) {
        // A tail reads the operation's result as a real, and an 8-bit one after it is rounded.
        if (read.storage() != written.storage()) return std::nullopt;
        if (is_float(written.type)) return as_if_stored(term, producer, read, formula);
        return is_8_bit(written.type) ? term : formula.add({StepKind::cast, {term}, {}, written.type});
    }
    std::vector<Term> terms = {term};
    for (const Value& operand : producer.tail->operands) terms.push_back(formula.read(operand));
    term = formula.expression.append(producer.tail->expression, terms);
    // Rounding before a clamp or after it comes to the same.
    const bool only_clamps = expression_in(&consumer)->only_clamps() && read.storage() == written.storage() &&
                             consumer.outputs[0].storage() == written.storage();
    return only_clamps && is_8_bit(written.type) ? term : as_if_stored(term, producer, read, formula);
}

}  // namespace

bool is_whole(const Graph& graph, const Value& value) {
    return value.is_dense() && value.elements() == graph.array_elements(value);
}

bool is_only_read(const Graph& graph, const Node& consumer, const Value& read) {
    if (graph.only_consumer(read) == nullptr) return false;
    const std::vector<const Value*> reads = consumer.reads();
    return std::count_if(reads.begin(), reads.end(), [&](const Value* other) { return other->shares_array(read); }) ==
           1;
}

const Node* private_producer(const Graph& graph, const Node& consumer, const Value& read) {
    const Node* producer = graph.exclusive_producer(read);
    const bool is_private =
        producer != nullptr && is_whole(graph, producer->outputs[0]) && is_only_read(graph, consumer, read);
    return is_private ? producer : nullptr;
}

std::optional<Term> inline_producer(const Graph& graph, const Node& producer, const Value& read, Formula& formula) {
    if (expression_in(&producer) == nullptr || read.elements() > graph.array_elements(read)) return std::nullopt;
    std::vector<Term> terms;
    for (const Value& input : producer.inputs) {
        const std::optional<Value> view = input.seen_through(read);
        if (!view || !Elementwise::reads_well(*view)) return std::nullopt;
        terms.push_back(formula.read(*view));
    }
    return formula.expression.append(*expression_in(&producer), terms);
}

Term as_if_stored(Term result, const Node& producer, const Value& read, Formula& formula) {
    const Storage written = producer.outputs[0].storage();
    if (is_8_bit(written.type)) return formula.expression.add_round_trip(result, written, read.quantization);
    if (is_integer(written.type) && computing_type(written.type) != written.type)
        return formula.expression.add_narrowing(result, written.type);
    return producer.narrows ? formula.add({StepKind::round_f16, {result}}) : result;
}

void append_consumer(const Node& consumer, size_t input, Term term, const Shape& shape, Formula& formula) {
    std::vector<Term> terms;
    for (size_t i = 0; i < consumer.inputs.size(); ++i)
        terms.push_back(i == input ? term : formula.read(consumer.inputs[i].reshaped(shape)));
    formula.expression.append(*expression_in(&consumer), terms);
}

std::optional<Node> as_tail_of(const Graph& graph, const Node& producer, const Node& consumer, size_t input) {
    const Value& read = consumer.inputs[input];
    if (expression_in(&producer) != nullptr || producer.operation->role() == Role::moves || !is_whole(graph, read))
        return std::nullopt;
    Formula formula;
    const std::optional<Term> term = continue_from(producer, consumer, read, formula);
    if (!term) return std::nullopt;
    const Shape& shape = producer.outputs[0].shape;
    append_consumer(consumer, input, *term, shape, formula);

    Node fused = producer;
    fused.tail = {formula.expression,
                  {formula.inputs.begin() + 1, formula.inputs.end()},
                  producer.own_result(),
                  !producer.tail || producer.tail->rounds_first};
    fused.outputs = {consumer.outputs[0].reshaped(shape)};
    return can_call(fused).ok() ? std::optional(std::move(fused)) : std::nullopt;
}

std::optional<Node> merged_with(const Graph& graph, const Node& producer, const Node& consumer, size_t input) {
    const Value& read = consumer.inputs[input];
    Formula formula;
    const std::optional<Term> result = inline_producer(graph, producer, read, formula);
    if (!result) return std::nullopt;
    append_consumer(consumer, input, as_if_stored(*result, producer, read, formula), read.shape, formula);
    Node merged = formula.node(consumer.outputs[0]);
    return can_call(merged).ok() ? std::optional(std::move(merged)) : std::nullopt;
}

}  // namespace halops::ir
