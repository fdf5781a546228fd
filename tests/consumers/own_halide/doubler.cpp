#include "Halide.h"

class Doubler : public Halide::Generator<Doubler> {
public:
    void generate() {
        const Halide::Var x, block, thread;
        output_(x) = 2 * x;
        output_.gpu_tile(x, block, thread, 8);
    }

private:
    Output<Buffer<int, 1>> output_{"output"};
};

HALIDE_REGISTER_GENERATOR(Doubler, twice)
