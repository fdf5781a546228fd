// Puts a file's nodes in an order in which they can run, keeping the file's own as far as it can.
#include <algorithm>
#include <queue>

#include "onnx/contents.h"

namespace halops::onnx::detail {
namespace {

constexpr int kGivenInput = -1, kInitializer = -2;
using Writers = std::unordered_map<std::string_view, int>;  // A node's index, or one of those.

Writers writers_in(const schema::GraphProto& graph) {
    Writers writers;
    const auto note = [&](const std::string& name, int writer) {
        if (!writers.emplace(name, writer).second) invalid("two values are named '", name, "'");
    };
    for (const schema::TensorProto& tensor : graph.initializer()) note(tensor.name(), kInitializer);
    for (const auto& sparse : graph.sparse_initializer()) note(sparse.values().name(), kInitializer);
    for (const schema::ValueInfoProto& input : graph.input()) {
        const auto found = writers.find(input.name());
        if (found == writers.end() || found->second != kInitializer) note(input.name(), kGivenInput);
    }
    for (int i = 0; i < graph.node_size(); ++i) {
        for (const std::string& name : graph.node(i).output()) {
            if (!name.empty()) note(name, i);
        }
    }
    return writers;
}

// For each node, the writers of what it reads.
std::vector<std::vector<int>> sources_in(const schema::GraphProto& graph, const Writers& writers) {
    std::vector<std::vector<int>> sources;
    for (const schema::NodeProto& node : graph.node()) {
        sources.emplace_back();
        for (const std::string& name : node.input()) {
            if (name.empty()) continue;
            const auto found = writers.find(name);
            if (found == writers.end()) invalid("node '", name_of(node), "' reads '", name, "', which nothing writes");
            sources.back().push_back(found->second);
        }
    }
    return sources;
}

std::vector<int> sorted(const schema::GraphProto& graph, const std::vector<std::vector<int>>& sources) {
    std::vector<std::vector<int>> readers(sources.size());
    std::vector<int> waits(sources.size()), order;
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int i = 0; i < graph.node_size(); ++i) {
        for (const int source : sources[i]) {
            if (source >= 0) readers[source].push_back(i), ++waits[i];
        }
        if (waits[i] == 0) ready.push(i);
    }
    while (!ready.empty()) {
        order.push_back(ready.top());
        ready.pop();
        for (const int reader : readers[order.back()]) {
            if (--waits[reader] == 0) ready.push(reader);
        }
    }
    if (order.size() == sources.size()) return order;

    // A node that still waits may only follow a cycle. Going back from it comes round one.
    auto node = static_cast<int>(std::max_element(waits.begin(), waits.end()) - waits.begin());
    for (std::vector<bool> is_seen(sources.size()); !is_seen[node];) {
        is_seen[node] = true;
        node = *std::find_if(sources[node].begin(), sources[node].end(), [&](int i) { return i >= 0 && waits[i] > 0; });
    }
    invalid("node '", name_of(graph.node(node)), "' is in a cycle");
}

}  // namespace

NodeList needed_in_order(const schema::GraphProto& graph) {
    const Writers writers = writers_in(graph);
    const std::vector<std::vector<int>> sources = sources_in(graph, writers);
    std::vector<int> order = sorted(graph, sources);

    std::vector<bool> is_needed(order.size()), varies(order.size());
    if (graph.output().empty()) invalid("it has no outputs");
    for (const schema::ValueInfoProto& output : graph.output()) {
        const auto found = writers.find(output.name());
        if (found == writers.end()) invalid("nothing writes the output '", output.name(), "'");
        if (found->second >= 0) is_needed[found->second] = true;
    }
    for (auto node = order.rbegin(); node != order.rend(); ++node) {
        for (const int source : sources[*node]) {
            if (source >= 0 && is_needed[*node]) is_needed[source] = true;
        }
    }
    for (const int node : order) {
        varies[node] = std::any_of(sources[node].begin(), sources[node].end(),
                                   [&](int source) { return source >= 0 ? varies[source] : source == kGivenInput; });
    }
    std::stable_partition(order.begin(), order.end(), [&](int node) { return !varies[node]; });

    NodeList nodes;
    for (const int node : order) {
        if (is_needed[node]) nodes.push_back(&graph.node(node));
    }
    return nodes;
}

}  // namespace halops::onnx::detail
