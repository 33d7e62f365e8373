#pragma once

#include "cli/command.h"
#include "inference/trained_model.h"

namespace manywing {

/// The arguments of the verbs that apply a model to some rows of a data file.
struct ModelArguments {
  std::string model;
  std::string data;
  std::string split;
  Words views;  ///< of the rows, or of the queries
  Words gallery_views;

  /// For the verbs that write something for each row.
  std::vector<Option> for_rows(std::vector<Option> own);
  /// For the verbs that search. There, saved vectors can stand in for the model.
  std::vector<Option> for_searching(std::vector<Option> own);

  TrainedModel load() const;
  Dataset open_data(const Settings& settings) const { return Dataset::open(data.empty() ? settings.data.file : data); }
  /// Refuses an output that is the model, or any file that these settings read arrays from.
  void require_not_read(const std::string& out, const Settings& settings, const Dataset& opened) const;
};

}  // namespace manywing
