"""What the C library holds in memory. tests/consumers/in_c has the rest of its tests."""

import subprocess
from pathlib import Path

import pytest
from models import Model

# It plans a session, and prints what the process then has mapped.
APP = """
#include <halops/c.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char** arguments) {
    const int64_t extents[] = {2, 64};
    const halops_shape shape = {"x", extents, 2};
    const halops_options options = {
        .size = sizeof options, .shapes = &shape, .shape_count = 1, .keep_model = atoi(arguments[1])};
    halops_session* session = NULL;
    if (halops_session_open(NULL, "weights.onnx", &options, &session)) return 1;
    FILE* maps = fopen("/proc/self/maps", "r");
    for (int letter; (letter = getc(maps)) != EOF;) putchar(letter);
    return halops_session_release(session);
}
"""


@pytest.mark.parametrize("keeps", [0, 1])
def test_a_session_of_fixed_shapes_frees_its_model_unless_it_is_to_keep_it(command, keeps):
    m = Model()
    model = m.finish(m.linear(m.input(2, 64, name="x"), 64, 64))
    (command.folder / "weights.onnx").write_bytes(model.SerializeToString())
    include, lib = Path(__file__).parents[2] / "include", command.build / "lib"
    flags = [f"-I{include}", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lhalops_c"]
    subprocess.run(["cc", "-xc", "-", "-o", "app", *flags], input=APP, text=True, check=True, cwd=command.folder)
    assert ("weights.onnx" in subprocess.check_output(["./app", str(keeps)], text=True, cwd=command.folder)) == keeps
