#include "explanation/outputs.h"

#include <cmath>

#include "answers/predictor.h"
#include "core/text.h"
#include "kernels/cpu/vectors.h"
#include "kernels/principal_axes.h"

namespace manywing {
namespace {

void take_off_mean(Window rows) {
  const Matrix mean = mean_of(rows);
  for (size_t r = 0; r < rows.rows; ++r) subtract(rows.row(r), mean.flat(), rows.row(r));
}

}  // namespace

Outputs Outputs::of_task(const TrainedModel& model, size_t task, const std::string& wanted, size_t rows) {
  const TaskSettings& settings = model.settings.tasks[task];
  const Predictor predictor(model, task, 1);
  const Layer head = model.head(task);
  Outputs outputs;
  outputs.rows.resize(rows);
  outputs.directions_ = transposed(head.weight().values());
  outputs.biases_.assign(head.bias().flat().begin(), head.bias().flat().end());
  const size_t count = outputs.biases_.size();
  outputs.names = count == 1 ? Words{settings.name} : predictor.names();
  outputs.are_groups = count > 1 && !predictor.gives_numbers() && wanted.empty();
  outputs.choice_ = !wanted.empty() ? Choice::kGiven : outputs.are_groups ? Choice::kHighest : Choice::kFurthest;
  if (predictor.gives_numbers()) std::tie(outputs.model_, outputs.task_) = std::pair(&model, task);
  const bool has_sigmoids = settings.outcome() == Outcome::kFlags || model.has_label_sigmoids(task);
  if (count > 1 && !predictor.gives_numbers() && !has_sigmoids) {
    take_off_mean(outputs.directions_.window());
    take_off_mean({outputs.biases_.data(), count, 1, 1});
  }
  if (wanted.empty()) return outputs;
  const auto found = std::ranges::find(outputs.names, wanted);
  if (found == outputs.names.end())
    refuse("--output: the task {} has no {}. {}", shown(settings.name), shown(wanted), suggest(wanted, outputs.names));
  for (Row& row : outputs.rows) row.output = found - outputs.names.begin();
  return outputs;
}

Outputs Outputs::of_clusters(ConstWindow embedding, const Groups& clusters) {
  Outputs outputs;
  outputs.directions_ = Matrix(std::ranges::max(clusters) + 1, embedding.columns);
  outputs.biases_.resize(outputs.directions_.rows());
  std::vector<float> sizes(outputs.directions_.rows());
  for (size_t r = 0; r < clusters.size(); ++r) {
    outputs.rows.push_back({clusters[r]});
    add_scaled(embedding.row(r), 1, outputs.directions_.row(clusters[r]));
    ++sizes[clusters[r]];
  }
  const Matrix mean = mean_of(embedding);
  for (size_t c = 0; c < sizes.size(); ++c) {
    outputs.names.push_back(std::to_string(c));
    add_scaled(mean.flat(), -sizes[c], outputs.directions_.row(c));
    normalize(outputs.directions_.row(c));
  }
  return outputs;
}

Attributor::Aim Outputs::aim() {
  return [this](size_t first, ConstWindow embedding, Window directions) {
    aim_at(first, embedding, directions);
    if (model_ != nullptr) to_file_units(first, embedding, directions);
  };
}

void Outputs::aim_at(size_t first, ConstWindow embedding, Window directions) {
  Matrix scores(embedding.rows, biases_.size());
  Multiplier(Engine::kTiles).multiply_transposed(embedding, directions_.window(), scores.window());
  add_bias(scores.window(), biases_);
  const std::span reference = scores.row(directions.rows);
  std::vector<float> distances(biases_.size());
  for (size_t r = 0; r < directions.rows; ++r) {
    Row& row = rows[first + r];
    if (choice_ == Choice::kHighest) row.output = index_of_largest(scores.row(r));
    if (choice_ == Choice::kFurthest) {
      for (size_t c = 0; c < distances.size(); ++c) distances[c] = std::abs(scores(r, c) - reference[c]);
      row.output = index_of_largest(distances);
    }
    row.value = scores(r, row.output);
    row.baseline = reference[row.output];
    std::ranges::copy(directions_.row(row.output), directions.row(r).begin());
  }
}

void Outputs::to_file_units(size_t first, ConstWindow embedding, Window directions) {
  Predictor predictor(*model_, task_, embedding.rows);
  const ConstWindow numbers = predictor.predict(embedding).scores;
  for (size_t r = 0; r < directions.rows; ++r) {
    Row& row = rows[first + r];
    const double run = row.value - row.baseline;
    const double offset = predictor.offsets().empty() ? 0 : predictor.offsets()[row.output];
    row.value = numbers(r, row.output) + offset;
    row.baseline = numbers(directions.rows, row.output) + offset;
    scale(directions.row(r), run == 0 ? 0 : static_cast<float>((row.value - row.baseline) / run));
  }
}

}  // namespace manywing
