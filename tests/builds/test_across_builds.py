"""The files of each build open in every other. tests/portability lists the programs in $MANYWING_PROGRAMS."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from product import arrays_in, assert_same_parameters, run, train, train_arguments

PROGRAMS = [Path(program) for program in os.environ.get("MANYWING_PROGRAMS", "").split(":") if program]
pytestmark = pytest.mark.skipif(len(PROGRAMS) < 2, reason="run by tests/portability")
each_program = pytest.mark.parametrize("writer", PROGRAMS, ids=lambda program: program.parent.name)
# Adam would make a large step of a gradient that is only rounding.
SETTINGS = ("finetune.optimizer=sgd", "impute.rows=100")


def others(writer):
    return [program for program in PROGRAMS if program != writer]


def outputs(program):
    found = {}
    for verb in ("embed", "impute"):
        run(verb, "run/model.h5", "--out", f"{verb}.h5", program=program)
        found |= {f"{verb}/{name}": values for name, values in arrays_in(f"{verb}.h5").items() if name != "ids"}
    return found


@each_program
def test_a_model_gives_the_same_answers_in_the_other_builds(data, writer):
    train("run", *SETTINGS, program=writer)
    expected = outputs(writer)
    assert expected["embed/embedding"].std() > 1e-3
    for reader in others(writer):
        for name, values in outputs(reader).items():
            np.testing.assert_allclose(values, expected[name], atol=1e-5, err_msg=f"{name} by {reader}")


# With "auto", the builds for a processor with bfloat16 take that, and the others float32.
@pytest.mark.parametrize("precision, tolerance", [("float32", 1e-4), ("auto", 2e-3)])
@each_program
def test_a_checkpoint_resumes_in_the_other_builds(data, writer, precision, tolerance):
    settings = (*SETTINGS, f"precision={precision}")
    train("unbroken", *settings, program=writer)
    run(*train_arguments("stopped", *settings), "--time-limit", 0, program=writer, code=75)
    for number, reader in enumerate(others(writer)):
        folder = shutil.copytree("stopped", f"resumed{number}")
        assert "Resuming" in train(folder, *settings, program=reader).stderr
        assert_same_parameters("unbroken", folder, tolerance=tolerance)
