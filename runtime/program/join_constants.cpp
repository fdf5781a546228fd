#include "runtime/program/join_constants.h"

#include <set>

namespace halops::detail {
namespace {

// The launch's constants that can be joined. A texture is no buffer, and a constant tensor has an offset of its own.
std::vector<size_t> constants_of(const Launch& launch, const Program& program) {
    std::vector<size_t> buffers;
    for (const auto& [name, array] : launch.bindings.arrays) {
        if (array.sharing == Sharing::constant && array.axes.empty() && !program.buffers[array.place.buffer].image)
            buffers.push_back(array.place.buffer);
    }
    // By name the weights come last. They go first, so that the inner loop reads from the argument as it is.
    std::reverse(buffers.begin(), buffers.end());
    return buffers;
}

// Returns where each joined constant has gone. One that launches read in different company stays where it is.
std::map<size_t, Place> add_joined_buffers(Program& program, int64_t largest_allocation, size_t least_constants) {
    constexpr int64_t kCacheLine = 128;
    std::set<std::vector<size_t>> groups;
    for (const Launch& launch : program.launches) groups.insert(constants_of(launch, program));
    std::multiset<size_t> members;
    for (const std::vector<size_t>& group : groups) members.insert(group.begin(), group.end());

    std::map<size_t, Place> moved;
    for (const std::vector<size_t>& group : groups) {
        if (group.size() < least_constants ||
            std::any_of(group.begin(), group.end(), [&](size_t one) { return members.count(one) > 1; }))
            continue;
        ProgramBuffer joined{ProgramBuffer::Kind::constant};
        std::map<size_t, Place> places;
        for (const size_t member : group) {
            const int64_t offset = round_up(joined.bytes, kCacheLine);
            places[member] = {program.buffers.size(), offset};
            if (program.buffers[member].fill || program.buffers[member].source)
                joined.parts.push_back({member, offset});
            joined.bytes = offset + program.buffers[member].bytes;
        }
        if (joined.bytes > largest_allocation) continue;
        program.add(std::move(joined));
        moved.merge(places);
    }
    return moved;
}

}  // namespace

void join_constants(Program& program, int64_t largest_allocation, size_t least_constants) {
    const std::map<size_t, Place> moved = add_joined_buffers(program, largest_allocation, least_constants);
    const auto follow = [&](BoundArray& array) {
        const auto to = moved.find(array.place.buffer);
        if (to != moved.end()) array.place = {to->second.buffer, to->second.offset_bytes + array.place.offset_bytes};
        return to != moved.end();
    };
    // A packing kernel takes its arrays at any offset, so it writes straight into the joined buffer.
    for (Launch& launch : program.packing) {
        for (auto& [name, array] : launch.bindings.arrays) follow(array);
    }
    for (Launch& launch : program.launches) {
        for (auto& [name, array] : launch.bindings.arrays) {
            if (!follow(array)) continue;
            array.sharing = Sharing::joined;
            launch.text = nullptr;
        }
    }
}

}  // namespace halops::detail
