// What an Operator holds: a job, its compiled launches and its packed weights.
#pragma once

#include <mutex>

#include "runtime/operators/memory.h"
#include "runtime/operators/packing.h"

namespace halops::detail {

class Plan {
public:
    static Result<std::shared_ptr<Plan>> create(const Context& context, cl_command_queue queue, const Job& job,
                                                const Weights& weights, const Options& options);

    Status run(cl_command_queue queue, const RunArgs& args);
    Status set_weights(cl_command_queue queue, const Weights& weights);

    const Job& job() const { return job_; }
    const Selection& selection() const { return selection_; }
    size_t workspace_bytes() const { return launches_.size() > 1 ? between().bytes() : 0; }
    std::string source() const;

private:
    // The tensor that the first of two launches writes.
    const TensorDesc& between() const { return job_.stages[0].output; }
    Status compile(const Options& options);
    Status enqueue_stages(cl_command_queue queue, Tensors tensors, const Tensor& workspace,
                          const std::vector<cl_event>& wait_for, cl_event* done);
    Status check_queue(cl_command_queue queue) const;
    Status check_tensors(const RunArgs& args) const;
    Result<Packed> current_weights();

    std::shared_ptr<ContextState> context_;
    Job job_;
    std::vector<TensorDesc> operands_;
    Selection selection_;
    std::vector<std::shared_ptr<Launch>> launches_;
    std::array<WeightStorage, 2> storage_{};  // Of each filter.
    std::mutex mutex_;                        // Guards packed_.
    Packed packed_;
};

}  // namespace halops::detail
