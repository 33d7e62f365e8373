// The likelihood of a model's RBMs, samples from it, and filling in what is missing.
#include "answers/filled_rows.h"
#include "applying.h"
#include "generative/likelihood.h"
#include "generative/sampler.h"
#include "run/pretrained.h"

namespace manywing {
namespace {

TrainedModel load_run_or_model(const fs::path& path) {
  return without_gil([&](const Warn& warn) {
    const std::scoped_lock lock(files_mutex);
    Pretrained loaded = load_pretrained(path);
    for (const std::string& text : loaded.warnings) warn(text);
    return std::move(loaded.model);
  });
}

std::string likelihood(const TrainedModel& model, const Data& data, const std::string& view, bool anneals,
                       size_t chains, size_t steps, size_t seed) {
  return without_gil([&](const Warn& warn) {
    const std::scoped_lock lock(blas_mutex);
    const Selection selection = model.select(Dataset(data), "", Purpose::kMeasure);
    check_rows(model, selection, Purpose::kApply, warn);
    const Likelihood result = measure_likelihood(model, selection, {view, anneals, {chains, steps, seed}});
    for (const std::string& text : result.warnings()) warn(text);
    return likelihood_json(result);
  });
}

/// All cells of some views, by their names.
using AllCells = std::map<std::string, Cells>;

AllCells collect(const ViewRows& rows) {
  AllCells all;
  for (const ViewRows::Output& output : rows.outputs()) all[output.name].columns = output.decoder.columns();
  rows.run({}, [&](size_t /*first*/, const std::vector<Cells>& views) {
    for (size_t i = 0; i < views.size(); ++i) {
      Cells& cells = all[rows.outputs()[i].name];
      std::ranges::copy(views[i].numbers, std::back_inserter(cells.numbers));
      std::ranges::copy(views[i].texts, std::back_inserter(cells.texts));
    }
  });
  return all;
}

/// For each view its numbers, or else its texts and their number of columns.
nb::dict to_dict(AllCells&& all) {
  nb::dict result;
  for (auto& [name, cells] : all)
    result[name.c_str()] = cells.texts.empty() ? to_numpy(std::move(cells.numbers), cells.columns)
                                               : nb::make_tuple(cells.texts, cells.columns);
  return result;
}

nb::dict sample(const TrainedModel& model, const std::optional<Data>& given, const std::optional<Data>& examples,
                size_t rows, const std::string& view, size_t steps, size_t seed, bool means) {
  return to_dict(without_gil([&](const Warn& warn) {
    const std::optional<Split> split = given ? std::optional(select(model, *given, warn).rows) : std::nullopt;
    std::unique_lock files(files_mutex);  // The totals of counts may come from the training file.
    const Sampler sampler(model, {rows, view, steps, seed, means}, split,
                          examples ? std::optional(Dataset(*examples)) : std::nullopt);
    files.unlock();
    for (const std::string& text : sampler.warnings()) warn(text);
    return collect(sampler);
  }));
}

Arrays fit_afterwards(const TrainedModel& model) {
  const std::scoped_lock lock(files_mutex, blas_mutex);
  return fit_imputer_afterwards(model.settings, model.schema);
}

nb::dict impute(const TrainedModel& model, const Data& data, bool means) {
  return to_dict(without_gil([&](const Warn& warn) {
    const Split rows = select(as_imputer_reads(model), data, warn).rows;
    const Arrays fitted = model.imputer.empty() ? fit_afterwards(model) : Arrays();
    const FilledRows filled(model, model.imputer.empty() ? fitted : model.imputer, {.means = means}, rows);
    AllCells all = collect(filled);
    for (const std::string& text : filled.warnings()) warn(text);
    return all;
  }));
}

}  // namespace

void bind_generative(nb::module_& module) {
  const nb::arg next;
  const auto optional = nb::arg().none();
  module.def("load_pretrained", load_run_or_model);
  module.def("likelihood", likelihood);
  module.def("impute", impute);
  module.def("sample", sample, next, optional, optional, next, next, next, next, next);
}

}  // namespace manywing
