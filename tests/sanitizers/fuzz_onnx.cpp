// A model is refused with a message, or gives a graph that can be planned or is refused in its turn.
#include "halops/halops.h"
#include "halops/onnx.h"
#include "tests/sanitizers/fuzz.h"

void try_input(std::string_view input) {
    static const halops::DeviceInfo kDevice = *halops::typical_device("gpu");
    const auto graph = halops::onnx::load_bytes(input.data(), input.size());
    if (graph.ok() != graph.status().message().empty()) std::abort();
    // Planning takes a hundred times as long as reading, so only some graphs get it.
    if (!graph.ok() || input.size() % 32 >= 2) return;
    halops::NetworkOptions options;
    if (input.size() % 2 == 0) options.type = halops::DataType::f16;
    const auto plan = halops::Network::explain_for(kDevice, *graph, options);
    if (plan.ok() && plan->workspace_bytes < plan->peak_live_bytes) std::abort();
}
