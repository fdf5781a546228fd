// Which of a network's nodes may read their input through an image.
#pragma once

#include "runtime/program/program.h"
#include "runtime/selection/target.h"

namespace halops::detail {

// Whether layers are likely to read their inputs through images, where they can.
bool prefers_images(const Target& target, InputStorage wanted);

// Returns `wanted` if this node can read an image, and otherwise `buffer`. `places` are those of the task's inputs and
// then its outputs, in the program.
InputStorage input_storage_for(const Task& task, const std::vector<Place>& places, const Program& program,
                               const Target& target, InputStorage wanted);

}  // namespace halops::detail
