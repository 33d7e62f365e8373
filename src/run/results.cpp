#include "answers/row_warnings.h"
#include "config/write.h"
#include "data/schema/batch_corrector.h"
#include "evaluation/evaluator.h"
#include "report/report.h"
#include "run/recorder.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

/// Returns whether the folder already had a model with these settings, which then takes the place of `model`.
bool keep_or_save(TrainedModel& model, RunFolder& folder, Console& console) {
  const std::optional<Node> file = folder.find_model();
  if (file && differences(read_description(*file).settings, model.settings).empty()) {
    model = read_model(*file);
    return true;
  }
  folder.withdraw_results();  // They must never stand beside another model.
  save_model(model, folder.model());
  console.say(fmt::format(
      "Wrote {}{}", folder.model().string(),
      model.epoch > 0 && !model.settings.is_topic_model() ? fmt::format(", from epoch {}", model.epoch) : ""));
  return false;
}

void write_report_unless_foreign(const RunFolder& folder, const Dataset& data, Console& console) {
  if (!kReportFile.may_replace(folder.report()))
    return console.warn(folder.report().string() + " is not a manywing report, so it is left as it is.");
  write_report(folder.path(), data, folder.report());
  console.say("Wrote " + folder.report().string());
}

}  // namespace

void check_evaluation_data(const TrainingSplits& partition, const TrainedModel& model, Collective& collective) {
  const std::string& relevance = model.settings.evaluate.relevance;
  std::vector<std::pair<Split, Encoding>> arrays;
  collective.together("opening the test rows", [&] {
    const bool has_test = partition.data.has("test");
    const Split last = has_test ? partition.data.split("test") : partition.whole;
    if (has_test) {
      for (const Encoding& view : model.schema.views) arrays.emplace_back(last, view);
      if (const std::string& key = model.settings.data.batch_key; !key.empty()) const RowBatches are_there(last, key);
      for (const Encoding& task : model.schema.tasks) {
        if (last.has(task.array)) arrays.emplace_back(last, task);
      }
    }
    if (relevance.empty()) return;
    arrays.emplace_back(last, relevance_encoding(relevance, {last}));
    if (has_test && model.settings.evaluate.gallery == Gallery::kTraining) {
      arrays.emplace_back(partition.whole, relevance_encoding(relevance, {last, partition.whole}));
    }
  });
  for (const auto& [split, encoding] : arrays) check_values(split, encoding, collective);
}

std::string write_results(TrainedModel& model, const TrainingSplits& partition, RunFolder* folder, Console& console,
                          Collective& collective) {
  if (collective.from_root("writing the model", [&] { return keep_or_save(model, *folder, console); })) {
    for (auto& [path, parameter] : model.parameters) collective.broadcast_values(parameter.flat());
  }
  for (const auto& [setting, value] : model.chosen)
    console.say(fmt::format("The validation rows chose {} = {}", setting, value));

  const SharedWork work(collective, &console);
  std::optional<Selection> test_rows;
  std::optional<Selection> validation_rows;
  work.on_all("opening the rows to evaluate", [&] {
    test_rows = partition.test();
    validation_rows = validation_of(partition, model.settings, model.schema);
    if (!test_rows || !work.is_root()) return;
    const Warn warn = [&](const std::string& text) { console.warn(text); };
    check_rows(model, *test_rows, Purpose::kMeasure, warn, OnShift::kWarn);
  });
  Evaluation validation;
  std::optional<Evaluation> test;
  if (test_rows) test = evaluate_model(model, *test_rows, work);
  // The baselines go with the figures that are shown.
  const bool has_test_tasks = test && !test->tasks.empty();
  if (validation_rows)
    validation =
        evaluate_rows(model, validation_rows->rows, has_test_tasks ? std::nullopt : validation_rows->training, work);
  if (!test) validation.mixing = measure_mixing(model, partition.whole, work);

  return collective.from_root("writing the results", [&] {
    std::string metrics = metrics_json(test, validation, &model);
    replace_if_changed(folder->metrics(), metrics);
    write_report_unless_foreign(*folder, partition.data, console);
    return metrics;
  });
}

}  // namespace manywing
