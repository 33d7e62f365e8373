#include "training/resources.h"

#include "core/text.h"
#include "kernels/engine_choice.h"

namespace manywing {

size_t useful_threads(const TrainedModel& model, size_t rows, size_t allowed, const Collective& collective) {
  // With less for each, the threads spend their time on reading the weights and on waiting for each other.
  constexpr size_t kLeastRows = 8;
  constexpr size_t kLeastProducts = 1'000'000;
  // EM shares all rows among its threads, and sums them exactly.
  if (model.settings.is_topic_model())
    return model.settings.threads > 0 ? model.settings.threads : std::min(allowed, collective.cores());
  const Settings& settings = model.settings;
  const bool is_apart = settings.trains_members_apart();
  // Sums in order that travel in messages are made by one thread.
  const size_t sharing = settings.parallel.shared_memory ? collective.team_size() : 1;
  if (settings.reproducible && sharing < collective.size() && !is_apart) return 1;
  const size_t networks = is_apart ? divided_up(settings.members, collective.size()) : 1;
  // One thread feeds the GPU with each network.
  if (settings.device == Device::kCuda)
    return std::min({networks, settings.threads > 0 ? settings.threads : allowed, collective.cores()});
  if (is_apart) rows = settings.batch_size;
  if (settings.threads > 0) return std::min(settings.threads, networks * rows);
  size_t parameters = 0;
  for (const ParameterShape& shape : model.shapes())
    parameters += shape.rows * shape.columns / (is_apart ? settings.members : 1);
  const size_t useful = std::max<size_t>(1, std::min(rows / kLeastRows, rows * parameters / kLeastProducts));
  return std::clamp<size_t>(networks * useful, 1, std::min(allowed, collective.cores()));
}

size_t choose_threads(const TrainedModel& model, const RowAssignment& assignment, size_t allowed,
                      Collective& collective) {
  std::array negated{-static_cast<float>(useful_threads(model, assignment.first_lane(1), allowed, collective))};
  collective.maximum(negated);
  return static_cast<size_t>(-negated[0]);
}

std::optional<std::string> crowding_warning(size_t threads, Collective& collective) {
  std::array negated{-static_cast<float>(collective.core_share())};
  collective.maximum(negated);
  const float cores = -negated[0];
  if (cores >= static_cast<float>(threads)) return std::nullopt;
  const bool is_ranks = cores < 1;
  return fmt::format(
      "The {} fight for cores, which can be many times slower: a rank with {} has only {:.2g} of them. {}. `manywing "
      "doctor` says more.",
      is_ranks ? "ranks" : "threads", counted(threads, "thread"), cores,
      is_ranks ? "Start fewer ranks, or give them more cores" : "Set threads = 0, or give the job more cores");
}

GpuUse choose_gpu(TrainedModel& model, Collective& collective) {
  const Settings& settings = model.settings;
  if (settings.device == Device::kCpu) return {};
  collective.together("opening the GPU", [&] { model.use_device(Device::kCuda, collective.place_on_host()); });
  if (settings.precision == Precision::kFloat32 || !model.gpu->card().has_bfloat16) return {model.gpu};
  return {model.gpu, settings.precision == Precision::kAuto ? cuda::Arithmetic::kTf32 : cuda::Arithmetic::kBfloat16};
}

/// EM and a line search need true values.
static bool may_round(const Settings& settings) {
  return settings.precision == Precision::kAuto && !settings.reproducible && !settings.is_topic_model() &&
         settings.finetune.optimizer != Method::kConjugateGradients;
}

// No shape gets OpenBLAS by itself. From 6 to 1,600 rows and 50 to 1,024 units it is never faster than the tiles by
// much more than the noise, and on few rows it takes up to twice as long. `tests/bench/products.cpp` compares the two.
Engine choose_engine(const TrainedModel& model, Record& record, Collective& collective) {
  Engine tiles = Engine::kTiles;
  std::optional<Engine> requested;
  collective.together("choosing the kernels", [&] {
    requested = requested_engine();
    tiles = may_round(model.settings) ? fastest_engine() : model.engine();
  });
  const bool uses_blas = collective.from_root("choosing the kernels", [&] {
    if (model.settings.reproducible || model.settings.is_topic_model() || is_bfloat16(model.engine())) return false;
    return requested ? *requested == Engine::kBlas : record.numbers[Record::kBlasMark] != 0;
  });
  record.numbers[Record::kBlasMark] = uses_blas ? 1 : 0;
  return uses_blas ? Engine::kBlas : tiles;
}

}  // namespace manywing
