#include "tools/network_check.h"

#include <algorithm>
#include <cmath>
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
        for (const Graph::Node* node : needed_nodes(typed_)) {
            if (node->output.type != DataType::f16) continue;
            const bool is_added_cast = node->output.id >= graph.value_count();
            in_f16_.emplace(is_added_cast ? node->inputs[0].id : node->output.id, is_added_cast ? nullptr : node);
        }
    }

    Verdict judge(const std::vector<HostArray>& outputs) {
        for (size_t i = 0; i < inputs_.size(); ++i)
            check_range(named("input", graph_.inputs()[i].name), graph_.inputs()[i].value.id, inputs_[i]);
        const std::map<size_t, HostArray> steps = probe(false);
        const std::vector<HostArray> expected = follow(steps, steps);
        if (!overflow_.empty()) return {verdict_.error, overflow_};
        for (size_t i = 0; i < outputs.size() && verdict_.failure.empty(); ++i) {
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
            check_range(named("node", node.name), id, value);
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

    void check_range(const std::string& subject, size_t id, const HostArray& value) {
        const auto found = in_f16_.find(id);
        if (found == in_f16_.end() || !overflow_.empty()) return;
        double largest = largest_in(value);
        const char* what = "its values reach ";
        for (size_t i = 0; found->second != nullptr && i < found->second->weights.size() && largest < kHalfOverflow;
             ++i) {
            largest = largest_in(found->second->weights[i]);
            what = "its weights reach ";
        }
        if (largest < kHalfOverflow) return;
        std::ostringstream text;
        text << subject << " overflows f16: " << what << largest << ". Keep "
             << (found->second != nullptr ? "it" : "what reads it") << " in f32, with --keep-f32";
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
    std::map<size_t, const Graph::Node*> in_f16_;  // By id, each with its node; or null, if it is only cast to f16.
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
