// step -> buffer -> copy into a part of another   becomes   step -> a view of the other
//
// Everything that touches the first buffer then goes through the view, so each must be able to, and as fast.
#include <algorithm>

#include "runtime/rewrites/rewrites.h"
#include "runtime/rewrites/runs.h"

namespace halops::detail {
namespace {

// One of a step's inputs, or its output.
struct Use {
    static constexpr size_t kOutput = SIZE_MAX;
    Step* step;
    size_t port;
};

// Moves one of the step's tensors into the buffer, where the old buffer's elements lie as `runs`.
bool redirect(Step& step, size_t port, const Ref& start, const Runs& runs) {
    const bool is_output = port == Use::kOutput;
    Ref& tensor = is_output ? step.output : step.inputs[port];
    const TensorDesc old = is_output ? step.result : step.ports[port];
    Runs axes = step.moves.empty() ? broadcast_runs(old, old) : Runs();
    for (const Move& move : step.moves)
        axes.push_back(is_output ? Axis{move.extent + move.border.before + move.border.after, move.to}
                                 : Axis{move.extent, move.from});
    const auto followed = follow(runs, tensor.offset, axes);
    if (!followed) return false;
    tensor = start;
    tensor.offset += followed->offset;

    for (size_t i = 0; i < step.moves.size(); ++i) {
        if (followed->axes[i].size() > 1) return false;
        if (!followed->axes[i].empty())
            (is_output ? step.moves[i].to : step.moves[i].from) = followed->axes[i][0].stride;
    }
    if (!step.moves.empty()) return true;
    const auto view = as_view(old, followed->axes, tensor.offset);
    if (!view || (keeps_vectors(old) && !keeps_vectors(*view))) return false;
    Problem problem = step.problem;
    is_output ? void(output_view_in(problem) = view->view) : set_port(problem, port, *view);
    return step.set(problem).ok();
}

class Mover {
public:
    explicit Mover(Draft& draft) : draft_(draft), uses_(draft.elements.size()), is_callers_(draft.elements.size()) {
        for (Step& step : draft.steps) {
            for (size_t port = 0; port < step.inputs.size(); ++port) {
                if (!step.inputs[port].is_constant()) uses_[step.inputs[port].id].push_back({&step, port});
            }
            uses_[step.output.id].push_back({&step, Use::kOutput});
        }
        for (const auto* ports : {&draft.inputs, &draft.outputs}) {
            for (const Ref& port : *ports) is_callers_[port.id] = true;
        }
    }

    // A step that is dropped is left with no inputs.
    void try_to_drop(Step& copy) {
        const Ref source = copy.inputs[0];
        Runs from, to;
        for (const Move& move : copy.moves) {
            if (move.has_border()) return;
            from.push_back({move.extent, move.from});
            to.push_back({move.extent, move.to});
        }
        from = fewest(from);
        if (source.is_constant() || is_callers_[source.id] || source.id == copy.output.id || from.size() > 1 ||
            (from.empty() ? 1 : from[0].extent * from[0].stride) != draft_.elements[source.id] ||
            (!from.empty() && from[0].stride != 1))
            return;

        std::map<Step*, Step> changed;
        std::vector<Use> moved;
        for (const Use& use : uses_[source.id]) {
            if (use.step == &copy || use.step->inputs.empty()) continue;
            // The caller's output may be memory that cannot be read.
            if (is_callers_[copy.output.id] && use.port != Use::kOutput) return;
            Step& step = changed.try_emplace(use.step, *use.step).first->second;
            if (!redirect(step, use.port, copy.output, to)) return;
            moved.push_back(use);
        }
        for (auto& [place, step] : changed) *place = std::move(step);
        uses_[copy.output.id].insert(uses_[copy.output.id].end(), moved.begin(), moved.end());
        copy.inputs.clear();
    }

private:
    Draft& draft_;
    std::vector<std::vector<Use>> uses_;  // By id.
    std::vector<bool> is_callers_;
};

}  // namespace

// Last to first, so that a part moves only once, to where its concatenation has gone.
void write_in_place(Draft& draft) {
    Mover mover(draft);
    for (auto step = draft.steps.rbegin(); step != draft.steps.rend(); ++step) {
        if (step->as<CopyDesc>() != nullptr && !step->moves.empty()) mover.try_to_drop(*step);
    }
    const auto is_dropped = [](const Step& step) { return step.inputs.empty(); };
    draft.steps.erase(std::remove_if(draft.steps.begin(), draft.steps.end(), is_dropped), draft.steps.end());
}

}  // namespace halops::detail
