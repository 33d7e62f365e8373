#include "kernels/engine_choice.h"

#include <hwy/targets.h>

#include <array>
#include <cstdlib>

#include "core/errors.h"
#include "core/names.h"
#include "core/random.h"
#include "kernels/processor.h"
#include "kernels/products.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace manywing {
namespace {

/// In the order of Engine, without the one that cannot train.
constexpr std::array<std::string_view, 5> kNames{"openblas", "tiles", "avx512-bf16", "amx-bf16", "emulated-bf16"};

#ifdef __x86_64__
bool has_instructions(Engine engine) {
  if (!processor_has_avx512()) return false;
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __cpuid_count(7, engine == Engine::kAmxBfloat16 ? 0 : 1, eax, ebx, ecx, edx);
  if (engine == Engine::kAvx512Bfloat16) return (eax >> 5 & 1) != 0;
  // Linux gives a process the matrix unit's registers only if it asks.
  constexpr long kRequestPermission = 0x1023;
  constexpr long kTileData = 18;
  return (edx >> 22 & 1) != 0 && ::syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}

/// On Intel's processors, AVX-512 multiplies bfloat16 more slowly than float32.
bool is_made_by_amd() { return __builtin_cpu_is("amd"); }
bool can_run_fixed_point() { return !processor_has_avx512() || __builtin_cpu_supports("avx512vnni"); }
#else
bool has_instructions(Engine /*engine*/) { return false; }
bool is_made_by_amd() { return false; }
bool can_run_fixed_point() { return true; }
#endif

/// Whole numbers that bfloat16 has to round. Their sums are exact, so processors may take them in any order.
Matrix trial_factor(Key key, size_t rows, size_t columns) {
  Matrix values(rows, columns);
  for (std::uint32_t r = 0; r < rows; ++r) {
    for (size_t c = 0; c < columns; ++c)
      values(r, c) = static_cast<float>(static_cast<int>(800 * key.uniform(r, c)) - 400);
  }
  return values;
}

bool matches_emulation(Engine engine) {
  const Matrix a = trial_factor(Key(1), 35, 69);
  const Matrix b = trial_factor(Key(2), 69, 53);
  Matrix found(a.rows(), b.columns());
  Matrix expected = found;
  Multiplier(engine).multiply(a.window(), b.window(), found.window());
  Multiplier(Engine::kEmulatedBfloat16).multiply(a.window(), b.window(), expected.window());
  return found == expected;
}

template <Engine kEngine>
bool passed_trial() {
  static const bool passed = has_instructions(kEngine) && matches_emulation(kEngine);
  return passed;
}

}  // namespace

bool can_run(Engine engine) {
  if (engine == Engine::kFixedPoint) return can_run_fixed_point();
  if (engine == Engine::kAmxBfloat16) return passed_trial<Engine::kAmxBfloat16>();
  return engine != Engine::kAvx512Bfloat16 || passed_trial<Engine::kAvx512Bfloat16>();
}

std::optional<Engine> requested_engine() {
  const char* name = std::getenv("MANYWING_KERNELS");
  if (name == nullptr || *name == 0) return std::nullopt;
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end())
    refuse("MANYWING_KERNELS is \"{}\", but must be one of {}.", name, join({kNames.begin(), kNames.end()}));
  const auto engine = static_cast<Engine>(found - kNames.begin());
  if (!can_run(engine)) refuse("MANYWING_KERNELS is \"{}\", which this processor cannot run. Unset it.", name);
  return engine;
}

std::optional<Engine> bfloat16_engine() {
  if (const auto requested = requested_engine()) return is_bfloat16(*requested) ? requested : std::nullopt;
  for (const Engine engine : {Engine::kAmxBfloat16, Engine::kAvx512Bfloat16}) {
    if (can_run(engine)) return engine;
  }
  return std::nullopt;
}

Engine fastest_engine() {
  const Engine engine = bfloat16_engine().value_or(Engine::kTiles);
  const bool is_slow = engine == Engine::kAvx512Bfloat16 && !requested_engine() && !is_made_by_amd();
  return is_slow ? Engine::kTiles : engine;
}

bool is_fixed_point_faster() { return processor_has_avx2() && can_run_fixed_point(); }

std::string describe(Engine engine) {
  if (engine == Engine::kBlas) return fmt::format("OpenBLAS ({}) in float32", blas_kernel());
  if (engine == Engine::kAmxBfloat16) return "AMX tiles in bfloat16";
  const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  const std::string vectors = processor_has_avx512() ? "AVX-512" : hwy::TargetName(targets & -targets);
  if (engine == Engine::kEmulatedBfloat16) return vectors + " tiles in emulated bfloat16";
  if (engine == Engine::kFixedPoint) return vectors + " tiles in fixed point";
  return vectors + (engine == Engine::kTiles ? " tiles in float32" : " tiles in bfloat16");
}

}  // namespace manywing
