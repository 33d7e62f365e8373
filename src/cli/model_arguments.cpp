#include "cli/model_arguments.h"

#include "inference/model_file.h"

namespace manywing {
namespace {

std::vector<Option> with_model_options(ModelArguments& arguments, bool needs_model, const std::vector<Option>& own) {
  std::vector<Option> all{
      {"MODEL", "MODEL.h5", "A model, a checkpoint or a run folder", &arguments.model, needs_model},
      {"--data", "FILE.h5", "The data file; by default, the one that the model was trained on", &arguments.data},
      {"--split", "NAME", "Its rows: train, validation, test or all. By default test, or else what the file has",
       &arguments.split}};
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

}  // namespace

std::vector<Option> ModelArguments::for_rows(std::vector<Option> own) {
  own.push_back({"--views", "A,B", "Use only these views; the file need not have the others", &views});
  return with_model_options(*this, true, own);
}

std::vector<Option> ModelArguments::for_searching(std::vector<Option> own) {
  own.push_back({"--query-views", "A,B", "Embed the queries from these views alone", &views});
  own.push_back({"--gallery-views", "A,B", "Embed the rows that are searched from these views alone", &gallery_views});
  return with_model_options(*this, false, own);
}

TrainedModel ModelArguments::load() const {
  TrainedModel loaded = load_model(model);
  if (fs::is_directory(model) && fs::exists(fs::path(model) / "log.jsonl") &&
      !fs::exists(fs::path(model) / "metrics.json")) {
    tell(fmt::format("manywing: warning: {} has not finished, so its model.h5 may be from an earlier end.", model));
  }
  return loaded;
}

void ModelArguments::require_not_read(const std::string& out, const Settings& settings, const Dataset& opened) const {
  Words arrays{settings.evaluate.relevance};
  for (const ViewSettings& view : settings.views) arrays.insert(arrays.end(), {view.array, view.mask});
  for (const TaskSettings& task : settings.tasks) arrays.insert(arrays.end(), {task.array, task.mask});
  require_distinct(out, {model_path(model), opened.source().file()});
  for (const std::string& name : Words{"train", "validation", "test", split}) {
    for (const std::string& array : arrays) require_distinct(out, {opened.file_of(name, array)});
  }
}

}  // namespace manywing
