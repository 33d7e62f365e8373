#pragma once

#include "data/batches/statistics.h"
#include "optimization/learner.h"
#include "trained/trained_model.h"
#include "training/training_data.h"

namespace manywing {

/// Of a stage that does not learn from the stream's batches.
struct OwnEpoch {
  size_t steps;
  size_t round_steps;  ///< between two looks at the clock and at the observers
  size_t rows;         ///< that its losses are summed over
};

/// What every stage works with.
struct Context {
  TrainedModel& model;
  TrainingData& data;
  Collective& collective;
  size_t threads = 1;  ///< of every rank, in a step
  Engine engine = Engine::kTiles;
  GpuUse steps_on{};

  const Settings& settings() const { return model.settings; }
  bool on_gpu() const { return steps_on.gpu != nullptr; }
  /// For the layers whose output is computed once, on several threads.
  Compute compute() const { return model.compute(data.stream.lanes()); }
  /// For up to `most_rows` rows of each batch.
  BatchBuffer buffer(const SharedRows& rows, size_t most_rows) const { return {data.feed, rows, most_rows}; }
  /// The factor on the rates of a stage of so many `epochs` in its table, at one of its steps.
  float annealing(Schedule schedule, size_t epochs, size_t step) const {
    if (schedule == Schedule::kConstant) return 1;
    return 1 - static_cast<float>(step) / static_cast<float>(settings().stretched(epochs) * data.stream.steps());
  }
  /// For a stage whose one step takes all rows.
  OwnEpoch full_batch() const { return {1, 1, data.stream.assignment().training_rows()}; }
  /// As the settings ask for it.
  Cooperation cooperation(size_t divided_among = 0) const {
    return {data.stream.assignment().first_lane(1),
            settings().reproducible,
            settings().parallel.shared_memory && !on_gpu(),
            settings().parallel.average_every > 1,
            threads,
            engine,
            settings().parallel.wire,
            static_cast<float>(settings().parallel.outer_momentum),
            divided_among,
            steps_on};
  }
};

struct Step {
  Batch batch;
  Noise noise;
  size_t number;           ///< from 0, over the stage's epochs
  float rate_factor = 1;   ///< on every learning rate
  bool ends_round = true;  ///< whether all ranks must have the same parameters and state afterwards

  Update update(float annealing = 1) const {
    return {number, batch.rows.size(), batch.global_rows, rate_factor, annealing, ends_round};
  }
};

/// One phase of training. The loop calls each function on all ranks.
class Stage {
 public:
  virtual ~Stage() = default;

  /// What its losses are called in the log.
  virtual Words loss_names() const = 0;
  /// If it has one, its steps come without a batch.
  virtual std::optional<OwnEpoch> own_epoch() const { return std::nullopt; }

  /// Sets starting values. Not called when the stage is resumed.
  virtual void begin() {}
  /// Learns from one batch, and adds this rank's rows to `losses`. It must not allocate.
  virtual void step(const Step& step, std::span<ExactSum> losses) = 0;
  /// Steps on a GPU may still be running. This waits for them, brings the parameters and the state back to the host,
  /// and adds the losses that `step` has not.
  virtual void settle(std::span<ExactSum> /*losses*/) {}
  /// `epoch` counts from 1.
  virtual void end_epoch(size_t /*epoch*/) {}
  virtual State state() = 0;

  // These three are for a stage that trains weights of its own, from which it makes the model's.
  /// Its figures for the epoch that has just ended.
  virtual std::optional<Figures> validation() { return std::nullopt; }
  /// Returns whether it has kept its weights as the best so far.
  virtual bool keep_as_best() { return false; }
  /// Makes the model's parameters from its best weights, and brings the root's `state` up to date.
  virtual void publish() {}

  /// If the numbers have run away: where, and the remedy. `losses` are those of all ranks so far in the epoch.
  virtual std::optional<std::string> divergence(std::span<const ExactSum> losses) const = 0;
};

/// A layer that contrastive divergence trains: an RBM, or a harmonium's wing.
struct LayerPlan {
  std::string name;   ///< in the log
  std::string table;  ///< of its learning rate
  LayerId id;
  ViewType type;
  std::vector<size_t> groups;
  double learning_rate;
  SharedRows shard;
  const Arrays* coding = nullptr;
  ColumnStatistics statistics{};

  /// Of the first layer over a view.
  static LayerPlan of_view(const Context& context, size_t index) {
    const ViewSettings& view = context.settings().views[index];
    const Encoding& encoding = context.model.schema.views[index];
    return {view.name,         encoding.key,       LayerId::of_view(view.name),        view.type,
            encoding.groups(), view.learning_rate, context.data.training.views[index], encoding.coding_statistics()};
  }

  bool is_real() const { return &units_of(type) == &kGaussianUnits; }

  void start_visible_bias(const Context& context) const {
    if (context.settings().pretrain.visible_bias != VisibleBias::kData) return;
    units_of(type).start_bias(statistics.mean, groups, context.model.parameters.at(id, Role::kVisibleBias).flat());
  }
};

/// No sound weight comes near this, and one that grows exponentially soon passes it.
inline constexpr float kRunawayWeight = 1e6F;

struct StagePlan {
  enum class Validation { kNone, kRetrieval, kSelection };

  std::string name;
  size_t layer;
  size_t epochs;
  /// What is measured on the validation rows after each epoch. With kSelection, the epoch may be the one that is kept.
  Validation validation;
  /// Stages are made one at a time, because they may hold a copy of the shard's size.
  std::function<std::unique_ptr<Stage>(const Context&)> make;
  /// Its rate falls to zero over its epochs. So given more, it starts again.
  bool anneals = false;
  /// If not, its tasks are measured only after its last epoch.
  bool predicts_midway = true;
  /// The settings that this stage tries, where stages compete. Only their last epochs do.
  Figures candidate{};
};

/// A step of a stage, with its batch. `key` is the stage's.
Step step_of(const Context& context, Key key, size_t epoch, size_t step, bool ends_round);

struct Plan {
  std::vector<StagePlan> stages;
  std::string select_key;  ///< the setting that gives `select`
  Selector select;
  size_t patience = 0;  ///< the selecting stage ends after so many epochs without a better one. 0 for never
};

Plan plan_layers(const TrainedModel& model);
Plan plan_harmonium(const TrainedModel& model);
Plan plan_topic_model(const TrainedModel& model);

/// It depends only on the settings, and on which layers are inherited.
inline Plan plan_training(const TrainedModel& model) {
  if (model.settings.is_topic_model()) return plan_topic_model(model);
  return model.settings.is_harmonium() ? plan_harmonium(model) : plan_layers(model);
}

}  // namespace manywing
