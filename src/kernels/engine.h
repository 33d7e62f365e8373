#pragma once

#include <cstdint>

namespace manywing {

/// What multiplies dense matrices.
enum class Engine : std::uint8_t {
  kBlas,   ///< OpenBLAS's sgemm. The last bits of a row depend on the other rows in the call.
  kTiles,  ///< Each result is one chain of multiply-adds in float32, in the order of the inner index.
  // These round both factors to bfloat16, and sum in float32. A row has the same bits in any company.
  kAvx512Bfloat16,
  kAmxBfloat16,
  kEmulatedBfloat16  ///< the bits of kAvx512Bfloat16, on any processor
};

constexpr bool is_bfloat16(Engine engine) { return engine != Engine::kBlas && engine != Engine::kTiles; }

/// Whether a product replaces what its result held, or is added to it.
enum class Write : std::uint8_t { kReplace, kAdd };

}  // namespace manywing
