#include "explanation/explanation.h"

#include <cmath>
#include <numeric>

#include "answers/passes.h"
#include "core/text.h"
#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

size_t task_to_explain(const TrainedModel& model, const std::string& name) {
  if (!name.empty()) return find_predicting_task(model, name);
  const std::vector<size_t> tasks = predicting_tasks(model);
  Words names;
  for (const size_t t : tasks) names.push_back(model.settings.tasks[t].name);
  if (tasks.size() > 1) refuse("The model has the tasks {}. Name one with --task.", join(names));
  return tasks.front();
}

/// [rows x views]
Matrix by_view(const Attributor& attributor, const Matrix& attributions) {
  const std::vector<ExplainedColumn>& columns = attributor.columns();
  Matrix sums(attributions.rows(), columns.back().view + 1);
  for (size_t start = 0, end = 1; end <= columns.size(); ++end) {
    if (!columns[end - 1].is_absence) continue;
    for (size_t r = 0; r < sums.rows(); ++r)
      sums(r, columns[start].view) = sum(attributions.row(r).subspan(start, end - start));
    start = end;
  }
  return sums;
}

/// A block is summed by itself, so that many rows lose no more digits than a few.
void add_squares(const Matrix& values, size_t all_rows, std::span<float> means) {
  std::vector<float> sums(means.size());
  for (size_t r = 0; r < values.rows(); ++r) {
    for (size_t c = 0; c < sums.size(); ++c) sums[c] += values(r, c) * values(r, c);
  }
  add_scaled(sums, 1 / static_cast<float>(all_rows), means);
}

void turn_into_shares(std::span<float> values) {
  if (const float total = sum(values); total > 0) scale(values, 1 / total);
}

}  // namespace

Outputs outputs_for(const TrainedModel& model, const Split& rows, const ExplainRequest& request) {
  require_one_of("--by", request.by, {"class", "cluster"});
  if (rows.rows() == 0) refuse("{} has no rows.", rows.where());
  const bool names_task = !request.task.empty() || !request.output.empty();
  if (request.by == "cluster" || (request.by.empty() && !names_task && !model.settings.has_heads())) {
    if (names_task) refuse("--task and --output are for a task, and not for --by cluster.");
    const Groups clusters = cluster_rows(model, rows, request.clusters, [](const std::string& /*fewer than asked*/) {});
    return Outputs::of_clusters(embedding_of(model, rows).window(), clusters);
  }
  if (request.clusters.clusters || request.clusters.resolution)
    refuse("--clusters and --resolution need --by cluster.");
  const size_t task = task_to_explain(model, request.task);
  Outputs outputs = Outputs::of_task(model, task, request.output, rows.rows());
  if (request.by == "class" && !outputs.are_groups)
    refuse("--by class needs a task with several classes or labels, and no --output.");
  return outputs;
}

void require_reference(const Split& reference) {
  constexpr size_t kFewestRows = 10;
  if (reference.rows() >= kFewestRows) return;
  refuse(
      "A row is explained by how it differs from the mean of at least {} rows, and {} has {}. Give those as the "
      "reference.",
      kFewestRows, reference.where(), reference.rows());
}

std::vector<size_t> Importances::ranked(std::span<const float> values, size_t most) {
  std::vector<size_t> places(values.size());
  std::iota(places.begin(), places.end(), 0);
  if (most > 0) std::erase_if(places, [&](size_t place) { return !(values[place] > 0); });
  std::ranges::stable_sort(places, std::greater(), [&](size_t place) { return values[place]; });
  if (most > 0) places.resize(std::min(places.size(), most));
  return places;
}

Importances measure_importances(const Attributor& attributor, const Split& rows, Outputs& outputs, bool for_each_group,
                                const SharedWork& work) {
  const size_t columns = attributor.columns().size();
  const size_t groups = for_each_group && outputs.are_groups ? outputs.names.size() : 0;
  Importances all{std::vector<float>(attributor.columns().back().view + 1), std::vector<float>(columns),
                  std::vector<float>(groups), Matrix(groups, columns), Matrix(groups, columns)};
  attributor.for_each_block(rows, outputs.aim(), work, [&](const Attributor::Block& block) {
    add_squares(by_view(attributor, block.attributions), rows.rows(), all.of_views);
    add_squares(block.attributions, rows.rows(), all.of_columns);
    for (size_t r = 0; r < block.attributions.rows() && groups > 0; ++r) {
      const size_t group = outputs.rows[block.first + r].output;
      ++all.group_sizes[group];
      add_scaled(block.attributions.row(r), 1, all.attributions.row(group));
      add_scaled(block.differences.row(r), 1, all.differences.row(group));
    }
  });
  for (const std::span<float> sums : std::initializer_list<std::span<float>>{
           all.of_views, all.of_columns, all.group_sizes, all.attributions.flat(), all.differences.flat()})
    work.collective().sum(sums);
  turn_into_shares(all.of_views);
  turn_into_shares(all.of_columns);
  for (size_t group = 0; group < groups; ++group) {
    for (Matrix* sums : {&all.attributions, &all.differences})
      scale(sums->row(group), 1 / std::max(1.0F, all.group_sizes[group]));
  }
  return all;
}

Matrix attributions_of(const Attributor& attributor, const Split& rows, Outputs& outputs) {
  Matrix all(0, attributor.columns().size());
  all.reserve_rows(rows.rows());
  attributor.for_each_block(rows, outputs.aim(), {},
                            [&](const Attributor::Block& block) { all.append_rows(block.attributions.window()); });
  return all;
}

Matrix shares_of_cosines(const TrainedModel& model, const Attributor& attributor, const Split& first,
                         const Split& second) {
  if (first.rows() != second.rows())
    refuse("There are {} and {} rows, but each needs one match.", first.rows(), second.rows());
  const size_t views = model.schema.views.size();
  Matrix shares(first.rows(), views + 2);
  // Each side is explained with the other held still, and counts half.
  const auto add_side = [&](const Split& own, const Split& other) {
    Matrix units = embedding_of(model, other);
    const auto aim = [&](size_t start, ConstWindow embedding, Window directions) {
      for (size_t r = 0; r < directions.rows; ++r) {
        normalize(units.row(start + r));
        const float length = std::sqrt(dot(embedding.row(r), embedding.row(r)));
        affine(units.row(start + r), length > 0 ? 1 / (2 * length) : 0, 0, directions.row(r));
        shares(start + r, views) += dot(directions.row(r), embedding.row(directions.rows));
        shares(start + r, views + 1) += dot(directions.row(r), embedding.row(r));
      }
    };
    attributor.for_each_block(own, aim, {}, [&](const Attributor::Block& block) {
      const Matrix sums = by_view(attributor, block.attributions);
      for (size_t r = 0; r < sums.rows(); ++r) add_scaled(sums.row(r), 1, shares.row(block.first + r).first(views));
    });
  };
  add_side(first, second);
  add_side(second, first);
  return shares;
}

}  // namespace manywing
