#include "runtime/selection/precedents.h"

#include <algorithm>
#include <cmath>

#include "runtime/base/text.h"

namespace halops::detail {
namespace {

// How much faster a rival must be estimated, to be worth a new text, and to be worth packing the weights again.
constexpr double kNewText = 1.1, kNewPacking = 1.15;
// A long launch soon repays its compile, so a new text never has to save more than this.
constexpr double kNewTextMicroseconds = 0.3;
// Sizes within this factor of each other get the same schedule.
constexpr double kSimilarSize = 2;

double outputs_of(const Task& task) {
    return static_cast<double>(task.output.desc.elements());
}

// The task's problem, without the extents that change with a model's input. A kernel without weights
// can take vectors of four only if they fill its whole output, so outputs that they do not fill count as another layer.
std::string layer_of(const Task& task) {
    std::string layer = task.constants.empty() && task.output.desc.elements() % 4 != 0 ? "odd " : "";
    for (const std::string_view word : split(task.tuning_key, ' ')) {
        const std::string_view key = word.substr(0, word.find('='));
        if (key != "n" && key != "h" && key != "w") layer.append(word).push_back(' ');
    }
    return layer;
}

}  // namespace

const std::vector<Precedents::Winner>& Precedents::winners_of(const Task& task) const {
    static const std::vector<Winner> kNone;
    const auto found = task.tuning_key.empty() ? by_layer_.end() : by_layer_.find(layer_of(task));
    return found != by_layer_.end() ? found->second : kNone;
}

const std::string* Precedents::winner_for(const Task& task, InputStorage storage) const {
    const std::vector<Winner>& winners = winners_of(task);
    const auto distance = [&](const Winner& winner) {
        if (winner.storage != storage) return HUGE_VAL;
        return std::max(std::abs(std::log(winner.bytes / task.bytes())),
                        std::abs(std::log(winner.outputs / outputs_of(task))));
    };
    const auto nearest = std::min_element(winners.begin(), winners.end(),
                                          [&](const Winner& a, const Winner& b) { return distance(a) < distance(b); });
    return nearest != winners.end() && distance(*nearest) < std::log(kSimilarSize) ? &nearest->implementation : nullptr;
}

double Precedents::handicap(const Task& task, const std::string& implementation, const Program& program) const {
    const std::vector<Winner>& winners = winners_of(task);
    const auto is_it = [&](const Winner& winner) { return winner.implementation == implementation; };
    const auto has_text = [&](const Launch& launch) {
        return texts.find(launch.recording, launch.bindings, launch.kernel) != nullptr;
    };
    return (task.constants.empty() || winners.empty() || std::any_of(winners.begin(), winners.end(), is_it)
                ? 1
                : kNewPacking) *
           (std::all_of(program.launches.begin(), program.launches.end(), has_text)
                ? 1
                : std::min(kNewText, 1 + kNewTextMicroseconds / program.estimate_us()));
}

void Precedents::note_winner(const Task& task, InputStorage storage, const std::string& implementation) {
    // Without weights, a layer's channels may change with the input too, and then there is no end of layers.
    constexpr size_t kMostLayers = 4096;
    if (task.tuning_key.empty() || (task.constants.empty() && by_layer_.size() >= kMostLayers)) return;
    if (winner_for(task, storage) == nullptr)
        by_layer_[layer_of(task)].push_back({task.bytes(), outputs_of(task), storage, implementation});
}

}  // namespace halops::detail
