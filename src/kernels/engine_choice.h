#pragma once

#include <optional>
#include <string>

#include "kernels/engine.h"

namespace manywing {

/// The engine that the variable MANYWING_KERNELS asks for, if any. It refuses one that this processor cannot run.
std::optional<Engine> requested_engine();

/// Whether this processor has the engine's instructions, and the system allows them. Those for bfloat16 must also give
/// the bits of their emulation on a trial product.
bool can_run(Engine engine);

/// The fastest engine for bfloat16 that can run, or the requested one. It is the emulation only on request.
std::optional<Engine> bfloat16_engine();

/// That one where it is faster than float32 or requested, and else the tiles of float32.
Engine fastest_engine();

/// Whether this processor multiplies in fixed point faster than in float32.
bool is_fixed_point_faster();

/// Such as "AVX-512 tiles in float32".
std::string describe(Engine engine);

}  // namespace manywing
