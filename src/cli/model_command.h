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
        {"--split", "NAME", "Its group of rows; a file without splits is taken whole", &split_}};
    all.insert(all.end(), own.begin(), own.end());
    return all;
  }

  TrainedModel load() {
    TrainedModel model = load_model(model_);
    if (data_.empty()) data_ = model.settings.data.file;
    return model;
  }

  std::string model_;
  std::string data_;
  std::string split_ = "test";
};

}  // namespace manywing
