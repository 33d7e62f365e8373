#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace manywing {

struct TrainedModel;

/// A trained model. Using one needs no MPI. Faults in files are thrown as InputError.
class Model {
 public:
  /// Reads a model.h5, or a checkpoint.
  static Model load(const std::filesystem::path& path);

  std::size_t dimensions() const;
  /// The embeddings of a split's rows: row-major, rows x dimensions(). A file without splits is taken whole.
  std::vector<float> embed(const std::filesystem::path& data, const std::string& split = "test") const;

 private:
  explicit Model(std::shared_ptr<const TrainedModel> model) : model_(std::move(model)) {}
  friend std::string evaluate(const Model& model, const std::filesystem::path& data, const std::string& split);

  std::shared_ptr<const TrainedModel> model_;
};

}  // namespace manywing
