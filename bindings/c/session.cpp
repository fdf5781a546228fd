#include "bindings/c/session.h"

#include "bindings/c/model_options.h"

using namespace halops;
using namespace halops::c;

namespace {

struct Results {
    Results(std::vector<Output> made, const Session& session) : outputs(std::move(made)) {
        for (const Output& output : outputs)
            ports.add(output.name, output.type, output.shape, output.bytes(), output.host.get(), session.outputs());
        ports.finish(0, 0);
    }

    std::vector<Output> outputs;
    Ports ports;
};

using AllResults = Handles<halops_results, const Results>;
using MappedInputs = Handles<halops_mapped_input, const MappedInput>;

template <class Read>
halops_status* open_session(const halops_context* context, const halops_options* options, halops_session** session,
                            const Read& read) {
    return guarded([&] {
        *not_null("session", session) = nullptr;
        const halops_options given = read_sized("options", options);
        SessionOptions own{network_options_in(given)};
        own.replay = given.no_replays == 0;
        if (context != nullptr) own.context = *live<Contexts>("context", context);
        const Model model = read(given);
        const Session made = check(Session::create(model, own));
        const Shapes shapes = shapes_in(given);
        if (!shapes.empty()) check(made.prepare(shapes));
        const std::optional<Model> kept = given.keep_model != 0 ? std::optional(model) : std::nullopt;
        *session = Sessions::add(std::make_shared<const Opened>(made, kept, own, shapes));
    });
}

Input input_in(const halops_array& array) {
    if (array.mapped != nullptr) return *live<MappedInputs>("mapped", array.mapped);
    Input input(not_null("the name of an input", array.name), {array.device.memory, array.device.offset});
    input.host = array.host;
    input.host_bytes = array.host_bytes;
    if (array.extents != nullptr || array.rank > 0) input.shape = shape_in(input.name, array.extents, array.rank);
    return input;
}

}  // namespace

halops_status* halops_session_open(const halops_context* context, const char* path, const halops_options* options,
                                   halops_session** session) {
    return open_session(context, options, session, [&](const halops_options& given) {
        return check(Model::open(not_null("path", path), cut_in(given)));
    });
}

halops_status* halops_session_parse(const halops_context* context, const void* model, size_t model_bytes,
                                    const halops_options* options, halops_session** session) {
    return open_session(context, options, session,
                        [&](const halops_options& given) { return model_in(model, model_bytes, given); });
}

halops_status* halops_session_ports(const halops_session* session, const halops_ports** ports) {
    return give_ports<Sessions>("session", session, ports);
}

halops_status* halops_session_metadata(const halops_session* session, const halops_metadata** metadata) {
    return guarded([&] {
        *not_null("metadata", metadata) = nullptr;
        *metadata = &live<Sessions>("session", session)->metadata;
    });
}

halops_status* halops_session_run(const halops_session* session, const halops_session_args* args,
                                  halops_results** results) {
    return guarded([&] {
        if (results != nullptr) *results = nullptr;
        const auto own = live<Sessions>("session", session);
        const halops_session_args given = read_sized("args", not_null("args", args));
        std::vector<Input> inputs;
        for (const halops_array& array : Span("inputs", given.inputs, given.input_count))
            inputs.push_back(input_in(array));
        SessionRunArgs run{{}, given.queue};
        for (const halops_array& array : Span("outputs", given.outputs, given.output_count))
            run.outputs.emplace_back(not_null("the name of an output", array.name), array.host, array.host_bytes)
                .device = {array.device.memory, array.device.offset};
        copy_events(given, run);
        std::vector<Output> outputs = check(own->session.run(inputs, run));
        if (results != nullptr)
            *results = AllResults::add(std::make_shared<const Results>(std::move(outputs), own->session));
    });
}

halops_status* halops_results_ports(const halops_results* results, const halops_ports** ports) {
    return give_ports<AllResults>("results", results, ports);
}

halops_status* halops_session_map_input(const halops_session* session, const halops_shape* shape,
                                        halops_mapped_input** input) {
    return guarded([&] {
        *not_null("input", input) = nullptr;
        const std::string name = not_null("the name of a shape", not_null("shape", shape)->name);
        const auto own = live<Sessions>("session", session);
        *input = MappedInputs::add(std::make_shared<const MappedInput>(
            check(own->session.map_input(name, shape_in(name, shape->extents, shape->rank)))));
    });
}

halops_status* halops_mapped_input_data(const halops_mapped_input* input, void** data) {
    return guarded([&] {
        *not_null("data", data) = nullptr;
        *data = live<MappedInputs>("input", input)->data();
    });
}

int32_t halops_session_release(halops_session* session) {
    return release<Sessions>(session);
}

int32_t halops_results_release(halops_results* results) {
    return release<AllResults>(results);
}

int32_t halops_mapped_input_release(halops_mapped_input* input) {
    return release<MappedInputs>(input);
}
