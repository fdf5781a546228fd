/* halops for C, and for any language that calls C. docs/c.md has a whole program.
 *
 * Link halops::c, which needs no other part of halops. Its ABI is stable: later releases only add functions, and fields
 * at the ends of the structs that start with a `size`. In those that you give, set that to the struct's `sizeof`, and
 * zero what you do not need.
 *
 * Any thread may use any handle. One that is null or was released gives HALOPS_INVALID_ARGUMENT. Strings are UTF-8. */
#ifndef HALOPS_C_H
#define HALOPS_C_H

#include <stddef.h>
#include <stdint.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#define HALOPS_C_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-use-using,readability-identifier-naming) */

typedef struct halops_status halops_status; /* A failure, which the caller releases. Success is NULL. */
typedef struct halops_context halops_context;
typedef struct halops_operator halops_operator;
typedef struct halops_network halops_network;
typedef struct halops_session halops_session;
typedef struct halops_results halops_results;
typedef struct halops_mapped_input halops_mapped_input;

enum {
    HALOPS_OK = 0,
    HALOPS_INVALID_ARGUMENT = 1, /* The request breaks a rule, and would on any device. */
    HALOPS_UNSUPPORTED = 2,      /* It is legal, but this build or this device cannot run it. */
    HALOPS_NO_DEVICE = 3,
    HALOPS_OPENCL_FAILURE = 4,
    HALOPS_OUT_OF_MEMORY = 5, /* On the host. */
    HALOPS_INTERNAL_ERROR = 6,
    HALOPS_CANCELLED = 7,   /* By the progress callback. */
    HALOPS_WRONG_RESULT = 8 /* Found by halops_session_check. */
};

enum {
    HALOPS_F32 = 1,
    HALOPS_F16,
    HALOPS_U8,
    HALOPS_S8,
    HALOPS_U16,
    HALOPS_S16,
    HALOPS_U32,
    HALOPS_S32,
    HALOPS_U64,
    HALOPS_S64,
    HALOPS_F64,
    HALOPS_BOOL /* A byte that holds 0 or 1. */
};

typedef struct halops_context_options {
    size_t size;
    cl_context context; /* Yours, which is retained, with one of its devices. If both are null, halops makes its own. */
    cl_device_id device;
    const char* cache_folder;   /* For compiled programs. */
    const char* tuning_file;    /* From halops_session_tune or `halops tune`. */
    const char* opencl_library; /* The driver's path, if it is in no usual place. */
    /* Told of what does not stop the work, such as a cache that cannot be written, on whichever thread is in halops. */
    void (*warn)(void* user, const char* message);
    void* user;
    int64_t low_priority; /* Not 0: the driver is asked to put other work, such as drawing, before the context's own
                             queue. */
} halops_context_options;

/* Host memory, which is only borrowed. */
typedef struct halops_weights {
    const char* name; /* weights, bias, or another member of halops::Weights, such as weight_scales */
    const void* data;
    size_t bytes;
    int32_t type; /* 0 for the type that the problem has for them. Those in f16 may also be given as HALOPS_F32. */
} halops_weights;

/* For a model's input that has a dynamic axis. */
typedef struct halops_shape {
    const char* name;
    const int64_t* extents;
    size_t rank;
} halops_shape;

typedef struct halops_options {
    size_t size;
    int32_t fast;       /* Trades some accuracy for speed. */
    int32_t specialize; /* Compiles each kernel for its exact shape. */
    /* The rest are for networks and sessions. */
    const halops_shape* shapes;
    size_t shape_count;
    const char* const* keep_f32; /* The names of nodes that stay in f32. */
    size_t keep_f32_count;
    const char* folder; /* That has the model's external data, if it has any. */
    /* Called on the caller's thread, with how many programs are compiled. It returns 0 to go on, or else cancels. */
    int32_t (*progress)(void* user, size_t done, size_t total);
    void* user;
    int64_t type; /* HALOPS_F32 or HALOPS_F16, for the arithmetic; 0 for the model's own. */
    /* The names of values at which to cut the model: further inputs, and outputs in place of its own. */
    const char* const* cut_inputs;
    size_t cut_input_count;
    const char* const* cut_outputs;
    size_t cut_output_count;
    const char* signature; /* The name of one of a TensorFlow Lite file's, or null for its first subgraph. */
    /* For a driver on which halops_session_check fails. If set, no input is read through an image, and no run is
     * replayed. */
    int32_t no_images;
    int32_t no_replays;
    /* If set, a session keeps the model in host memory, as halops_session_check and halops_session_tune need. Otherwise
     * a model of fixed shapes is freed once its weights are on the device. */
    int64_t keep_model;
} halops_options;

/* An input or an output. An operator's have four axes, in the order of its layout. Of a session's, an extent is -1
 * if it is dynamic, the rank is -1 if even that is, and `bytes` is then 0. */
typedef struct halops_port {
    size_t size;
    const char* name;
    int32_t type;
    int32_t rank;
    const int64_t* extents;
    size_t bytes;                  /* That its buffer needs, with a view's gaps and all of a frame's planes. */
    const char* const* axis_names; /* One for each axis, such as "batch", or an empty one. */
    void* data;                    /* The elements of a result that is in host memory. */
    /* If the model's file gives it a quantization, a stored `q` means `scale * (q - zero_point)`. Otherwise both are 0.
     */
    float scale;
    int32_t zero_point;
} halops_port;

/* It lives as long as the handle that it is of. An operator's inputs are its input, and then its operands. */
typedef struct halops_ports {
    size_t size;
    const halops_port* const* inputs;
    size_t input_count;
    const halops_port* const* outputs;
    size_t output_count;
    size_t workspace_bytes;
} halops_ports;

typedef struct halops_tensor {
    cl_mem memory; /* A buffer; or an image, for a problem that says from_image=yes. */
    size_t offset; /* In elements. In bytes it must be a multiple of 16, but for a camera's frame. */
} halops_tensor;

typedef struct halops_run_args {
    size_t size;
    const halops_tensor* inputs;
    size_t input_count;
    const halops_tensor* outputs;
    size_t output_count;
    halops_tensor workspace; /* Its offset counts bytes. Runs in flight at once need one each. */
    const cl_event* wait_for;
    size_t wait_count;
    cl_event* done; /* If set, receives an event that completes with the run, which the caller releases. */
} halops_run_args;

/* A dense array for a session, by the name of an input or an output. It is in one of three places. */
typedef struct halops_array {
    const char* name;
    const int64_t* extents; /* Of an input. If it is null, the model must fix them. */
    size_t rank;
    void* host;        /* An input's is only read. For an output with no place, the run allocates one. */
    size_t host_bytes; /* An input's exact size, or an output's room. */
    halops_tensor device;
    const halops_mapped_input* mapped; /* For an input. The other fields are then ignored. */
} halops_array;

typedef struct halops_session_args {
    size_t size;
    const halops_array* inputs;
    size_t input_count;
    const halops_array* outputs; /* Those that are wanted; or none, for all of the model's. */
    size_t output_count;
    cl_command_queue queue; /* If it is null, the context's. */
    const cl_event* wait_for;
    size_t wait_count;
    cl_event* done;
} halops_session_args;

typedef struct halops_check_args {
    size_t size;
    /* Any of the model's, in host memory. One that is left out, or has only a name and a shape, gets seeded data. A
     * shape that is not given is that of the session's options, or else the file's. */
    const halops_array* inputs;
    size_t input_count;
    double* error; /* If set, receives the largest error, as a share of its output's largest magnitude. */
    /* If set, receives 1 if an output passed only because the reference itself moves nearly as far when each input
     * moves by one bit, and otherwise 0. */
    int32_t* ill_conditioned;
} halops_check_args;

typedef struct halops_tune_args {
    size_t size;
    const char* file;           /* The tuning file, which is made if need be. Tuning goes on from what it holds. */
    double seconds;             /* The budget, compiles included; 0 for 30. */
    const halops_array* inputs; /* As for a check. Their data matters only if the model's shapes depend on it. */
    size_t input_count;
    /* Called on the caller's thread as the layers are tuned. It returns 0 to go on, or else cancels. */
    int32_t (*progress)(void* user, size_t done, size_t total);
    void* user;
    int32_t* complete; /* If set, receives 1 if every schedule of every layer has now been tried, and otherwise 0. */
    int64_t again;     /* Also times what the file says was tried. */
} halops_tune_args;

/* What a model's file says of itself. It lives as long as its session. */
typedef struct halops_metadata {
    size_t size;
    const char* producer;
    const char* graph_name;
    const char* domain;
    const char* description;
    int64_t version;
    const char* const* keys;   /* Of its properties, such as the names of its classes, */
    const char* const* values; /* and a value for each. */
    size_t property_count;
} halops_metadata;

HALOPS_C_API const char* halops_version(void);

HALOPS_C_API int32_t halops_status_code(const halops_status* status);
/* It lives as long as the status. */
HALOPS_C_API const char* halops_status_message(const halops_status* status);

/* The options may be null, here and below. After a failure the new handle is null. */
HALOPS_C_API halops_status* halops_context_create(const halops_context_options* options, halops_context** context);
/* The OpenCL context and an in-order queue on it, both borrowed. Either pointer may be null. */
HALOPS_C_API halops_status* halops_context_handles(const halops_context* context, cl_context* handle,
                                                   cl_command_queue* queue);

/* From a problem string, such as "depthwise h=112 c=32 kernel=3 pad=same". The weights are packed on the queue. */
HALOPS_C_API halops_status* halops_operator_create(const halops_context* context, cl_command_queue queue,
                                                   const char* problem, const halops_weights* weights,
                                                   size_t weight_count, const halops_options* options,
                                                   halops_operator** layer);
HALOPS_C_API halops_status* halops_operator_ports(const halops_operator* layer, const halops_ports** ports);
/* A run only enqueues: it neither flushes nor waits. */
HALOPS_C_API halops_status* halops_operator_run(const halops_operator* layer, cl_command_queue queue,
                                                const halops_run_args* args);

/* From the bytes of an ONNX or TensorFlow Lite file, which may be freed when it returns. */
HALOPS_C_API halops_status* halops_network_create(const halops_context* context, cl_command_queue queue,
                                                  const void* model, size_t model_bytes, const halops_options* options,
                                                  halops_network** network);
HALOPS_C_API halops_status* halops_network_ports(const halops_network* network, const halops_ports** ports);
HALOPS_C_API halops_status* halops_network_run(const halops_network* network, cl_command_queue queue,
                                               const halops_run_args* args);

/* From a model's path, or from its bytes, which may be freed when it returns. Neither compiles anything but for the
 * options' shapes, if there are any. With a null context, the session makes one. The options' callback and its `user`
 * must last as long as the session. */
HALOPS_C_API halops_status* halops_session_open(const halops_context* context, const char* path,
                                                const halops_options* options, halops_session** session);
HALOPS_C_API halops_status* halops_session_parse(const halops_context* context, const void* model, size_t model_bytes,
                                                 const halops_options* options, halops_session** session);
HALOPS_C_API halops_status* halops_session_ports(const halops_session* session, const halops_ports** ports);
HALOPS_C_API halops_status* halops_session_metadata(const halops_session* session, const halops_metadata** metadata);
/* If any array is in host memory, it waits for the queue; otherwise it only enqueues. `results` may be null. */
HALOPS_C_API halops_status* halops_session_run(const halops_session* session, const halops_session_args* args,
                                               halops_results** results);
/* Their outputs are those that were wanted, in that order, with their shapes and data. */
HALOPS_C_API halops_status* halops_results_ports(const halops_results* results, const halops_ports** ports);

/* The next two need a session that was opened with `keep_model`. */

/* Runs the session, and compares its outputs with those of a plain evaluation on the CPU. If one is off, it fails with
 * HALOPS_WRONG_RESULT, and the message names the first node that is. It blocks. The args may be null. */
HALOPS_C_API halops_status* halops_session_check(const halops_session* session, const halops_check_args* args);
/* Times the schedules of the session's layers, and saves the fastest as it goes. It blocks. They serve the contexts
 * that are created with that file afterwards: this session stays as it is. */
HALOPS_C_API halops_status* halops_session_tune(const halops_session* session, const halops_tune_args* args);

/* Host memory for an input, which the device reads without a copy where the two share their memory. */
HALOPS_C_API halops_status* halops_session_map_input(const halops_session* session, const halops_shape* shape,
                                                     halops_mapped_input** input);
/* Where to write the elements. Ask again after each run. */
HALOPS_C_API halops_status* halops_mapped_input_data(const halops_mapped_input* input, void** data);

/* Each takes null, and returns HALOPS_OK, or HALOPS_INVALID_ARGUMENT for a handle that was already released.
 * Any handle may outlive those that it was made from. */
HALOPS_C_API int32_t halops_status_release(halops_status* status);
HALOPS_C_API int32_t halops_context_release(halops_context* context);
HALOPS_C_API int32_t halops_operator_release(halops_operator* layer);
HALOPS_C_API int32_t halops_network_release(halops_network* network);
HALOPS_C_API int32_t halops_session_release(halops_session* session);
HALOPS_C_API int32_t halops_results_release(halops_results* results);
HALOPS_C_API int32_t halops_mapped_input_release(halops_mapped_input* input);

/* NOLINTEND(modernize-use-using,readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
#endif
