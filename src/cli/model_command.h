#pragma once

#include "cli/command.h"
#include "inference/model_file.h"

namespace manywing {

/// A verb that applies a model to one split of a data file.
class ModelCommand : public Command {
 protected:
  /// Where they are not `required`, saved embeddings can stand in for the model.
  std::vector<Option> with_model_options(const std::vector<Option>& own, bool required = true) {
    std::vector<Option> all{
        {"MODEL", "MODEL.h5", "A model, a checkpoint or a run folder", &model_, required},
        {"--data", "FILE.h5", "The data file; by default, the one that the model was trained on", &data_},
        {"--split", "NAME",
         "Its group of rows: by default test, or train if it has no test. A file without splits is taken whole",
         &split_}};
    all.insert(all.end(), own.begin(), own.end());
    return all;
  }

  /// For the verbs that search.
  std::vector<Option> with_view_options(std::vector<Option> own) {
    own.push_back({"--query-views", "A,B", "Embed the queries from these views alone", &query_views_});
    own.push_back(
        {"--gallery-views", "A,B", "Embed the rows that are searched from these views alone", &gallery_views_});
    return with_model_options(own, false);
  }

  TrainedModel load() {
    TrainedModel model = load_model(model_);
    if (data_.empty()) data_ = model.settings.data.file;
    return model;
  }

  static Split open_split(const DataFile& file, const std::string& name) {
    return file.split(name_or_default(file, name));
  }
  static std::string name_or_default(const DataFile& file, const std::string& name) {
    return !name.empty() ? name : file.has("test") || !file.has("train") ? "test" : "train";
  }

  /// The files that the model reads: its own, the data file, and those beside that which its arrays name.
  std::vector<std::string> files_read(const Settings& settings) const {
    std::vector<std::string> files{model_path(model_), data_};
    const auto add = [&](const std::string& array) {
      for (const char* split : {"train", "validation", "test"}) {
        std::string file = array.substr(0, array.find(':'));
        if (const size_t at = file.find("{split}"); at != std::string::npos) file.replace(at, 7, split);
        if (array.find(':') != std::string::npos) files.push_back(fs::path(data_).parent_path() / file);
      }
    };
    for (const ViewSettings& view : settings.views) add(view.array);
    for (const TaskSettings& task : settings.tasks) add(task.array);
    add(settings.evaluate.relevance);
    return files;
  }

  std::string model_;
  std::string data_;
  std::string split_;
  Words query_views_;
  Words gallery_views_;
};

}  // namespace manywing
