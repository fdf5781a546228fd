#include "harness/model_case.h"

#include "harness/failure.h"
#include "harness/network_trial.h"
#include "harness/traced_stages.h"
#include "runtime/model/input_shapes.h"
#include "runtime/model/stages.h"

namespace halops::harness {
namespace {

Status input_shapes_of(const Model& model, const Shapes& given, std::vector<Graph::Shape>& shapes) try {
    shapes = detail::input_shapes(model.inputs(), given);
    for (size_t i = 0; i < shapes.size(); ++i) ir::check_shape({model.inputs()[i].type, shapes[i]});
    return {};
}
HALOPS_CATCH

}  // namespace

std::vector<NamedArray> ModelCase::inputs(uint32_t seed) const {
    std::vector<NamedArray> arrays;
    for (size_t i = 0; i < shapes.size(); ++i, ++seed) {
        const Declaration& input = model.inputs()[i];
        arrays.push_back(
            {input.name, shapes[i], given.count(i) != 0 ? given.at(i) : random_input(input.type, shapes[i], seed)});
    }
    return arrays;
}

SessionTrial ModelCase::trial(const Context& context, const std::vector<NamedArray>& arrays) const {
    return graph ? SessionTrial(context, harness::require(Model::of(*graph)), options, arrays, name)
                 : SessionTrial(context, model, options, arrays);
}

std::vector<ModelCase> ModelCase::stages(uint32_t seed) const {
    if (graph) return {*this};
    std::vector<ModelCase> all;
    for (TracedStage& stage : trace_stages(model, inputs(seed))) {
        ModelCase& one = all.emplace_back(ModelCase{concat(name, ", stage ", all.size() + 1),
                                                    harness::require(Model::of(stage.graph)), stage.graph,
                                                    detail::options_for(stage.graph, options)});
        for (size_t i = 0; i < stage.inputs.size(); ++i) {
            one.shapes.push_back(stage.graph.inputs()[i].value.shape);
            one.given[i] = std::move(stage.inputs[i]);
        }
    }
    return all;
}

void ModelCase::require(const Status& status) const {
    harness::require({status.code(), printable(status.message())}, name);
}

ModelCase model_case(const std::string& name, const Model& model, const Shapes& shapes, const NetworkOptions& options) {
    ModelCase made{name, model, {}, options, {}, {}, model.files()};
    if (!has_stages(model)) made.graph = require(model.graph(shapes));
    made.require(input_shapes_of(model, shapes, made.shapes));
    return made;
}

std::vector<NetworkPlan::Step> steps_of(const Context& context, const ModelCase& model) {
    std::vector<NetworkPlan::Step> steps;
    for (const ModelCase& stage : model.stages(1)) {
        const Result<NetworkPlan> plan = Network::explain(context, *stage.graph, stage.options);
        stage.require(plan.status());
        steps.insert(steps.end(), plan->steps.begin(), plan->steps.end());
    }
    return steps;
}

NetworkVerdict judge_model(const Context& context, const ModelCase& model, uint32_t seed,
                           const std::function<std::vector<HostArray>()>& run) {
    NetworkVerdict worst;
    for (const ModelCase& stage : model.stages(seed)) {
        const std::vector<NamedArray> inputs = stage.inputs(seed);
        const NetworkVerdict verdict = judge_network(context, *stage.graph, stage.options, arrays_in(inputs),
                                                     model.graph ? run() : stage.trial(context, inputs).run());
        worst.error = std::max(worst.error, verdict.error);
        if (verdict.reference_movement) worst.reference_movement = verdict.reference_movement;
        if (worst.failure.empty()) worst.failure = verdict.failure;
    }
    return worst;
}

}  // namespace halops::harness
