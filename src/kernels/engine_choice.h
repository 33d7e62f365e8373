#pragma once

#include <optional>
#include <string>

#include "kernels/engine.h"

namespace manywing {

/// The engine that the variable MANYWING_KERNELS asks for, if any. It refuses one that this processor cannot run.
std::optional<Engine> requested_engine();

/// Whether this processor has the engine's instructions, the system allows them, and on a trial product they give the
/// bits of their emulation.
bool can_run(Engine engine);

/// The fastest engine for bfloat16 that can run, or the requested one. It is the emulation only on request.
std::optional<Engine> bfloat16_engine();

/// OpenBLAS must win by a margin that noise does not give, so that one machine keeps giving one answer.
inline constexpr double kBlasMargin = 1.25;

/// Times the products of a layer [inputs x units] on so many rows.
bool blas_is_faster(std::size_t rows, std::size_t inputs, std::size_t units);
/// If not, that answers no without a call of OpenBLAS.
bool is_worth_timing(size_t rows, size_t inputs, size_t units);

/// Such as "AVX-512 tiles in float32".
std::string describe(Engine engine);

}  // namespace manywing
