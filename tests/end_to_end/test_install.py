import json
import shutil
from pathlib import Path

import pytest
from product import BUILD, metrics, run, train

pytestmark = pytest.mark.release("install")


def use_installed(prefix):
    """Trains under mpirun, and builds and runs the example program, with nothing from the checkout."""
    program = prefix / "bin/manywing"
    train("run", program=program, ranks=2)
    shutil.copytree(prefix / "share/doc/manywing/docs/example", "example")
    run("-S", "example", "-B", "example/build", f"-DCMAKE_PREFIX_PATH={prefix}", program="cmake")
    run("--build", "example/build", program="cmake")
    result = run("job.toml", "data.h5", "library", program="example/build/example", ranks=2)
    assert json.loads(result.stdout)["retrieval"] == metrics("run")["retrieval"]
    assert "18 x 3 is wide" in run(program="example/build/in_memory").stdout
    for file in (program, "example/build/example"):
        assert str(BUILD) not in run(file, program="ldd").stdout
    assert (
        "no_such.toml" in run("no_such.toml", "data.h5", "x", program="example/build/example", ranks=1, code=2).stderr
    )


def test_an_installed_copy_works_after_it_has_moved(data):
    run("--install", BUILD, "--prefix", Path("first").resolve(), program="cmake")
    use_installed(Path("first").rename("prefix").resolve())


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs launch/setup release")
def test_the_debian_package_names_its_dependencies_and_works(data):
    run("--config", BUILD / "CPackConfig.cmake", "-B", Path("package").resolve(), program="cpack")
    (package,) = Path("package").glob("manywing_*.deb")
    depends = run("--field", package, "Depends", program="dpkg-deb").stdout
    assert all(name in depends for name in ("openmpi-bin", "libhdf5", "libopenblas", "libmatio"))
    run("--extract", package, "root", program="dpkg-deb")
    use_installed(Path("root/usr").resolve())
