// What all operators share: how a schedule is chosen, how weights arrive, and `run`.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "halops/buffer.h"

namespace halops {

namespace detail {
class OperatorState;
}

/// `exact` keeps the documented error bounds. `fast` trades some accuracy for speed: docs/operators.md says how much.
enum class Precision { exact, fast };

/// Whether a kernel may read its input through an image of the same memory, and so through the texture cache.
/// docs/interop.md says what that asks of a run's tensors.
enum class InputStorage {
    automatic,  ///< Where the device's profile prefers it, or a tuning file names such a schedule.
    buffer,     ///< Never.
    image,      ///< Wherever a schedule can.
};

struct Options {
    /// Forces a schedule by name; empty lets the library choose. Names may change between releases.
    std::string schedule = {};
    WeightStorage storage = WeightStorage::automatic;
    /// Compiles the kernel for this exact shape: faster to run, but a compile that no other layer shares.
    bool specialize = false;
    /// Lets the library choose an implementation that needs `RunArgs::workspace`. A separable convolution and
    /// squeeze-and-excite always may.
    bool allow_workspace = false;
    Precision precision = Precision::exact;
    /// With any other value, `run` may need the input, the output and the workspace to be in buffers of their own.
    InputStorage input_storage = InputStorage::buffer;
};

/// One named part of a launch's estimated time. A device profile gives each name a weight.
struct CostTerm {
    std::string name;
    double amount = 0;
};

/// One kernel launch of an operator.
struct LaunchInfo {
    std::string kernel_name;  ///< As profilers show it.
    std::string schedule;
    std::string problem;  ///< What it computes, as a problem string.
    std::string family;   ///< Which of a profile's sets of weights prices it.
    std::vector<CostTerm> terms;
    double estimate_us = 0;
    bool reads_image = false;  ///< Whether it reads its input through an image.
};

/// One compiled schedule, as a selection saw it.
struct Candidate {
    std::string schedule;
    WeightStorage storage = WeightStorage::buffer;
    bool applicable = false;                ///< Whether `Options::schedule` may force it.
    std::string verdict;                    ///< Why it won, lost or declined.
    double relative_cost = 0;               ///< Its estimated time over the chosen one's.
    std::vector<LaunchInfo> launches = {};  ///< Empty unless it is applicable.
};

struct Selection {
    std::string schedule;
    std::string kernel_name;  ///< As profilers show it, such as `depthwise_3x3_relu6_add`.
    WeightStorage storage = WeightStorage::buffer;
    std::string storage_reason;
    std::vector<Candidate> candidates;
    std::vector<LaunchInfo> launches = {};  ///< The chosen schedule's, in order.
};

/// A dense array of weights or biases, in host or device memory. It borrows that memory for one call.
struct Array {
    Array() = default;
    Array(const void* host, size_t bytes) : host(host), host_bytes(bytes) {}
    template <class T>
    Array(const std::vector<T>& values) : Array(values.data(), values.size() * sizeof(T)) {
        if (std::is_same_v<T, float>) type = DataType::f32;
        if (std::is_same_v<T, double>) type = DataType::f64;
        if (std::is_same_v<T, int32_t>) type = DataType::s32;
        if (std::is_same_v<T, int8_t>) type = DataType::s8;
    }
    Array(Tensor device) : device(device) {}
    Array(cl_mem device, size_t offset = 0) : device(device, offset) {}
    Array(const Buffer& device) : device(device) {}

    const void* host = nullptr;
    size_t host_bytes = 0;         ///< Must be the array's exact size.
    Tensor device;                 ///< At any offset.
    std::optional<DataType> type;  ///< Checked if known; f16 layers take f32 too. Unsigned vectors are raw bits.
};

/// Weights to pack. Packing is only enqueued, and every later `run` waits for it by itself. Host memory may be freed,
/// and device memory released, as soon as the call returns; device memory may be overwritten once `done` completes.
struct Weights {
    Array weights = {};
    Array bias = {};               ///< Empty if the description has no bias.
    Array pointwise_weights = {};  ///< For the second layer of a separable convolution or of squeeze-and-excite.
    Array pointwise_bias = {};
    Array weight_scales = {};             ///< For per-channel 8-bit weights: f32, in host memory.
    std::vector<cl_event> wait_for = {};  ///< Packing starts after these.
    cl_event* done = nullptr;             ///< If set, receives an event for the packing, which the caller releases.
    Array weight_zero_points = {};        ///< Under `WeightFormat::per_channel_zero_points`: of the weights' type.
    /// For those layers of the problems `inverted_residual` and `expanded_depthwise`.
    Array expand_weights = {}, expand_bias = {};
    Array squeeze_weights = {}, squeeze_bias = {};
    Array excite_weights = {}, excite_bias = {};
};

struct RunArgs {
    Tensor input = {};
    Tensor output = {};
    std::vector<Tensor> operands = {};    ///< A second input, if any; then each post-op's operand, in order.
    std::vector<cl_event> wait_for = {};  ///< The launch starts after these.
    /// If set, receives an event that completes with the whole run, which the caller releases. It is the last launch's
    /// event, so its profiling times cover that launch alone.
    cl_event* done = nullptr;
    /// Scratch memory of `Operator::workspace_bytes`, which shares nothing with the other tensors or with another run
    /// in flight. Its offset counts elements of the input's type, and is a multiple of 16 bytes.
    Tensor workspace = {};
    /// If set, an event for each of `Selection::launches` is added at its end, and the caller releases them.
    std::vector<cl_event>* launch_events = nullptr;
};

/// A compiled layer. Copies share it. Any number of threads and queues may run it at once.
/// One that was moved from is `invalid_argument` to any call with a status, and its properties are empty.
class HALOPS_API Operator {
public:
    /// Checks the tensors and enqueues the work; it neither flushes nor waits. After a failure the output is untouched.
    Status run(cl_command_queue queue, const RunArgs& args) const;

    /// Packs other weights of the same shape, without compiling. Runs enqueued before the call keep the old weights,
    /// and later ones get the new, on whichever queue. After a failure the old weights stay.
    Status set_weights(cl_command_queue queue, const Weights& weights);

    const TensorDesc& output() const;
    /// How much scratch memory `run` needs. If it is zero, `RunArgs::workspace` is ignored.
    size_t workspace_bytes() const;
    const Selection& selection() const;
    /// The OpenCL C text of each launch, one after another.
    std::string kernel_source() const;

    /// Operators come from the `create` functions.
    explicit Operator(std::shared_ptr<detail::OperatorState> state) : state_(std::move(state)) {}

private:
    friend class detail::OperatorState;
    std::shared_ptr<detail::OperatorState> state_;
};

}  // namespace halops
