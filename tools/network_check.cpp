#include "tools/network_check.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "tools/failure.h"
#include "tools/network_trial.h"
#include "tools/printable.h"
#include "tools/reference/evaluate.h"

namespace halops::tools {
namespace {

constexpr double kHalfOverflow = 65520;

bool is_real(DataType type) {
    return type == DataType::f32 || type == DataType::f16;
}

double largest_in(const HostArray& array) {
    double largest = 0;
    for (size_t i = 0, count = array.size(); i < count; ++i) {
        if (const double size = std::abs(array.get(i)); std::isfinite(size)) largest = std::max(largest, size);
    }
    return largest;
}

// Floats may be off by a share of the largest magnitude, and 8-bit values by so many steps.
Verdict compare(const HostArray& got, const HostArray& expected, double share, double steps) {
    const double largest = is_real(got.type) ? largest_in(expected) : 255;
    const double allowed = is_real(got.type) ? share * largest : size_of(got.type) == 1 ? steps : 0;
    Verdict verdict;
    size_t wrong = 0, first = 0;
    for (size_t i = 0, count = got.size(); i < count; ++i) {
        const double a = got.get(i), b = expected.get(i), difference = std::abs(a - b);
        if (std::isfinite(difference))
            verdict.error = std::max(verdict.error, difference / (largest > 0 ? largest : 1));
        if (difference <= allowed || a == b || (std::isnan(a) && std::isnan(b))) continue;
        if (wrong++ == 0) first = i;
    }
    if (wrong == 0) return verdict;
    std::ostringstream text;
    text << wrong << " of " << got.size() << " values are wrong; the first, element " << first << ", is "
         << got.get(first) << " and should be " << expected.get(first);
    return {verdict.error, text.str()};
}

std::string named(const char* kind, const std::string& name) {
    return kind + (" '" + printable(name) + "'");
}

class Judge {
public:
    Judge(const Context& context, const Graph& graph, const NetworkOptions& options,
          const std::vector<HostArray>& inputs)
        : context_(context),
          graph_(graph),
          options_(options),
          inputs_(inputs),
          typed_(require(graph.with_arithmetic(options.type, options.keep_f32))),
          exact_(require(graph.with_arithmetic(DataType::f32))),
          share_(allowed_error(graph, options)) {
        options_.progress = {};
        for (size_t i = 0; i < inputs.size(); ++i) given_[graph.inputs()[i].value.id] = &inputs[i];
        // The parts of a norm that was spelled out have no values, on any device.
        std::set<std::string> in_norms;
        for (const NetworkPlan::Step& step : require(Network::explain(context, graph, options_)).steps) {
            if (std::holds_alternative<NormalizeDesc>(step.problem))
                in_norms.insert(step.nodes.begin(), step.nodes.end());
        }
        for (const Graph::Node* node : needed_nodes(typed_)) {
            const auto* problem = std::get_if<Problem>(&node->operation);
            const bool is_added_cast = node->output.id >= graph.value_count();
            const bool is_part = in_norms.count(node->name) != 0 && std::get_if<NormalizeDesc>(problem) == nullptr;
            if (node->output.type == DataType::f16 && (is_added_cast || !is_part))
                in_f16_.insert(is_added_cast ? node->inputs[0].id : node->output.id);
        }
    }

    Verdict judge(const std::vector<HostArray>& outputs) {
        const std::map<size_t, HostArray> steps = probe(false);
        const std::vector<HostArray> expected = follow(steps, steps);
        if (!overflow_.empty()) return {verdict_.error, overflow_};
        for (size_t i = 0; i < outputs.size() && verdict_.failure.empty(); ++i) {
            const std::vector<double> values = expected[i].values();
            if (!values.empty() &&
                std::all_of(values.begin(), values.end(), [](double value) { return std::isnan(value); }))
                return {0, named("output", graph_.outputs()[i].name) +
                               " is all NaN in the reference too; give real data with --input"};
            const Verdict own = compare(outputs[i], expected[i], share_, 1);
            verdict_.error = std::max(verdict_.error, own.error);
            if (own.failure.empty()) continue;
            follow(probe(true), steps);
            if (verdict_.failure.empty()) blame_rewrites(graph_.outputs()[i], own.failure);
        }
        return verdict_;
    }

private:
    // The device's values of every node, or only of those where a tiny error makes a whole step: an 8-bit value, and
    // what an argmax reads. To get them, it runs a network that has them as outputs too.
    std::map<size_t, HostArray> probe(bool takes_all) const {
        std::map<size_t, Graph::Value> wanted;
        for (const Graph::Node* node : needed_nodes(graph_)) {
            if (takes_all || size_of(node->output.type) == 1) wanted[node->output.id] = node->output;
            if (!is_real(node->output.type) && is_real(node->inputs[0].type) && size_of(node->output.type) > 1 &&
                !node->inputs[0].is_constant())
                wanted[node->inputs[0].id] = node->inputs[0];
        }
        std::map<size_t, HostArray> values;
        if (wanted.empty()) return values;
        Graph probing = graph_;
        for (const auto& entry : wanted) require(probing.add_output({}, entry.second));
        const Network network = require(Network::create(context_, context_.queue(), probing, options_));
        std::vector<HostArray> outputs = NetworkTrial(context_, network, inputs_).run();
        size_t next = graph_.outputs().size();
        for (const auto& entry : wanted) values[entry.first] = std::move(outputs[next++]);
        return values;
    }

    // Runs the reference, and compares the values that were probed. It goes on from the device's own `steps`, so that
    // each node after one is judged on the same inputs.
    std::vector<HostArray> follow(const std::map<size_t, HostArray>& probed, const std::map<size_t, HostArray>& steps) {
        return evaluate(exact_, inputs_, [&](const Graph::Node& node, HostArray& value) {
            const size_t id = node.output.id;
            for (const Graph::Value& input : node.inputs) {
                if (const auto given = given_.find(input.id); given != given_.end())
                    check_range(node, "its inputs", input.id, *given->second);
            }
            check_range(node, "its values", id, value);
            const auto found = probed.find(id);
            if (found == probed.end()) return;
            const double allowed_steps = 1 + (is_real(node.inputs[0].type) ? std::floor(255 * share_) : 0);
            const Verdict own = compare(found->second, value, share_, allowed_steps);
            verdict_.error = std::max(verdict_.error, own.error);
            if (verdict_.failure.empty() && !own.failure.empty())
                verdict_.failure = named("node", node.name) + " is the first that is off: " + own.failure;
            if (steps.count(id) != 0) value = found->second;
        });
    }

    void check_range(const Graph::Node& node, const char* what, size_t id, const HostArray& value) {
        if (in_f16_.erase(id) == 0 || !overflow_.empty() || largest_in(value) < kHalfOverflow) return;
        std::ostringstream text;
        text << named("node", node.name) << " overflows f16: " << what << " reach " << largest_in(value)
             << ". Keep it in f32, with --keep-f32";
        overflow_ = text.str();
    }

    void blame_rewrites(const Graph::Port& output, const std::string& failure) {
        std::string subject = named("output", output.name);
        for (const Graph::Node& node : graph_.nodes()) {
            if (node.output.id == output.value.id) subject += ", of " + named("node", node.name) + ",";
        }
        verdict_.failure = subject + " is off, though no node is when each is run by itself: " + failure;
    }

    const Context& context_;
    const Graph& graph_;
    NetworkOptions options_;
    const std::vector<HostArray>& inputs_;
    Graph typed_, exact_;
    double share_;
    std::set<size_t> in_f16_;                   // The ids of the values that are made in f16, or cast to it.
    std::map<size_t, const HostArray*> given_;  // The inputs, by id.
    Verdict verdict_;
    std::string overflow_;
};

}  // namespace

double allowed_error(const Graph& graph, const NetworkOptions& options) {
    const Graph typed = require(graph.with_arithmetic(options.type, options.keep_f32));
    const bool has_f16 = std::any_of(typed.nodes().begin(), typed.nodes().end(),
                                     [](const Graph::Node& node) { return node.output.type == DataType::f16; });
    if (options.precision == Precision::fast) return has_f16 ? 5e-2 : 1e-2;
    return has_f16 ? 2e-2 : 1e-4;
}

Verdict judge_network(const Context& context, const Graph& graph, const NetworkOptions& options,
                      const std::vector<HostArray>& inputs, const std::vector<HostArray>& outputs) {
    return Judge(context, graph, options, inputs).judge(outputs);
}

}  // namespace halops::tools
