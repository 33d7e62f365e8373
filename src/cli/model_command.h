#pragma once

#include "cli/command.h"

namespace manywing {

/// A verb that applies a model to one split of a data file.
class ModelCommand : public Command {
 protected:
  std::vector<Option> with_model_options(const std::vector<Option>& own) {
    std::vector<Option> all{{"MODEL", "MODEL.h5", "A model, a checkpoint or a run folder", &model_, true},
                            {"--data", "FILE.h5", "The data file", &data_, true},
                            {"--split", "NAME", "Its group of rows; a file without splits is taken whole", &split_}};
    all.insert(all.end(), own.begin(), own.end());
    return all;
  }

  std::string model_;
  std::string data_;
  std::string split_ = "test";
};

}  // namespace manywing
