/* An app in C99, on OpenCL handles of its own. It also gives each call what it should refuse. */
#include <halops/c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../model.h"

#define EXPECT(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define OK(call) expect_status(__LINE__, call, HALOPS_OK, "")
#define REFUSED(call, part) expect_status(__LINE__, call, HALOPS_INVALID_ARGUMENT, part)

static cl_context cl;
static cl_command_queue queue;

static void fail(int line, const char* what) {
    fprintf(stderr, "app.c:%d: %s\n", line, what);
    exit(1);
}

static void expect_status(int line, halops_status* status, int32_t code, const char* part) {
    if (halops_status_code(status) != code || !strstr(halops_status_message(status), part))
        fail(line, halops_status_message(status));
    EXPECT(halops_status_release(status) == HALOPS_OK);
    EXPECT(status == NULL || halops_status_release(status) == HALOPS_INVALID_ARGUMENT);
}

static halops_tensor tensor_of(float first, float second) {
    float values[2] = {first, second};
    const halops_tensor tensor = {clCreateBuffer(cl, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL), 0};
    return tensor;
}

static void expect_values(halops_tensor tensor, cl_event done, float first, float second) {
    float values[2] = {0, 0};
    EXPECT(clEnqueueReadBuffer(queue, tensor.memory, CL_TRUE, 0, sizeof values, values, 1, &done, NULL) == CL_SUCCESS);
    EXPECT(values[0] == first && values[1] == second);
    clReleaseEvent(done);
}

/* It cancels at the first report of all. */
static int32_t count_reports(void* reports, size_t done, size_t total) {
    EXPECT(done <= total);
    return ++*(int*)reports == 1;
}

static void count_warnings(void* warnings, const char* message) {
    *(int*)warnings += strstr(message, "cache") != NULL;
}

/* A field that moved would break the programs that were built before. */
static void check_layouts(void) {
    if (sizeof(void*) != 8) return;
    EXPECT(offsetof(halops_context_options, user) == 56 && offsetof(halops_context_options, low_priority) == 64 &&
           offsetof(halops_options, type) == 72);
    EXPECT(offsetof(halops_port, bytes) == 32 && offsetof(halops_ports, workspace_bytes) == 40);
    EXPECT(offsetof(halops_run_args, done) == 72);
    EXPECT(offsetof(halops_check_args, ill_conditioned) == 32 && offsetof(halops_tune_args, again) == 64);
    EXPECT(sizeof(halops_weights) == 32 && sizeof(halops_shape) == 24 && sizeof(halops_tensor) == 16);
}

static halops_operator* try_operator(const halops_context* context) {
    const char* problem = "depthwise h=1 c=2 bias=no post=add:full";
    const char* in_f16 = "depthwise h=1 c=2 bias=no type=f16";
    const float factors[2] = {2, 3};
    halops_weights weights = {"weights", factors, sizeof factors, 0};
    halops_tensor inputs[2] = {tensor_of(-1, 2), tensor_of(10, 20)}, output = tensor_of(0, 0);
    cl_event done = NULL;
    halops_run_args args = {
        .size = sizeof args, .inputs = inputs, .input_count = 2, .outputs = &output, .output_count = 1, .done = &done};
    const halops_ports* ports = NULL;
    halops_operator *layer = NULL, *other = NULL;

    OK(halops_operator_create(context, queue, problem, &weights, 1, NULL, &layer));
    OK(halops_operator_ports(layer, &ports));
    EXPECT(ports->input_count == 2 && ports->outputs[0]->type == HALOPS_F32 && ports->outputs[0]->extents[3] == 2);
    OK(halops_operator_run(layer, queue, &args));
    expect_values(output, done, 8, 26);

    REFUSED(halops_operator_create(NULL, queue, problem, &weights, 1, NULL, &other), "context: it is null");
    REFUSED(halops_operator_create(context, NULL, problem, &weights, 1, NULL, &other), "queue");
    REFUSED(halops_operator_create(context, queue, NULL, &weights, 1, NULL, &other), "problem: it is null");
    REFUSED(halops_operator_create(context, queue, "nonsense", NULL, 0, NULL, &other), "'nonsense' is not one of");
    REFUSED(halops_operator_create(context, queue, problem, NULL, 1, NULL, &other), "weights: it is null");
    REFUSED(halops_operator_create(context, queue, problem, NULL, 0, NULL, &other), "weights");
    REFUSED(halops_operator_create(context, queue, problem, &weights, 1, NULL, NULL), "layer: it is null");
    REFUSED(halops_operator_create(context, queue, in_f16, &weights, 1, NULL, &other), "8 bytes given");
    weights.type = HALOPS_F32;
    OK(halops_operator_create(context, queue, in_f16, &weights, 1, NULL, &other));
    EXPECT(halops_operator_release(other) == HALOPS_OK);
    weights.name = "bias";
    REFUSED(halops_operator_create(context, queue, problem, &weights, 1, NULL, &other), "no use for it");
    EXPECT(other == NULL);
    REFUSED(halops_operator_run(layer, queue, NULL), "args: it is null");
    REFUSED(halops_operator_run((const halops_operator*)context, queue, &args), "no such handle");
    inputs[1].memory = NULL;
    REFUSED(halops_operator_run(layer, queue, &args), "operand");
    args.input_count = 1;
    REFUSED(halops_operator_run(layer, queue, &args), "inputs: 1 given");
    args.size = 0;
    REFUSED(halops_operator_run(layer, queue, &args), "its size is 0");
    return layer;
}

static halops_network* make_network(const halops_context* context) {
    const int64_t extents[4] = {1, 2, 1, 1};
    const halops_shape shape = {"x", extents, 4};
    int reports = 0;
    /* As a later release's header might have it. */
    struct {
        halops_options known;
        int64_t later;
    } options = {
        {.size = sizeof options, .shapes = &shape, .shape_count = 1, .progress = count_reports, .user = &reports}, 1};
    halops_network* network = NULL;

    expect_status(__LINE__, halops_network_create(context, queue, kModel, sizeof kModel, &options.known, &network),
                  HALOPS_UNSUPPORTED, "later release");
    options.later = 0;
    REFUSED(halops_network_create(context, queue, NULL, 9, &options.known, &network), "model: it is null");
    REFUSED(halops_network_create(context, queue, kModel, 9, &options.known, &network), "cut short");
    REFUSED(halops_network_create(context, queue, kModel, sizeof kModel, NULL, &network), "it is dynamic");
    expect_status(__LINE__, halops_network_create(context, queue, kModel, sizeof kModel, &options.known, &network),
                  HALOPS_CANCELLED, "cancelled");
    OK(halops_network_create(context, queue, kModel, sizeof kModel, &options.known, &network));
    EXPECT(reports >= 3);
    return network;
}

static void try_network(const halops_network* network) {
    halops_tensor input = tensor_of(-1, 2), output = tensor_of(0, 0);
    cl_event done = NULL;
    halops_run_args args = {
        .size = sizeof args, .inputs = &input, .input_count = 1, .outputs = &output, .output_count = 1, .done = &done};
    const halops_ports* ports = NULL;
    OK(halops_network_ports(network, &ports));
    EXPECT(strcmp(ports->outputs[0]->name, "y") == 0 && ports->inputs[0]->rank == 4 && ports->inputs[0]->bytes == 8);
    EXPECT(ports->size == sizeof *ports && ports->inputs[0]->size == sizeof(halops_port));
    OK(halops_network_run(network, queue, &args));
    expect_values(output, done, -2, 6);
    REFUSED(halops_network_run(network, NULL, &args), "queue");
    args.wait_count = 1;
    REFUSED(halops_network_run(network, queue, &args), "wait_for: it is null");
}

static void try_session(const halops_context* context) {
    int64_t extents[4] = {1, 2, 1, 1};
    const halops_shape shape = {"x", extents, 4};
    float values[4] = {-1, 2, 3, 4};
    halops_array input = {.name = "x", .extents = extents, .rank = 4, .host = values, .host_bytes = 8};
    const halops_array output = {.name = "y", .device = tensor_of(0, 0)};
    cl_event done = NULL;
    halops_session_args args = {.size = sizeof args, .inputs = &input, .input_count = 1};
    const char* nowhere = "z";
    const halops_options cut = {.size = sizeof cut, .cut_outputs = &nowhere, .cut_output_count = 1};
    halops_session* session = NULL;
    halops_results* results = NULL;
    halops_mapped_input* mapped = NULL;
    const halops_ports* ports = NULL;
    const halops_metadata* metadata = NULL;
    void* data = NULL;

    REFUSED(halops_session_open(context, "/no/such.onnx", NULL, &session), "/no/such.onnx");
    REFUSED(halops_session_parse(context, kModel, sizeof kModel, &cut, &session), "'z' is no value");
    OK(halops_session_parse(context, kModel, sizeof kModel, NULL, &session));
    OK(halops_session_ports(session, &ports));
    EXPECT(strcmp(ports->inputs[0]->name, "x") == 0 && ports->inputs[0]->rank == -1 && ports->output_count == 1);
    OK(halops_session_metadata(session, &metadata));
    EXPECT(metadata->property_count == 0 && metadata->producer[0] == 0);

    extents[0] = 2;
    REFUSED(halops_session_run(session, &args, &results), "8 bytes given");
    input.host_bytes = sizeof values;
    OK(halops_session_run(session, &args, &results));
    OK(halops_results_ports(results, &ports));
    EXPECT(ports->outputs[0]->extents[0] == 2 && ((const float*)ports->outputs[0]->data)[3] == 12);

    extents[0] = 1;
    OK(halops_session_map_input(session, &shape, &mapped));
    OK(halops_mapped_input_data(mapped, &data));
    memcpy(data, values, 8);
    input.mapped = mapped;
    args.outputs = &output;
    args.output_count = 1;
    args.done = &done;
    OK(halops_session_run(session, &args, NULL));
    expect_values(output.device, done, -2, 6);

    EXPECT(halops_session_release(session) == HALOPS_OK && halops_results_release(results) == HALOPS_OK);
    EXPECT(halops_mapped_input_release(mapped) == HALOPS_OK);
    REFUSED(halops_session_run(session, &args, NULL), "session: it was released");
}

static const halops_options keeping = {.size = sizeof keeping, .keep_model = 1};

static void try_check(const halops_context* context) {
    const int64_t extents[4] = {1, 2, 1, 1};
    float values[2] = {-1, 2};
    halops_array input = {.name = "x", .extents = extents, .rank = 4};
    double error = -1;
    int32_t ill_conditioned = -1;
    const halops_check_args args = {
        .size = sizeof args, .inputs = &input, .input_count = 1, .error = &error, .ill_conditioned = &ill_conditioned};
    const halops_shape shape = {"x", extents, 4};
    const halops_options in_f16 = {
        .size = sizeof in_f16, .type = HALOPS_F16, .shapes = &shape, .shape_count = 1, .keep_model = 1};
    halops_session *session = NULL, *halves = NULL;

    OK(halops_session_parse(context, kModel, sizeof kModel, NULL, &session));
    REFUSED(halops_session_check(session, &args), "keep_model");
    EXPECT(halops_session_release(session) == HALOPS_OK);
    OK(halops_session_parse(context, kModel, sizeof kModel, &keeping, &session));
    OK(halops_session_parse(context, kModel, sizeof kModel, &in_f16, &halves));
    REFUSED(halops_session_check(session, NULL), "it is dynamic");
    OK(halops_session_check(halves, NULL));
    OK(halops_session_check(session, &args));
    EXPECT(error >= 0 && error < 1e-6 && ill_conditioned == 0);

    input.host = values;
    input.host_bytes = 4;
    REFUSED(halops_session_check(session, &args), "4 bytes given");
    input.host_bytes = sizeof values;
    OK(halops_session_check(halves, &args));
    values[1] = 30000; /* Three times this is more than f16 holds. */
    OK(halops_session_check(session, &args));
    expect_status(__LINE__, halops_session_check(halves, &args), HALOPS_WRONG_RESULT, "node 'y' overflows f16");

    input.name = "z";
    REFUSED(halops_session_check(session, &args), "'z': the model has none");
    input.device = tensor_of(0, 0);
    REFUSED(halops_session_check(session, &args), "host memory");
    EXPECT(halops_session_release(session) == HALOPS_OK && halops_session_release(halves) == HALOPS_OK);
    REFUSED(halops_session_check(session, NULL), "session: it was released");
}

static const char* text_of(const char* path) {
    static char text[4096];
    FILE* file = fopen(path, "r");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = 0;
    if (file) fclose(file);
    return text;
}

static void try_tuning(const halops_context* context) {
    const int64_t extents[4] = {1, 2, 1, 1};
    const halops_array input = {.name = "x", .extents = extents, .rank = 4};
    const char* path = "tuning.json";
    int reports = 0;
    int32_t complete = -1;
    /* In so little time it tries only the default schedule. */
    halops_tune_args args = {.size = sizeof args,
                             .file = path,
                             .seconds = 1e-6,
                             .inputs = &input,
                             .input_count = 1,
                             .progress = count_reports,
                             .user = &reports,
                             .complete = &complete};
    const halops_context_options tuned = {.size = sizeof tuned, .tuning_file = path};
    halops_context* later = NULL;
    halops_session* session = NULL;
    FILE* notes = fopen(path, "w");

    EXPECT(notes != NULL && fputs("my notes", notes) >= 0 && fclose(notes) == 0);
    OK(halops_session_parse(context, kModel, sizeof kModel, &keeping, &session));
    expect_status(__LINE__, halops_session_tune(session, &args), HALOPS_CANCELLED, "cancelled");
    REFUSED(halops_session_tune(session, &args), path);
    EXPECT(strcmp(text_of(path), "my notes") == 0 && remove(path) == 0);

    OK(halops_session_tune(session, &args));
    EXPECT(complete == 0 && reports > 3 && strstr(text_of(path), "\"problem\"") != NULL);
    args.seconds = 1000;
    OK(halops_session_tune(session, &args));
    EXPECT(complete == 1);
    OK(halops_context_create(&tuned, &later));
    EXPECT(halops_context_release(later) == HALOPS_OK && remove(path) == 0);

    args.seconds = -1;
    REFUSED(halops_session_tune(session, &args), "seconds");
    args.file = "/no/such/tuning.json";
    REFUSED(halops_session_tune(session, &args), "cannot write it");
    args.file = NULL;
    REFUSED(halops_session_tune(session, &args), "file: it is null");
    REFUSED(halops_session_tune(session, NULL), "args: it is null");
    EXPECT(halops_session_release(session) == HALOPS_OK);
}

int main(void) {
    cl_platform_id platform = NULL;
    int warnings = 0;
    halops_context_options options = {
        .size = sizeof options, .cache_folder = "/dev/null/cache", .warn = count_warnings, .user = &warnings};
    halops_context* context = NULL;
    halops_operator* layer = NULL;
    halops_network* network = NULL;
    const halops_ports* ports = NULL;
    cl_context borrowed = NULL;

    check_layouts();
    EXPECT(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    EXPECT(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &options.device, NULL) == CL_SUCCESS);
    REFUSED(halops_context_create(&options, &context), "context");
    options.context = cl = clCreateContext(NULL, 1, &options.device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(cl, options.device, 0, NULL);
    OK(halops_context_create(&options, &context));
    OK(halops_context_handles(context, &borrowed, NULL));
    EXPECT(borrowed == cl);

    layer = try_operator(context);
    network = make_network(context);
    try_session(context);
    try_check(context);
    try_tuning(context);
    EXPECT(warnings > 0);
    EXPECT(halops_context_release(context) == HALOPS_OK);
    try_network(network);
    clFinish(queue);

    EXPECT(halops_operator_release(layer) == HALOPS_OK && halops_network_release(network) == HALOPS_OK);
    EXPECT(halops_context_release(context) == HALOPS_INVALID_ARGUMENT && halops_network_release(NULL) == HALOPS_OK);
    REFUSED(halops_context_handles(context, NULL, NULL), "context: it was released");
    REFUSED(halops_operator_ports(layer, &ports), "layer: it was released");
    REFUSED(halops_network_run(network, queue, NULL), "network: it was released");
    printf("halops %s ran from C\n", halops_version());
    return 0;
}
