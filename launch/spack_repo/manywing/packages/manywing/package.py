"""A recipe for Spack 1.0 and later. It is untested: it has not been run with Spack.

spack repo add launch/spack_repo/manywing
spack install manywing
"""

from pathlib import Path

from spack.package import conflicts, depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Manywing(CMakePackage):  # type: ignore[misc]
    """MPI trainer of one compact vector for objects with several typed views."""

    # The checkout that this file is in.
    git = Path(__file__).resolve().parents[5].as_uri()
    version("main", branch="main")

    variant("matio", default=True, description="Import MATLAB files")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("cereal", type="build")
    depends_on("cli11", type="build")
    depends_on("nlohmann-json", type="build")
    depends_on("tomlplusplus@3.3:")
    depends_on("mpi@3:")
    depends_on("openblas threads=pthreads")
    depends_on("hdf5@1.10.7:")
    depends_on("zlib-api")
    depends_on("highway@1.0.3:")
    depends_on("fmt@9: +pic")
    depends_on("libpng")
    depends_on("pugixml")
    depends_on("matio", when="+matio")

    conflicts("%gcc@:11", msg="manywing needs the C++20 library of GCC 12")

    def cmake_args(self) -> list[str]:
        # An empty value keeps CMake from taking the system's.
        return [] if self.spec.satisfies("+matio") else [self.define("MATIO_LIBRARY", "")]
