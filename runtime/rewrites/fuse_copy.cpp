// element-wise step -> copy that interleaves a few planes   becomes   the step, reading the planes where they are
#include "runtime/rewrites/rewrites.h"
#include "runtime/rewrites/runs.h"

namespace halops::detail {
namespace {

// More planes than this are better left to a copy that transposes in tiles.
constexpr int64_t kMostPlanes = 4;

// The copy's moves, from the writer's input. Neighbours are joined where both sides allow it.
std::optional<std::pair<int64_t, std::vector<Move>>> moves_through(const Step& writer, const Step& copy) {
    Runs axes;
    for (const Move& move : copy.moves) axes.push_back({move.extent, move.from});
    const auto followed = follow(broadcast_runs(writer.ports[0], writer.result), copy.inputs[0].offset, axes);
    if (!followed) return std::nullopt;
    std::vector<Move> moves;
    for (size_t i = 0; i < axes.size(); ++i) {
        if (copy.moves[i].has_border() || followed->axes[i].size() != 1) return std::nullopt;
        Move move{axes[i].extent, followed->axes[i][0].stride, copy.moves[i].to};
        if (move.from <= 0) return std::nullopt;
        if (!moves.empty() && moves.back().from == move.extent * move.from &&
            moves.back().to == move.extent * move.to) {
            move.extent *= moves.back().extent;
            moves.pop_back();
        }
        moves.push_back(move);
    }
    return std::pair{followed->offset, moves};
}

}  // namespace

void fuse_copy(Editor& editor, Step& step) {
    const Step* writer = step.moves.empty() ? nullptr : editor.only_writer(step.inputs[0]);
    if (writer == nullptr || writer->chain() == nullptr || writer->inputs.size() > 1 || !writer->moves.empty() ||
        step.result.elements() != writer->result.elements())
        return;
    auto through = moves_through(*writer, step);
    if (!through) return;
    auto& [offset, moves] = *through;
    if (moves.size() > 3 || moves.back().from == 1 || moves.back().extent > kMostPlanes) return;
    moves.insert(moves.begin(), 3 - moves.size(), {1, 0, 0});

    // A view's channels are always neighbours, so the moves are n, h and w.
    PostOpsDesc desc = *writer->as<PostOpsDesc>();
    desc.input.shape = {moves[0].extent, moves[1].extent, moves[2].extent, 1};
    desc.input.view = {};
    Step fused;
    if (!fused.set(desc).ok()) return;
    fused.moves = moves;
    fused.inputs = writer->inputs;
    fused.inputs[0].offset += offset;
    editor.replace(step, std::move(fused), {writer});
}

}  // namespace halops::detail
