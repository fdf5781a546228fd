// Weight packing: from the caller's order to the matrix of contract/packed_weights.h. 8-bit weights become 16-bit, less
// their zero point.
#include "generators/tensor.h"
#include "schedules/elementwise.h"

namespace halops::generators {
namespace {

void pack_weights(Kernel& kernel, const Parameters& parameters) {
    const bool is_8_bit = parameters.type == DataType::u8;
    const Tensor input = Tensor::strided("input", stored_type(parameters.type), 3);  // (output, input channel, tap)
    const Tensor output = Tensor::strided("output", stored_type(is_8_bit ? DataType::s16 : parameters.type), 3);
    const Var column("column"), row("row"), block("block");
    const Expr outputs = Kernel::scalar("out_per_group"), blocks = Kernel::scalar("blocks_per_group");
    Func store("store");

    const Expr o = block % blocks * output.extent(0) + column;
    const Tensor::At from = {block / blocks * outputs + o, row % input.extent(1), row / input.extent(1)};
    const Expr is_weight = o < outputs && input.contains(from);
    Expr weight = input.read_if(is_weight, from);
    if (is_8_bit)
        weight = cast<int16_t>(
            select(is_weight, (cast<int>(weight) ^ Kernel::scalar("flip")) - Kernel::scalar("zero_point"), 0));
    store(column, row, block) = output.write_if(output.contains({column, row, block}), {column, row, block}, weight);

    kernel.launch_over(store, output.extents());
    schedules::one_item_each(store, parameters.tile.threads);
}

const Generator kPackWeights("pack_weights", pack_weights);

}  // namespace
}  // namespace halops::generators
