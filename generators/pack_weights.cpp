// Weight packing: from the caller's order to the one matrix that every schedule reads.
//
//              group 0              group 1
//            o0 o1 o2 o3 o4 0 0 0 | o5 o6 ...      columns: output channels, each group padded with zeros to fours
//   tap 0 k0
//         k1                                       rows: taps, row by row, then the group's input channels
//   tap 1 k0
//
// Depthwise weights are one group with one input channel. A bias is a matrix of one row.
// 8-bit weights become 16-bit, less their zero point.
#include "generators/access.h"
#include "generators/prelude.h"
#include "schedules/elementwise.h"

namespace halops::generators {
namespace {

class PackWeights : public Halide::Generator<PackWeights> {
public:
    void configure() {
        input_.set_type(stored_type(parameters_.type));
        output_.set_type(stored_type(is_8_bit() ? DataType::s16 : parameters_.type.value()));
    }

    void generate() {
        const Var column("column"), row("row");
        const Expr group_columns = (out_per_group_ + 3) / 4 * 4;
        const Expr o = column % group_columns;
        const Expr channels = input_.dim(1).extent();
        const Expr weight = read_if(o < out_per_group_, input_,
                                    {column / group_columns * out_per_group_ + o, row % channels, row / channels});
        output_(column, row) =
            is_8_bit()
                ? select(o < out_per_group_, cast<int16_t>((cast<int>(weight) ^ flip_) - zero_point_), cast<int16_t>(0))
                : weight;
    }

    void schedule() {
        schedules::packing(output_, input_, parameters_);
        lowering::add_passes(get_pipeline(), get_target(), prelude());
    }

private:
    bool is_8_bit() const { return parameters_.type.value() == DataType::u8; }

    schedules::Parameters parameters_;
    Input<Buffer<void, 3>> input_{"input"};  // (output channel, input channel, tap), with the strides of its order
    Input<int> out_per_group_{"out_per_group"};
    Input<int> flip_{"flip"}, zero_point_{"zero_point"};  // As in quantization.h.
    Output<Buffer<void, 2>> output_{"output"};            // (column, row)
};

}  // namespace
}  // namespace halops::generators

HALIDE_REGISTER_GENERATOR(halops::generators::PackWeights, pack_weights)
