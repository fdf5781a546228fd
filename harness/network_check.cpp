#include "harness/network_check.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <set>

#include "harness/failure.h"
#include "harness/session_trial.h"
#include "reference/reference.h"
#include "runtime/graph/graph_state.h"
#include "runtime/ir/operations/elementwise.h"

namespace halops::harness {
namespace {

constexpr double kHalfOverflow = 65520;

using detail::is_8_bit;
using detail::is_float;

double largest_in(const HostArray& array) {
    double largest = 0;
    for (size_t i = 0, count = array.size(); i < count; ++i) {
        if (const double size = std::abs(array.get(i)); std::isfinite(size)) largest = std::max(largest, size);
    }
    return largest;
}

// Before any rounding to f16.
double largest_in(const ir::Value& floats) {
    return largest_in(HostArray(floats.seen_as({DataType::f32})));
}

// Floats may be off by a share of the largest magnitude, and 8-bit values by so many steps.
Verdict compare(const HostArray& got, const HostArray& expected, double share, double steps) {
    const double largest = is_float(got.type) ? largest_in(expected) : 255;
    const double allowed = is_float(got.type) ? share * largest : is_8_bit(got.type) ? steps : 0;
    Verdict verdict;
    size_t wrong = 0, first = 0;
    for (size_t i = 0, count = got.size(); i < count; ++i) {
        const double a = got.get(i), b = expected.get(i), difference = std::abs(a - b);
        if (std::isfinite(difference))
            verdict.error = std::max(verdict.error, difference / (largest > 0 ? largest : 1));
        // A double cannot tell all 64-bit integers apart.
        const bool hides_bits =
            size_of(got.type) == 8 && std::memcmp(&got.bytes[8 * i], &expected.bytes[8 * i], 8) != 0;
        if (!hides_bits && (difference <= allowed || a == b || (std::isnan(a) && std::isnan(b)))) continue;
        if (wrong++ == 0) first = i;
        if (!std::isfinite(difference)) verdict.error = HUGE_VAL;
    }
    if (wrong == 0) return verdict;
    return {verdict.error, fmt::format("{} of {} values are wrong; the first, element {}, is {:g} and should be {:g}",
                                       wrong, got.size(), first, got.get(first), expected.get(first))};
}

std::string named(const char* kind, const std::string& name) {
    return kind + (" '" + printable(name) + "'");
}

// The error that a float output may have, as a share of its largest magnitude.
double allowed_error(const Graph& graph, const NetworkOptions& options) {
    const bool has_f16 = works_in_f16(graph, options);
    if (options.precision == Precision::fast) return has_f16 ? 5e-2 : 1e-2;
    return has_f16 ? 2e-2 : 1e-4;
}

bool is_all_nan(const HostArray& array) {
    const std::vector<double> values = array.values();
    return !values.empty() && std::all_of(values.begin(), values.end(), [](double value) { return std::isnan(value); });
}

// Describes the first of these values that is an f16 in the network. Without rewrites a plan has a step for each node,
// so this also finds one that fusion hides on this device, but would not on another.
std::string first_overflow(const Context& context, const Graph& graph, NetworkOptions options,
                           const std::vector<LargeValue>& large_values) {
    if (large_values.empty()) return {};
    options.rewrite = false;
    std::set<std::string> in_f16;
    for (const NetworkPlan::Step& step : require(Network::explain(context, graph, options)).steps) {
        // The names before the last are of nodes that only moved its inputs.
        if (!std::holds_alternative<CopyDesc>(step.problem) &&
            require(signature(step.problem)).output.type == DataType::f16)
            in_f16.insert(step.nodes.back());
    }
    for (const LargeValue& value : large_values) {
        if (in_f16.count(value.name) != 0) return value.description;
    }
    return {};
}

// Each f32 element goes to one of its two neighbours. A zero stays, as its neighbours are denormal.
std::vector<HostArray> moved_by_one_bit(std::vector<HostArray> arrays) {
    std::mt19937 random(1);  // NOLINT(cert-msc51-cpp): the same verdict every time
    for (HostArray& array : arrays) {
        for (size_t i = 0; i < array.size() && array.type == DataType::f32; ++i) {
            const auto value = static_cast<float>(array.get(i));
            if (std::isnormal(value)) array.set(i, std::nextafter(value, random() % 2 == 0 ? INFINITY : -INFINITY));
        }
    }
    return arrays;
}

// The largest finite difference, as a share of the largest magnitude.
double movement_between(const HostArray& moved, const HostArray& expected) {
    double most = 0;
    for (size_t i = 0, count = moved.size(); i < count; ++i) {
        const double difference = std::abs(moved.get(i) - expected.get(i));
        if (std::isfinite(difference)) most = std::max(most, difference);
    }
    const double largest = largest_in(expected);
    return largest > 0 ? most / largest : most;
}

std::vector<HostArray> evaluate(const ir::Graph& graph, const std::vector<HostArray>& inputs,
                                const reference::Visit& visit = {}) {
    ir::Values constants;
    for (size_t i = 0; i < inputs.size(); ++i) constants.push_back(inputs[i].as_constant(graph.inputs()[i].value));
    const ir::Values outputs = reference::evaluate(graph, constants, visit);
    return std::vector<HostArray>(outputs.begin(), outputs.end());
}

// Whether a tiny change of a float that the node reads can make its output jump. An 8-bit output jumps too, but only to
// its next value.
bool jumps(const ir::Node& node) {
    using detail::StepKind;
    const auto is_exact = [](const ir::Value& output) { return !is_float(output.type) && !is_8_bit(output.type); };
    if (std::any_of(node.outputs.begin(), node.outputs.end(), is_exact)) return true;
    const detail::Expression* expression = ir::expression_in(&node);
    if (expression == nullptr || expression->steps().empty() || !is_float(node.outputs[0].type)) return false;
    const StepKind kind = expression->steps().back().kind;
    return (kind >= StepKind::round && kind <= StepKind::ceil) || kind == StepKind::mod || kind == StepKind::fmod;
}

// The reference, as it follows a network that was made with one set of options.
class Comparison {
public:
    Comparison(const Context& context, const Graph& graph, NetworkOptions options, const std::vector<HostArray>& inputs)
        : context_(context),
          graph_(needed_nodes(graph)),
          options_(std::move(options)),
          inputs_(inputs),
          share_(allowed_error(graph, options_)) {
        options_.progress = {};
        steps_ = probe(false);
    }

    bool depends_on_the_device() const { return !steps_.empty(); }
    // Of the nodes that `expectation` has compared on its way.
    const Verdict& nodes() const { return nodes_; }

    Expectation expectation() { return follow(steps_); }
    Verdict compare_output(const HostArray& got, const HostArray& expected) const {
        return compare(got, expected, share_, 1);
    }

    std::vector<HostArray> run(const Graph& graph) const {
        return SessionTrial(context_, require(Model::of(graph)), options_, named_for(graph, inputs_)).run();
    }

    // Why this output is off.
    std::string find_cause(size_t position, const std::string& failure) {
        follow(probe(true));
        if (!nodes_.failure.empty()) return nodes_.failure;
        const ir::Graph::Port& output = graph_.outputs()[position];
        std::string subject = named("output", output.name);
        if (const ir::Node* node = graph_.producer(output.value))
            subject += ", of " + named("node", node->names[0]) + ",";
        return subject + " is off, though no node is when each is run by itself: " + failure;
    }

private:
    using Values = std::map<size_t, HostArray>;  // By id.

    // The device's values of every node, or only of those where a tiny error makes a whole step: an 8-bit value, and
    // a float before a jump. To get them, it runs a network that has them as outputs too.
    Values probe(bool takes_all) const {
        std::map<size_t, ir::Value> wanted;
        for (const ir::Node* node : graph_.nodes()) {
            for (const ir::Value& output : node->outputs) {
                if (takes_all || is_8_bit(output.type)) wanted[output.id] = output;
            }
            for (const ir::Value& input : node->inputs) {
                if (is_float(input.type) && graph_.producer(input) != nullptr && jumps(*node)) wanted[input.id] = input;
            }
        }
        Values values;
        if (wanted.empty()) return values;
        ir::Builder probing;
        probing.graph() = graph_;
        for (const auto& entry : wanted) probing.graph().add_output({}, entry.second);
        std::vector<HostArray> outputs = run(detail::GraphState::publish(std::move(probing)));
        size_t next = graph_.outputs().size();
        for (const auto& entry : wanted) values[entry.first] = std::move(outputs[next++]);
        return values;
    }

    // Runs the reference, and compares the values that were probed. It goes on from the device's own `steps_`, so that
    // each node after one is judged on the same inputs.
    Expectation follow(const Values& probed) {
        std::map<std::string, const ir::Node*> last_nodes;  // A model's node may be several of the graph's.
        for (const ir::Node* node : graph_.nodes()) last_nodes[node->names[0]] = node;
        std::map<size_t, std::string> unread;  // From an input's id to its name.
        for (const auto& [name, input] : graph_.inputs()) unread[input.id] = name;

        Expectation expected;
        expected.outputs =
            evaluate(graph_, inputs_, [&](const ir::Node& node, const ir::Node& bound, ir::Values& results) {
                const std::string& name = node.names[0];
                for (size_t i = 0; i < node.inputs.size(); ++i) {
                    if (const auto entry = unread.extract(node.inputs[i].id))
                        note_if_large(name, "its inputs", entry.mapped(), bound.inputs[i], expected);
                }
                if (last_nodes[name] == &node) note_if_large(name, "its values", name, results[0], expected);
                if (rounds_to_f16(node, results[0])) results[0] = ir::stored_plainly(results[0]);
                for (size_t i = 0; i < results.size(); ++i) {
                    const auto found = probed.find(node.outputs[i].id);
                    if (found == probed.end()) continue;
                    compare_node(node, found->second, HostArray(results[i]));
                    if (steps_.count(found->first) != 0) results[i] = found->second.as_constant(results[i]);
                }
            });
        return expected;
    }

    // A model's own cast to f16 is part of its arithmetic, unless the options keep it in f32. A result that overflows
    // is left whole: that is reported apart, and the search for nodes to keep in f32 needs the true value.
    bool rounds_to_f16(const ir::Node& node, const ir::Value& result) const {
        const std::vector<std::string>& kept = options_.keep_f32;
        return node.narrows && options_.type != DataType::f32 &&
               std::find(kept.begin(), kept.end(), node.names[0]) == kept.end() && largest_in(result) < kHalfOverflow;
    }

    void compare_node(const ir::Node& node, const HostArray& got, const HostArray& expected) {
        const Verdict own =
            compare(got, expected, share_, 1 + (is_float(node.inputs[0].type) ? std::floor(255 * share_) : 0));
        nodes_.error = std::max(nodes_.error, own.error);
        if (nodes_.failure.empty() && !own.failure.empty())
            nodes_.failure = named("node", node.names[0]) + " is the first that is off: " + own.failure;
    }

    // `name` is that of the node or the input whose value it is.
    static void note_if_large(const std::string& node, const char* what, const std::string& name,
                              const ir::Value& value, Expectation& expected) {
        const double largest = is_float(value.type) ? largest_in(value) : 0;
        if (largest < kHalfOverflow) return;
        expected.large_values.push_back(
            {name, fmt::format("{} overflows f16: {} reach {:g}", named("node", node), what, largest)});
    }

    const Context& context_;
    ir::Graph graph_;
    NetworkOptions options_;
    const std::vector<HostArray>& inputs_;
    double share_;
    Values steps_;
    Verdict nodes_;
};

}  // namespace

ir::Graph needed_nodes(const Graph& graph) {
    return detail::GraphState::of(graph).pruned();
}

bool works_in_f16(const Graph& graph, const NetworkOptions& options) {
    const ir::Nodes nodes = detail::GraphState::of(graph).nodes();
    const auto makes_f16 = [](const ir::Node* node) { return node->outputs[0].type == DataType::f16; };
    const auto is_f16 = [](const Graph::Port& output) { return output.value.type == DataType::f16; };
    return options.type == DataType::f16 || std::any_of(graph.outputs().begin(), graph.outputs().end(), is_f16) ||
           (!options.type && std::any_of(nodes.begin(), nodes.end(), makes_f16));
}

NetworkVerdict NetworkJudge::judge(const NetworkOptions& options, const std::vector<HostArray>& outputs) {
    Comparison comparison(context_, graph_, options, inputs_);
    const Expectation expectation = comparison.expectation();
    const std::vector<HostArray>& expected = expectation.outputs;
    if (!comparison.depends_on_the_device()) expected_ = expectation;

    NetworkVerdict verdict{comparison.nodes()};
    const std::string overflow = first_overflow(context_, graph_, options, expectation.large_values);
    if (!overflow.empty()) verdict.failure = overflow;
    std::map<size_t, std::string> failures;  // By the output's index.
    for (size_t i = 0; i < outputs.size(); ++i) {
        const Verdict own = comparison.compare_output(outputs[i], expected[i]);
        verdict.error = std::max(verdict.error, verdict.output_errors.emplace_back(own.error));
        if (!own.failure.empty()) failures[i] = own.failure;
        if (verdict.failure.empty() && is_all_nan(expected[i])) {
            verdict.failure = named("output", graph_.outputs()[i].name) +
                              " is all NaN in the reference too; give it real data as its input";
        }
    }
    if (!verdict.failure.empty() || failures.empty()) return verdict;

    const std::vector<HostArray> moved = works_in_f16(graph_, options)
                                             ? std::vector<HostArray>()
                                             : evaluate(needed_nodes(graph_), moved_by_one_bit(inputs_));
    const std::vector<HostArray> unmoved =
        moved.empty() || expected_ ? expected : evaluate(needed_nodes(graph_), inputs_);
    double most_movement = 0;
    for (const auto& [i, failure] : failures) {
        const double movement =
            moved.empty() || !is_float(outputs[i].type) ? 0 : movement_between(moved[i], unmoved[i]);
        most_movement = std::max(most_movement, movement);
        if (movement > 0 && verdict.output_errors[i] <= 4 * movement) continue;
        verdict.failure = comparison.find_cause(i, failure);
        return verdict;
    }
    verdict.reference_movement = most_movement;
    return verdict;
}

bool NetworkJudge::passes(const NetworkOptions& options) {
    Comparison comparison(context_, graph_, options, inputs_);
    const Expectation expected = expected_ ? *expected_ : comparison.expectation();
    if (!first_overflow(context_, graph_, options, expected.large_values).empty()) return false;
    const std::vector<HostArray> outputs = comparison.run(graph_);
    for (size_t i = 0; i < outputs.size(); ++i) {
        if (!comparison.compare_output(outputs[i], expected.outputs[i]).failure.empty()) return false;
    }
    return comparison.nodes().failure.empty() && std::none_of(outputs.begin(), outputs.end(), is_all_nan);
}

}  // namespace halops::harness
