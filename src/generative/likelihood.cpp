#include "generative/likelihood.h"

#include <nlohmann/json.hpp>

#include "answers/passes.h"
#include "core/limits.h"
#include "core/text.h"
#include "data/schema/block_reader.h"
#include "generative/whole_rows.h"

namespace manywing {
namespace {

/// What can be said of a whole row without Z.
struct RowScore {
  std::uint32_t index;
  float total;
  double log_weight;
  double baseline;
};

std::vector<RowScore> score_block(const RbmDensity& rbm, const Encoding& view, const Split& split,
                                  const std::string& where, size_t first, const Input& rows) {
  std::vector<RowScore> scores;
  Matrix row(1, rbm.columns());
  for (size_t r = 0; r < rows.values.rows(); ++r) {
    const std::optional<float> total = total_of_whole_row(view, rows, r);
    if (!total) continue;
    if (view.domain == Domain::kCount && !std::ranges::all_of(rows.values.values(r), fits_integer)) {
      refuse(
          "{} row {} has counts that are not whole after {}.transform, and so no likelihood. End that with \"round\".",
          where, split.file_row(first + r), view.key);
    }
    rows.values.copy_row(r, row.flat());
    scores.push_back({static_cast<std::uint32_t>(first + r), *total,
                      rbm.log_weights(row.window(), {&*total, 1}).front(),
                      rbm.base_log_likelihood(row.flat(), *total)});
  }
  return scores;
}

std::vector<RowScore> score_rows(const RbmDensity& rbm, const Encoding& view, const Split& split,
                                 const SharedWork& work) {
  std::string where;
  work.on_all("opening the rows", [&] { where = split.open(view.array)->where(); });
  const auto make = [&](size_t first, std::span<const Input> views) {
    Parcel parcel;
    pack(parcel.for_all, score_block(rbm, view, split, where, first, views.front()));
    return parcel;
  };
  std::vector<RowScore> all;
  in_row_blocks(split, {&view}, work, "scoring the rows", make,
                [&](size_t /*first*/, size_t /*count*/, const Parcel& parcel) {
                  std::ranges::copy(Unpacker(parcel.for_all).take<std::vector<RowScore>>(), std::back_inserter(all));
                });
  work.on_all("scoring the rows", [&] {
    if (all.empty()) refuse("{} has no row in which all cells of {} are known.", split.where(), view.array);
  });
  return all;
}

/// By rising totals.
std::vector<Stratum> strata_of(std::span<const RowScore> scores) {
  std::map<float, size_t> rows;
  for (const RowScore& score : scores) ++rows[score.total];
  std::vector<Stratum> strata;
  for (const auto& [total, count] : rows)
    strata.push_back({total, static_cast<double>(count) / static_cast<double>(scores.size())});
  return strata;
}

/// By how much the reverse chains' log Z exceeds `forward`, which has that of each stratum. Only a sample of the rows
/// starts a chain, and this varies far less between the rows than their likelihood does.
Estimate reverse_excess(const RbmDensity& rbm, const Encoding& view, const Split& split,
                        std::span<const RowScore> scores, std::span<const Stratum> strata,
                        std::span<const Estimate> forward, const Annealing& how, const SharedWork& work) {
  const std::vector<std::uint32_t> chosen = draw_rows(Key(how.seed).with("starts"), scores.size(), how.chains);
  std::vector<std::uint32_t> indices;
  for (const std::uint32_t place : chosen) indices.push_back(scores[place].index);
  OwnedInput rows;
  work.on_all("reading the rows", [&] { rows = read_field(split.select(indices), view); });

  // Where the rows are few, each starts several chains.
  RowStore starts(rbm.columns(), rows.values.is_sparse());
  std::vector<float> totals;
  for (size_t chain = 0; chain < how.chains; ++chain) {
    starts.append(rows.values.window(), chain % chosen.size());
    totals.push_back(scores[chosen[chain % chosen.size()]].total);
  }
  std::vector<double> excess = anneal_back(rbm, starts.window(), totals, how, work);
  for (size_t chain = 0; chain < excess.size(); ++chain)
    excess[chain] -=
        forward[std::ranges::lower_bound(strata, totals[chain], {}, &Stratum::total) - strata.begin()].value;
  return estimate_mean(excess);
}

}  // namespace

size_t LikelihoodRequest::check(const TrainedModel& model) const {
  if (annealing.chains < 2 || annealing.chains > limits::kChains)
    refuse("--chains is {}, but must be from 2 to {}.", annealing.chains, limits::kChains);
  if (annealing.steps < 1 || annealing.steps > limits::kChainSteps)
    refuse("--steps is {}, but must be from 1 to {}.", annealing.steps, limits::kChainSteps);
  const std::vector<ViewSettings>& views = model.settings.views;
  const size_t index = view.empty() ? 0 : model.find_view(view, "--view");
  if (view.empty() && views.size() > 1 && model.settings.is_layered())
    refuse("The model has the views {}. Name one with --view.", join(names_in(views)));
  model.require_rbm(LayerId::of_view(views[index].name));
  if (units_of(views[index].type).thurstonian != nullptr) {
    refuse(
        "views.{} has the type \"{}\", whose likelihood would take a sum or an annealing for each row. It is not "
        "offered.",
        views[index].name, name_of(views[index].type));
  }
  return index;
}

Words Likelihood::warnings() const {
  Words all;
  if (rows_left_out > 0) {
    all.push_back(fmt::format("Left out {}, where the view is absent, or has a missing cell or an unknown category.",
                              counted(rows_left_out, "row")));
  }
  if (annealed && std::abs(log_likelihood - annealed->reverse.value) > 1)
    all.emplace_back("The two estimates differ by more than 1. More steps bring them closer.");
  return all;
}

Likelihood measure_likelihood(const TrainedModel& model, const Selection& selection, const LikelihoodRequest& request,
                              const SharedWork& work) {
  size_t index = 0;
  std::vector<double> means;
  work.on_all("reading the training rows", [&] {
    index = request.check(model);
    means = summarize_whole_rows(model.schema.views[index], selection.training.value_or(selection.rows)).means;
  });
  const ViewSettings& settings = model.settings.views[index];
  const Encoding& view = model.schema.views[index];
  const RbmDensity rbm(model.parameters, LayerId::of_view(settings.name), units_of(settings.type), view.groups(),
                       means);

  const std::vector<RowScore> scores = score_rows(rbm, view, selection.rows, work);
  Likelihood result{settings.name, selection.name, scores.size(), selection.rows.rows() - scores.size()};
  double log_weight = 0;
  for (const RowScore& score : scores) {
    log_weight += score.log_weight / static_cast<double>(scores.size());
    result.baseline += score.baseline / static_cast<double>(scores.size());
  }

  const std::vector<Stratum> strata = strata_of(scores);
  if (!request.anneals && is_cheap_to_enumerate(rbm, strata.size())) {
    const std::vector<double> exact = enumerate(rbm, strata, work);
    for (size_t s = 0; s < strata.size(); ++s) result.log_partition += strata[s].share * exact[s];
    result.log_likelihood = log_weight - result.log_partition;
    return result;
  }
  const std::vector<Estimate> forward = anneal(rbm, strata, request.annealing, work);
  double error = 0;
  for (size_t s = 0; s < strata.size(); ++s) {
    result.log_partition += strata[s].share * forward[s].value;
    error = std::hypot(error, strata[s].share * forward[s].standard_error);
  }
  result.log_likelihood = log_weight - result.log_partition;
  const Estimate excess = reverse_excess(rbm, view, selection.rows, scores, strata, forward, request.annealing, work);
  result.annealed = {request.annealing, error, {result.log_likelihood - excess.value, excess.standard_error}};
  return result;
}

std::string likelihood_json(const Likelihood& result) {
  nlohmann::ordered_json object{{"format_version", 1},
                                {"view", result.view},
                                {"split", result.split},
                                {"rows", result.rows},
                                {"rows_left_out", result.rows_left_out},
                                {"method", result.annealed ? "annealing" : "enumeration"},
                                {"log_likelihood", result.log_likelihood},
                                {"log_partition", result.log_partition},
                                {"baseline_log_likelihood", result.baseline}};
  if (const auto& annealed = result.annealed) {
    object["standard_error"] = annealed->standard_error;
    object["reverse_log_likelihood"] = annealed->reverse.value;
    object["reverse_standard_error"] = annealed->reverse.standard_error;
    object["chains"] = annealed->settings.chains;
    object["steps"] = annealed->settings.steps;
  }
  return object.dump(2) + "\n";
}

}  // namespace manywing
