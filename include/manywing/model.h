#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "manywing/data.h"
#include "manywing/results.h"

namespace manywing {

struct TrainedModel;

/// A trained model. Using one needs no MPI. Faults in the input are thrown as InputError, and warnings go to stderr.
/// Several threads may use it at once on Data in memory. Only one thread at a time may fit, or use files.
class Model {
 public:
  /// Reads a model.h5, or a checkpoint.
  static Model load(const std::filesystem::path& path);
  /// Writes a model.h5. It refuses to replace a file that is not one.
  void save(const std::filesystem::path& path) const;
  /// A copy that reads only these views, and takes the others as absent. `save` still writes the whole model.
  Model with_views(const std::vector<std::string>& names) const;
  /// A copy that answers, with a warning, even for rows that are grossly unlike the training rows, as --allow-shift
  /// does.
  Model allowing_shift() const;
  /// A copy that embeds and searches on "cpu" or "cuda", as with --device.
  Model on_device(const std::string& name) const;

  std::size_t dimensions() const;
  /// The embeddings of a split's rows, which is chosen as by the command's --split: row-major, rows x dimensions().
  std::vector<float> embed(const std::filesystem::path& data, const std::string& split = "") const;
  /// Row-major, rows x dimensions().
  std::vector<float> embed(const Data& data) const;
  /// `task` is the NAME of a [tasks.NAME] table.
  Prediction predict(const Data& data, const std::string& task) const;
  /// For each row of `queries`, the `count` nearest rows of `gallery` by cosine, the nearest first. It is exact.
  std::vector<std::vector<Neighbour>> search(const Data& queries, const Data& gallery, std::size_t count) const;

 private:
  explicit Model(std::shared_ptr<const TrainedModel> model) : model_(std::move(model)) {}
  friend struct Internals;

  std::shared_ptr<const TrainedModel> model_;
};

}  // namespace manywing
