#include "bindings/c/ports.h"
#include "halops/onnx.h"

using namespace halops;
using namespace halops::c;

namespace {

struct Compiled {
    explicit Compiled(Network made) : network(std::move(made)) {
        for (const auto* list : {&network.inputs(), &network.outputs()}) {
            for (const auto& [name, value] : *list) ports.add(name, value.type, value.shape, value.bytes());
        }
        ports.finish(network.inputs().size(), network.workspace_bytes());
    }

    Network network;
    Ports ports;
};

using Networks = Handles<halops_network, const Compiled>;

onnx::Shapes shapes_in(const halops_options& given) {
    onnx::Shapes shapes;
    for (const halops_shape& shape : Span("shapes", given.shapes, given.shape_count)) {
        const std::string name = not_null("the name of a shape", shape.name);
        if (shape.rank > kMaxAxes) refuse("the shape of " + name + ": its rank is over " + std::to_string(kMaxAxes));
        const Span extents("the extents of a shape", shape.extents, shape.rank);
        if (!shapes.emplace(name, Graph::Shape(extents.begin(), extents.end())).second)
            refuse("the shape of " + name + ": it is given twice");
    }
    return shapes;
}

NetworkOptions network_options_in(const halops_options& given) {
    NetworkOptions options;
    if (given.type != 0 && given.type != HALOPS_F32 && given.type != HALOPS_F16)
        refuse("type: " + std::to_string(given.type) + " is neither HALOPS_F32 nor HALOPS_F16");
    if (given.type != 0) options.type = static_cast<DataType>(given.type - 1);
    for (const char* name : Span("keep_f32", given.keep_f32, given.keep_f32_count))
        options.keep_f32.emplace_back(not_null("a name in keep_f32", name));
    options.precision = given.fast != 0 ? Precision::fast : Precision::exact;
    options.specialize = given.specialize != 0;
    options.progress = [given](size_t done, size_t total) {
        if (given.progress != nullptr && given.progress(given.user, done, total) != 0)
            throw Failure{HALOPS_CANCELLED, "the progress callback cancelled it"};
    };
    return options;
}

}  // namespace

halops_status* halops_network_create(const halops_context* context, cl_command_queue queue, const void* model,
                                     size_t model_bytes, const halops_options* options, halops_network** network) {
    return guarded([&] {
        *not_null("network", network) = nullptr;
        const auto owner = live<Contexts>("context", context);
        const halops_options given = read_sized("options", options);
        const NetworkOptions own = network_options_in(given);
        const Graph graph = check(onnx::load_bytes(not_null("model", model), model_bytes, shapes_in(given),
                                                   given.folder != nullptr ? given.folder : ""));
        *network = Networks::add(std::make_shared<const Compiled>(check(Network::create(*owner, queue, graph, own))));
    });
}

halops_status* halops_network_ports(const halops_network* network, const halops_ports** ports) {
    return give_ports<Networks>("network", network, ports);
}

halops_status* halops_network_run(const halops_network* network, cl_command_queue queue, const halops_run_args* args) {
    return guarded([&] {
        const auto own = live<Networks>("network", network);
        const halops_run_args given = own->ports.read(args);
        thread_local NetworkRunArgs run;  // Its lists keep their room, so only a thread's first run allocates.
        copy_tensors({"inputs", given.inputs, given.input_count}, run.inputs);
        copy_tensors({"outputs", given.outputs, given.output_count}, run.outputs);
        run.workspace = {given.workspace.memory, given.workspace.offset};
        copy_events(given, run);
        check(own->network.run(queue, run));
    });
}

int32_t halops_network_release(halops_network* network) {
    return release<Networks>(network);
}
