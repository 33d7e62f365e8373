#pragma once

#include "cli/table_options.h"
#include "run/pretrained.h"

namespace manywing {

/// The arguments of the verbs that apply a model to some rows.
struct ModelArguments {
  std::string model;
  Words data;
  std::string split;
  Words views;  ///< of the rows, or of the queries
  Words gallery_views;
  std::string dates;     ///< their order, in place of that of training
  ImportRequest tables;  ///< how `data` is written, if it is not HDF5
  std::string device;
  size_t place_on_host = 0;  ///< of this rank, which chooses its GPU
  bool allows_shift = false;
  bool gives_warnings = true;  ///< of several ranks, only the first does

  /// The model, the data and the way to read tables, around a verb's `own` options.
  std::vector<Option> around(const std::vector<Option>& own);
  /// For the verbs that write something for each row.
  std::vector<Option> for_rows(std::vector<Option> own);
  /// For the verbs whose work a GPU can do.
  Option device_option();
  /// For the verbs that search. There, saved vectors can stand in for the model.
  std::vector<Option> for_searching(std::vector<Option> own);

  TrainedModel load() const;
  /// For the verbs that can do with saved vectors.
  std::optional<TrainedModel> load_if_given() const;
  /// For the verbs that need the RBMs.
  Pretrained load_pretrained() const;

  /// One HDF5 file, or anything that `import` reads, in the shape of a model. No files mean the training file.
  Dataset open(const Words& files, const TrainedModel& user, Purpose purpose) const;
  /// The same for saved vectors, which come with no model.
  Dataset open_for(const std::string& array) const;
  /// The rows to use, after any warnings about them.
  Selection select(const TrainedModel& user, const Dataset& opened, const std::string& name,
                   Purpose purpose = Purpose::kApply) const;

  /// Refuses an output that is the model, or any file that these settings read arrays from.
  void require_not_read(const std::string& out, const Settings& settings, const Dataset& opened) const;
};

}  // namespace manywing
