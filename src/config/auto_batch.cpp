#include <cmath>

#include "config/defaults.h"
#include "core/limits.h"

// docs/method.md gives the reasons for these numbers.
namespace manywing {
namespace {

constexpr double kBestRowsOfRank = 50;
constexpr double kFewRowsOfRank = 16;
/// That the last stage should make.
constexpr double kSteps = 700;
constexpr double kMostStretch = 1.5;
constexpr double kMostRateFactor = 6;
constexpr double kMostMomentum = 0.6;

/// So that config.toml stays readable.
double to_hundredths(double value) { return std::round(100 * value) / 100; }

double last_epochs(const Settings& settings) {
  const bool finetunes = settings.is_layered() && settings.finetune.epochs > 0 &&
                         settings.finetune.optimizer != Method::kConjugateGradients;
  return static_cast<double>(finetunes ? settings.finetune.epochs : settings.pretrain.epochs);
}

}  // namespace

void choose_batch(Resolution& draft, const RankFacts& job) {
  Settings& settings = draft.settings;
  ParallelSettings& parallel = settings.parallel;
  const size_t usual_batch = settings.batch_size;
  const size_t training_rows = draft.training_rows;
  const auto is_free = [&](const std::string& key) { return !draft.given.contains("parallel." + key); };
  // Any other batch would make the result depend on the ranks.
  if (settings.reproducible) return;
  const auto ranks = static_cast<double>(job.ranks);
  const double sharing = parallel.shared_memory ? static_cast<double>(job.team_size) : 1;
  const double copies = parallel.average_every > 1 ? std::ceil(ranks / sharing) : 1;
  const double steps = copies > 1 ? 2 * kSteps : kSteps;

  // Once the steps are as few as they may be, a larger batch only makes each slower. Yet a rank should have some rows.
  const double rows_seen = last_epochs(settings) * static_cast<double>(training_rows);
  const double plain = rows_seen > 0 ? rows_seen / steps : kBestRowsOfRank * ranks;
  const double stretch = is_free("epoch_factor") ? kMostStretch : parallel.epoch_factor;
  double batch = std::clamp(kFewRowsOfRank * ranks, plain, stretch * plain);
  batch = std::min({batch, kBestRowsOfRank * ranks, static_cast<double>(training_rows), double{limits::kBatchSize}});
  if (batch > ranks) batch = std::floor(batch / ranks) * ranks;
  settings.batch_size = std::max(usual_batch, static_cast<size_t>(batch));

  const double growth = static_cast<double>(settings.batch_size) / static_cast<double>(usual_batch);
  // The mean of the copies is as sure of its direction as a batch of so many times the rows.
  const double lost_speed = 1 - 1 / std::sqrt(copies);
  if (is_free("outer_momentum")) parallel.outer_momentum = to_hundredths(std::min(lost_speed, kMostMomentum));
  const double wanted = std::max(growth > 1 ? batch / plain : 1, 1 + lost_speed * 2 / 3);
  if (is_free("epoch_factor")) parallel.epoch_factor = std::min(std::ceil(10 * wanted) / 10, kMostStretch);
  if (is_free("rate_factor")) parallel.rate_factor = to_hundredths(std::min(std::sqrt(growth), kMostRateFactor));
  if (is_free("warmup_steps")) parallel.warmup_steps = static_cast<size_t>(std::min(50.0, 10 * (growth - 1)));
}

}  // namespace manywing
