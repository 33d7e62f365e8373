#pragma once

#include "core/figures.h"
#include "data/batches/splits.h"
#include "kernels/cuda/gpu.h"
#include "kernels/processor.h"
#include "models/model_family.h"
#include "models/tasks/decision.h"
#include "models/tasks/task.h"

namespace manywing {

/// Everything that model.h5 holds.
struct TrainedModel {
  /// Nothing is known of the data yet, and there are no parameters.
  explicit TrainedModel(Settings resolved) : settings(std::move(resolved)), schema(settings) {}

  Settings settings;
  Schema schema;
  Parameters parameters;
  std::map<std::string, Threshold> thresholds;  ///< of the multilabel tasks
  Arrays imputer;                               ///< empty if it has none
  size_t epoch = 0;                             ///< the one that was kept

  /// The paths of the layers that came from `init_from`.
  Words inherited;
  /// Their arrays as they came. Only checkpoints keep these, for a run that has to start again.
  Parameters inherited_values;
  /// The settings that won on the validation rows, where several were tried.
  Figures chosen;
  /// Not stored. Whether rows that are grossly unlike the training rows get a warning in place of a refusal.
  bool allows_shift = false;
  /// Not stored. The GPU that embeds and searches for it, if any. `settings.device` says only where it is trained.
  std::shared_ptr<Gpu> gpu;

  bool is_inherited(const LayerId& layer) const { return std::ranges::count(inherited, layer.path()) > 0; }
  std::vector<size_t> view_widths() const;
  /// How much each view counts in the direct path, by its name. Empty without one.
  Figures view_weights() const;
  /// Refuses a model beyond the limit.
  std::vector<ParameterShape> shapes() const;
  /// Sets every array to its starting value. Arrays that exist keep their address.
  void reset_parameters();
  /// The tiles of its precision, or those of float32 on a processor without bfloat16.
  Engine engine() const;
  /// What to tell the user if that is not the precision that the settings ask for.
  std::optional<std::string> precision_warning() const;
  /// For blocks of up to `most_rows` rows. They refer to `parameters`.
  Compute compute(size_t most_rows) const { return {most_rows, Multiplier(engine())}; }
  std::unique_ptr<Embedder> embedder(size_t most_rows = kEmbeddingBlock) const;
  /// For up to `most_rows` at a time. Few rows need little memory set aside.
  BlockEmbedder block_embedder(size_t most_rows = kEmbeddingBlock) const;
  /// For its `embed` of some of the selected rows: the member that answers for each, if they are out of fold.
  std::vector<std::uint8_t> members_for(const Split& rows, size_t first, size_t count) const;
  size_t dimensions() const { return settings.joint.hidden.back(); }
  std::unique_ptr<Task> task(size_t index, Compute compute, WholeBatch batch = {},
                             std::optional<size_t> longest_target = {}) const;
  /// The weights of a task that has any.
  Layer head(size_t task) const { return {parameters, LayerId::head(settings.tasks[task].name), false, compute(0)}; }
  /// Whether it is a multilabel task with a sigmoid for each label. The papers' models have one softmax over them all
  /// (Tran et al., Eq. 13).
  bool has_label_sigmoids(size_t task) const {
    return settings.is_network() && settings.tasks[task].outcome() == Outcome::kLabelSet;
  }
  Threshold threshold(size_t task) const;
  Threshold unfitted_threshold(size_t task) const {
    return has_label_sigmoids(task) ? Threshold::fixed() : Threshold();
  }
  /// `flag` gave the name.
  size_t find_view(const std::string& name, const std::string& flag) const;
  /// Refuses a layer of a DBN whose weights are not those of its RBM.
  void require_rbm(const LayerId& layer) const;
  /// From now on it answers there. For a GPU, it opens that of the rank with this place on its host, or refuses.
  void use_device(Device device, size_t place_on_host = 0);
  /// From now on it reads only these views, and takes the others as absent. No names mean all. `flag` gave them.
  void use_views(const Words& names, const std::string& flag);
  Selection select(const Dataset& data, const std::string& split, Purpose purpose = Purpose::kApply) const {
    return select_rows(data, split, purpose, settings, schema);
  }
  /// The threads for a rank with so many cores. The last bits of OpenBLAS vary with their number.
  BlasThreads threads(size_t cores) const { return {settings.reproducible ? 1 : settings.threads, cores}; }
};

}  // namespace manywing
