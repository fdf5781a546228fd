#include "runtime/network/lower.h"

#include <algorithm>
#include <set>

#include "runtime/graph/graph_state.h"
#include "runtime/network/input_storage.h"
#include "runtime/operators/table.h"
#include "runtime/passes/passes.h"
#include "runtime/program/join_constants.h"
#include "runtime/program/memory_planner.h"
#include "runtime/selection/select.h"

namespace halops::detail {
namespace {

class Lowering {
public:
    Lowering(const ir::Graph& graph, const Target& target, const NetworkOptions& options, Precedents& precedents,
             const Rejections& rejections)
        : graph_(graph),
          target_(target),
          options_{{}, {}, options.specialize, true, options.precision, options.input_storage},
          precedents_(precedents),
          rejections_(rejections) {
        for (const auto* ports : {&graph.inputs(), &graph.outputs()}) {
            for (const ir::Graph::Port& port : *ports) {
                const auto position = static_cast<int64_t>(buffers_.size());
                buffers_[port.value.id] = result_.program.add({ProgramBuffer::Kind::bound, 0, position});
            }
        }
    }

    void add(const ir::Node& node) {
        auto [task, values, weights] = node.operation->call(node);
        task = with_names(std::move(task));
        values.insert(values.end(), node.outputs.begin(), node.outputs.end());
        std::vector<Place> bound, given;
        std::string key = task.text;  // All that selection looks at.
        for (const ir::Value& value : values) {
            bound.push_back(place_of(value));
            key += concat(is_scratch(bound.back()) ? " scratch@" : " other@",
                          bound.back().offset_bytes % View().alignment_bytes);
            for (const Axis& run : value.places()) key += concat(",", run.extent, ":", run.stride);
        }
        for (size_t i = 0; i < weights.size(); ++i) {
            // An f16 layer takes f32 arrays too, and rounds them only once it has transformed them.
            const bool stays_f16 =
                task.constants[i].type == DataType::f16 && weights[i].constant->type == DataType::f16;
            given.push_back(give(is_float(weights[i].type)
                                     ? weights[i].seen_as({stays_f16 ? DataType::f16 : DataType::f32})
                                     : weights[i]));
        }

        const InputStorage input_storage =
            input_storage_for(task, bound, result_.program, target_, options_.input_storage);
        const Choice& choice = choose(task, std::move(key), input_storage);
        result_.program.append(choice.program, bound, given);
        write_texts();
        result_.plan.steps.push_back(
            {problem_of(task.spec), node.names, choice.selection.schedule, choice.selection.launches});
    }

    Lowered finish() && {
        Program& program = result_.program;
        const int64_t largest = largest_allocation_of(target_.device);
        result_.plan.peak_live_bytes = plan_memory(program, target_.device.sub_buffer_alignment, largest);
        program.launches_per_flush = target_.profile->launches_per_flush(target_.device);
        result_.plan.workspace_bytes = program.workspace_bytes;
        if (target_.profile->joins_constants) join_constants(program, largest);
        if (program.workspace_bytes <= program.part_bytes) {
            for (Launch& launch : program.launches) pool_scratch(launch);
        }
        for (auto* launches : {&program.launches, &program.packing}) {
            for (Launch& launch : *launches) give_text(launch);
        }
        return std::move(result_);
    }

private:
    void give_text(Launch& launch) {
        if (launch.text) return;
        KernelTexts& texts = launch.kernel.specialize ? specialized_texts_ : precedents_.texts;
        launch.text = texts.find_or_write(launch.recording, launch.bindings, launch.kernel).value();
    }

    // Of the launches that are new, so that the next node's choice can take them into account.
    void write_texts() {
        Program& program = result_.program;
        for (; launches_seen_ < program.launches.size() && !options_.specialize; ++launches_seen_)
            give_text(program.launches[launches_seen_]);
        for (; packing_seen_ < program.packing.size(); ++packing_seen_)
            read_as_given(program.packing[packing_seen_], program,
                          [&](size_t position) { return result_.given[position].type; });
    }

    const Choice& choose(const Task& task, std::string key, InputStorage input_storage) {
        const auto [entry, is_new] = choices_.try_emplace({std::move(key), input_storage});
        Choice& choice = entry->second;
        if (!is_new) return choice;
        // A longer launch may run while the host enqueues the short ones round it, so it wins a near tie.
        Precedents* precedents = options_.specialize ? nullptr : &precedents_;
        Options options = options_;
        options.input_storage = input_storage;
        choice = select(task, target_, options, rejections_, precedents, empty_launch_us(*target_.profile) / 5).value();
        choice.selection.candidates.clear();
        return choice;
    }

    bool is_scratch(const Place& place) const {
        return result_.program.buffers[place.buffer].kind == ProgramBuffer::Kind::scratch;
    }

    bool is_port(const Place& place) const {
        return result_.program.buffers[place.buffer].kind == ProgramBuffer::Kind::bound;
    }

    // Each buffer that a kernel is given adds to the time of its launch, even the same one again. So most launches are
    // given the workspace once.
    bool takes_workspace_once(const Launch& launch) const {
        if (launch.reads_image()) return false;  // It gets sub-buffers.
        // A long, specialized launch is better off knowing that its arrays do not overlap.
        if (options_.specialize) return launch.info.estimate_us < 2 * empty_launch_us(*target_.profile);
        // Those that touch the caller's buffers can share one program, whichever of their arrays those are.
        const auto& arrays = launch.bindings.arrays;
        return std::none_of(arrays.begin(), arrays.end(),
                            [&](const auto& array) { return is_port(array.second.place); });
    }

    void pool_scratch(Launch& launch) const {
        if (!takes_workspace_once(launch)) return;
        for (auto& [name, array] : launch.bindings.arrays) {
            if (is_scratch(array.place)) array.sharing = Sharing::pooled;
        }
        launch.text = nullptr;
    }

    Place give(const ir::Value& constant) {
        result_.given.push_back(constant);
        return result_.program.add({ProgramBuffer::Kind::given, 0, static_cast<int64_t>(result_.given.size()) - 1});
    }

    Place place_of(const ir::Value& value) {
        const int64_t element = bytes_of(value.type);
        if (value.is_constant()) {
            const auto [entry, is_new] = constants_.try_emplace({value.constant.get(), value.type});
            if (is_new) {
                entry->second = result_.program.add(
                    {ProgramBuffer::Kind::constant, value.constant->count * element, 0, {}, {}, give(value).buffer});
            }
            return {entry->second.buffer, value.offset * element};
        }
        const auto [entry, is_new] = buffers_.try_emplace(value.id);
        if (is_new)
            entry->second = result_.program.add({ProgramBuffer::Kind::scratch, graph_.array_elements(value) * element});
        return {entry->second.buffer, value.offset * element};
    }

    const ir::Graph& graph_;
    const Target& target_;
    Options options_;
    Precedents& precedents_;
    const Rejections& rejections_;
    KernelTexts specialized_texts_;  // They serve no other shape.
    size_t launches_seen_ = 0, packing_seen_ = 0;
    Lowered result_;
    std::map<size_t, Place> buffers_;  // By id.
    std::map<std::pair<const ir::Constant*, DataType>, Place> constants_;
    std::map<std::pair<std::string, InputStorage>, Choice> choices_;
};

}  // namespace

void check_options(const NetworkOptions& options) {
    check_enumerator("precision", options.precision).check();
    check_enumerator("input_storage", options.input_storage).check();
    check_range("threads", options.threads, 0, 256).check();
    check_type(options.type.value_or(DataType::f32), {DataType::f32, DataType::f16}).check();
}

ir::Graph after_passes(const Graph& graph, const Target& target, const NetworkOptions& options) {
    const ir::Graph& given = GraphState::of(graph);
    check_options(options);
    if (given.outputs().empty()) throw Error(invalid("graph: it has no outputs"));
    std::set<std::string> unknown(options.keep_f32.begin(), options.keep_f32.end());
    for (const ir::Node* node : given.nodes()) unknown.erase(node->names[0]);
    if (!unknown.empty()) throw Error(invalid("keep_f32: no node that computes is named ", join(unknown, ", ")));
    if (given.check_constants) given.check_constants();
    const auto is_elementwise = [](const Variant& one) { return std::string_view(one.generator) == "post_ops"; };
    const ir::TargetTraits traits{prefers_images(target, options.input_storage),
                                  std::any_of(target.variants.begin(), target.variants.end(), is_elementwise)};
    return ir::run_passes(given, options, traits);
}

Lowered lower(const ir::Graph& graph, const Target& target, const NetworkOptions& options, Precedents& precedents,
              const Rejections& rejections) {
    Lowering lowering(graph, target, options, precedents, rejections);
    for (const ir::Node* node : graph.nodes())
        about(node->names.empty() ? "an output" : "node " + node->names[0], [&] { lowering.add(*node); });
    return std::move(lowering).finish();
}

}  // namespace halops::detail
