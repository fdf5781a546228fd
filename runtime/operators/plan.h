// What an Operator holds: a job, its compiled launch and its packed weights.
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
    const std::string& source() const { return launch_->source(); }

private:
    Status compile(const Options& options);
    Status check_queue(cl_command_queue queue) const;
    Status check_tensors(const RunArgs& args) const;
    Result<Packed> current_weights();

    std::shared_ptr<ContextState> context_;
    Job job_;
    std::vector<TensorDesc> operands_;
    Selection selection_;
    std::shared_ptr<Launch> launch_;
    std::mutex mutex_;  // Guards packed_.
    Packed packed_;
};

}  // namespace halops::detail
