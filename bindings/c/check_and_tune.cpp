// What the command's `check` and `tune` do, for a session.
#include "bindings/c/model_options.h"
#include "bindings/c/session.h"
#include "harness/failure.h"
#include "harness/model_case.h"
#include "harness/network_check.h"
#include "harness/tuning.h"

using namespace halops;
using namespace halops::c;
using namespace halops::harness;

namespace {

constexpr uint32_t kSeed = 1;

ModelCase case_of(const Opened& opened, const Span<halops_array>& inputs) {
    if (!opened.model) refuse("session: to be checked or tuned, it must be opened with keep_model");
    const std::vector<Declaration>& declared = opened.model->inputs();
    Shapes shapes = opened.shapes;
    std::map<size_t, const halops_array*> by_index;
    for (const halops_array& array : inputs) {
        if (array.mapped != nullptr || array.device.memory != nullptr) refuse("inputs: they must be in host memory");
        const std::string name = not_null("the name of an input", array.name);
        const auto found = std::find_if(declared.begin(), declared.end(), [&](auto& one) { return one.name == name; });
        if (found == declared.end()) refuse("input '" + name + "': the model has none of that name");
        if (!by_index.emplace(found - declared.begin(), &array).second)
            refuse("input '" + name + "': it is given twice");
        if (array.extents != nullptr || array.rank > 0) shapes[name] = shape_in(name, array.extents, array.rank);
    }

    ModelCase model = model_case("the model", *opened.model, shapes, opened.options);
    for (const auto& [index, array] : by_index) {
        if (array->host == nullptr && array->host_bytes == 0) continue;
        const Graph::Value value{declared[index].type, model.shapes[index]};
        if (array->host_bytes != value.bytes())
            refuse(
                concat("input '", array->name, "': ", array->host_bytes, " bytes given, but it has ", value.bytes()));
        HostArray& copy = model.given[index] = HostArray(value.type, value.elements());
        std::copy_n(static_cast<const uint8_t*>(not_null("host", array->host)), copy.bytes.size(), copy.bytes.data());
    }
    return model;
}

std::vector<HostArray> outputs_of(const Session& session, const std::vector<NamedArray>& arrays) {
    std::vector<Input> inputs;
    inputs.reserve(arrays.size());
    for (const NamedArray& array : arrays) inputs.push_back(array.as_input());
    std::vector<HostArray> outputs;
    for (const Output& output : check(session.run(inputs))) outputs.push_back(array_of(output));
    return outputs;
}

template <class T>
void give(T* place, T value) {
    if (place != nullptr) *place = value;
}

}  // namespace

halops_status* halops_session_check(const halops_session* session, const halops_check_args* args) {
    return guarded([&] {
        const auto own = live<Sessions>("session", session);
        const halops_check_args given = read_sized("args", args);
        const ModelCase model = case_of(*own, {"inputs", given.inputs, given.input_count});
        const Context context = own->session.context();
        std::vector<HostArray> whole = outputs_of(own->session, model.inputs(kSeed));

        const NetworkVerdict worst = judge_model(context, model, kSeed, [&] { return whole; });
        give(given.error, worst.error);
        give<int32_t>(given.ill_conditioned, worst.reference_movement ? 1 : 0);
        if (!worst.failure.empty()) throw Failure{HALOPS_WRONG_RESULT, worst.failure};

        // Other values come between, so that a replay which did nothing would show.
        outputs_of(own->session, model.inputs(kSeed + 1));
        if (!have_same_bytes(outputs_of(own->session, model.inputs(kSeed)), whole))
            throw Failure{HALOPS_WRONG_RESULT, kSecondRunDiffers};
    });
}

halops_status* halops_session_tune(const halops_session* session, const halops_tune_args* args) {
    return guarded([&] {
        const auto own = live<Sessions>("session", session);
        const halops_tune_args given = read_sized("args", not_null("args", args));
        give(given.complete, 0);
        const std::string file = not_null("file", given.file);
        if (file.empty()) refuse("file: its name is empty");
        const Context context = own->session.context();
        const std::vector<Problem> problems =
            problems_to_tune(steps_of(context, case_of(*own, {"inputs", given.inputs, given.input_count})));

        const auto report = [&](size_t done) {
            if (given.progress != nullptr && given.progress(given.user, done, problems.size()) != 0)
                throw Failure{HALOPS_CANCELLED, "the progress callback cancelled it"};
        };
        TuneOptions options;
        if (given.seconds != 0) options.seconds = given.seconds;
        options.specialize = own->options.specialize;
        options.precision = own->options.precision;
        options.allow_workspace = true;
        options.input_storage = own->options.input_storage;
        options.resume = given.again == 0;
        size_t complete = 0;
        options.chosen = [&](const TuneChoice& choice) {
            complete += choice.is_complete ? 1 : 0;
            report(choice.problem + 1);
        };
        report(0);
        try {
            tune_into_file(context, problems, options, file);
        } catch (const std::system_error& error) {
            refuse(error.what());
        }
        give<int32_t>(given.complete, complete == problems.size() ? 1 : 0);
    });
}
