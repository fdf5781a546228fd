#include "tools/commands.h"

#include <algorithm>
#include <iostream>

#include "tools/failure.h"
#include "tools/npy.h"
#include "tools/trial.h"
#include "tools/whole_file.h"

namespace halops::tools {
namespace {

// Tensors are 4-D in their layout. The one exception is the matrix of `fc_weights`.
std::vector<int64_t> file_shape(const Problem& problem, const TensorDesc& tensor) {
    const Dims& s = tensor.shape;
    if (const auto* matrix = std::get_if<ConvertFullyConnectedWeightsDesc>(&problem)) {
        return matrix->order == MatrixOrder::ko ? std::vector{s.h * s.w, s.c} : std::vector{s.c, s.h * s.w};
    }
    return tensor.layout == Layout::nhwc ? std::vector{s.n, s.h, s.w, s.c} : std::vector{s.n, s.c, s.h, s.w};
}

void read_weights(const Signature& arrays, std::map<std::string, std::string> paths, Sample& sample) {
    for (const WeightSignature& array : arrays.weights) {
        const std::string path = std::exchange(paths[array.name], "");
        // A bias that is not given is zero.
        if (path.empty() && array.name.find("bias") == std::string::npos)
            throw BadInput(option_for(array.name) + ": missing, and the problem needs it");
        sample.array(array) = path.empty() ? HostArray(array.type, array.outputs)
                                           : read_npy(path, array.type, array.shape, array.type == DataType::f16);
    }
    for (const auto& [name, path] : paths) {
        if (!path.empty()) throw BadInput(option_for(name) + ": given, but the problem has no use for it");
    }
}

Sample read_sample(const Problem& problem, const Signature& arrays, const RunFiles& files) {
    if (files.operands.size() != arrays.operands.size()) {
        throw BadInput("--operand: " + std::to_string(files.operands.size()) + " given, but the problem needs " +
                       std::to_string(arrays.operands.size()));
    }
    Sample sample;
    sample.input = read_npy(files.input, arrays.input.type, file_shape(problem, arrays.input));
    read_weights(arrays, files.weights, sample);
    for (size_t i = 0; i < files.operands.size(); ++i) {
        sample.operands.push_back(
            read_npy(files.operands[i], arrays.operands[i].type, file_shape(problem, arrays.operands[i])));
    }
    return sample;
}

}  // namespace

std::string option_for(std::string array) {
    std::replace(array.begin(), array.end(), '_', '-');
    return "--" + array;
}

int devices_command() {
    const std::vector<DeviceInfo> devices = require(list_devices());
    for (size_t i = 0; i < devices.size(); ++i) {
        const DeviceInfo& device = devices[i];
        std::cout << i << ": " << device.name << (i == default_device(devices) ? " (default)" : "") << "\n   "
                  << (device.is_gpu ? "GPU" : "not a GPU") << "; " << device.platform << ", driver " << device.driver
                  << "; profile " << profile_of(device) << "\n   " << device.compute_units
                  << " compute units; work groups up to " << device.max_work_group_size << "; "
                  << device.local_memory_bytes / 1024 << " KiB of "
                  << (device.dedicated_local_memory ? "dedicated" : "emulated") << " local memory; buffers up to "
                  << (device.max_allocation_bytes >> 20) << " MiB\n   ";
        if (!device.has_f32_images) {
            std::cout << "no images\n";
            continue;
        }
        std::cout << "images up to " << device.max_image_width << "x" << device.max_image_height
                  << "; cl_khr_image2d_from_buffer: ";
        std::cout << (device.has_image2d_from_buffer
                          ? "yes, pitch alignment " + std::to_string(device.image_pitch_alignment)
                          : "no")
                  << "\n";
    }
    return 0;
}

int operators_command() {
    for (const OperatorInfo& info : list_operators()) {
        std::cout << info.name << "\n  types:";
        for (const DataType type : info.types) std::cout << " " << to_string(type);
        for (const KeyInfo& key : info.keys) {
            std::cout << "\n  " << key.name << "=<" << key.form << ">" << (key.required ? " (required)" : "");
            for (const std::string& word : key.words) std::cout << " " << word;
        }
        std::cout << "\n";
    }
    return 0;
}

int tune_command(const Request& request, double seconds, const std::string& output) {
    const std::vector<Case> cases = read_cases(request);
    if (!request.options.schedule.empty()) throw BadInput("--schedule: tune tries every schedule");
    const Context context = open_context(request);
    std::vector<Problem> problems;
    problems.reserve(cases.size());
    for (const Case& problem : cases) problems.push_back(problem.problem);

    TuneOptions options{seconds, request.options.storage, request.options.specialize};
    options.precision = request.options.precision;
    if (std::filesystem::is_regular_file(output)) options.earlier = read_text(output);
    require(tune(context, {}, {1, {}, false, options.earlier}).status(), output);  // Whether it is a tuning file.
    options.progress = [&](const TuneProgress& step) {
        std::cout << "[" << step.problem + 1 << "/" << cases.size() << "] " << cases[step.problem].text << "  "
                  << step.schedule << "  ";
        if (step.note.empty()) std::cout << step.time_us << " us";
        std::cout << step.note << std::endl;
    };
    std::cout << "device: " << context.device().name << std::endl;
    check_writable(output);  // Before the time is spent.
    const std::string text = require(tune(context, problems, options));
    write_whole_file(output, [&](std::ostream& file) { file << text; });
    std::cout << "wrote " << output << "\n";
    return 0;
}

int run_command(const Request& request, const RunFiles& files) {
    const std::vector<Case> cases = read_cases(request);
    if (cases.size() != 1) throw BadInput("run: " + std::to_string(cases.size()) + " problems given, but it takes one");
    require_one_schedule(request);
    const Signature arrays = require(signature(cases[0].problem));
    Sample sample = read_sample(cases[0].problem, arrays, files);
    Trial trial(open_context(request), cases[0].problem, std::move(sample));
    write_npy(files.output, trial.run(trial.create(request.options, cases[0].text)),
              file_shape(cases[0].problem, arrays.output));
    return 0;
}

}  // namespace halops::tools
