// A model with its options and the shapes of its inputs, as it is checked and tuned.
#pragma once

#include <functional>
#include <map>

#include "harness/network_check.h"
#include "harness/session_trial.h"

namespace halops::harness {

struct ModelCase {
    // Those that were given, and seeded random data for the rest.
    std::vector<NamedArray> inputs(uint32_t seed) const;
    // A refusal starts with the model's name.
    SessionTrial trial(const Context& context, const std::vector<NamedArray>& arrays) const;
    // Itself; or if it has stages, a case with its own graph and inputs for each that the device runs on these inputs.
    std::vector<ModelCase> stages(uint32_t seed) const;
    void require(const Status& status) const;

    std::string name;  // Its path, to be printed.
    Model model;
    std::optional<Graph> graph;  // Empty if it has stages.
    NetworkOptions options;
    std::vector<Graph::Shape> shapes = {};   // Of the inputs.
    std::map<size_t, HostArray> given = {};  // By the input's index.
    std::vector<std::string> files = {};     // All that it and its inputs were read from.
};

// It has no given inputs yet.
ModelCase model_case(const std::string& name, const Model& model, const Shapes& shapes, const NetworkOptions& options);

// What it would run in this context.
std::vector<NetworkPlan::Step> steps_of(const Context& context, const ModelCase& model);

// Judges what `run` gives, which is the model's outputs on the inputs of this seed. A model that has stages is judged a
// stage at a time instead, each on the reference's inputs. The verdict has the largest error, and the first failure.
NetworkVerdict judge_model(const Context& context, const ModelCase& model, uint32_t seed,
                           const std::function<std::vector<HostArray>()>& run);

}  // namespace halops::harness
