// What the release's tests share. It uses only public headers, as a program written for the release would.
#pragma once

#include <gtest/gtest.h>

#include <stdexcept>

#include "halops/halops.h"

namespace halops::release {

using Floats = std::vector<float>;

inline void must(const Status& status) {
    if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T must(Result<T> result) {
    must(result.status());
    return *std::move(result);
}

inline const Context& context() {
    // Never destroyed: drivers may unload before static destructors run.
    static const auto* shared = new Context(must(Context::create()));
    return *shared;
}

inline cl_command_queue queue() {
    return context().queue();
}

inline Context context_with(const ContextOptions& options) {
    return must(Context::adopt(context().handle(), context().device().id, options));
}

inline Problem problem(const std::string& line) {
    return must(parse_problem(line));
}

template <class T>
Buffer on_device(const std::vector<T>& values) {
    Buffer buffer = must(Buffer::create(context(), values.size() * sizeof(T)));
    must(buffer.upload(queue(), values));
    return buffer;
}

template <class T>
std::vector<T> output_of(const Operator& layer, const std::vector<T>& input, const std::vector<Tensor>& operands = {}) {
    const Buffer in = on_device(input);
    const Buffer out = must(Buffer::create(context(), layer.output()));
    const Buffer workspace = must(Buffer::create(context(), layer.workspace_bytes() + 16));
    must(layer.run(queue(), {in, out, operands, {}, nullptr, workspace}));
    return must(out.download<T>(queue()));
}

}  // namespace halops::release
