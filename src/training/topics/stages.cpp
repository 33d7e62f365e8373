#include "kernels/threads.h"
#include "training/classifier.h"
#include "training/topics/first_topics.h"

namespace manywing {
namespace {

std::vector<ViewMoments> moments_of(const Context& context) {
  std::vector<ViewMoments> moments;
  for (size_t v = 0; v < context.settings().views.size(); ++v) {
    auto [mean, deviation] = column_statistics(*context.data.training.views[v], context.collective);
    moments.push_back({std::move(mean), std::move(deviation), context.model.schema.views[v].groups()});
  }
  return moments;
}

/// Variational EM. An epoch infers the posterior of every row, sums their statistics over the ranks, and maximises. Its
/// loss is the negated bound before that last step.
class EmStage final : public Stage {
 public:
  explicit EmStage(const Context& context)
      : context_(context),
        moments_(moments_of(context)),
        state_size_(posterior_state_size(context.settings(), context.model.view_widths())),
        states_(context.data.stream.lanes(), context.data.stream.steps() * state_size_) {
    const TopicStatistics statistics(context.settings(), moments_, context.data.stream.assignment().training_rows());
    workers_.resize(context.threads, {TopicModel(context.settings(), context.model.parameters), statistics});
  }

  Words loss_names() const override { return {"bound"}; }
  std::optional<OwnEpoch> own_epoch() const override { return context_.full_batch(); }

  void begin() override {
    workers_.front().statistics.start(context_.model.parameters);
    const FirstTopics first(context_, moments_);
    const size_t topics = context_.model.dimensions();
    learn([&](const TopicModel& model, std::span<const Input> views, size_t r, std::uint32_t /*file_row*/) {
      Posterior sure{0, std::vector<double>(topics)};
      sure.proportions[first.topic_of(views, r)] = 1;
      for (size_t i = 0; i < model.items().size(); ++i)
        std::ranges::copy(sure.proportions, std::back_inserter(sure.shares));
      return sure;
    });
  }

  void step(const Step& step, std::span<ExactSum> losses) override {
    losses.front().add(
        learn([&](const TopicModel& model, std::span<const Input> /*views*/, size_t /*r*/, std::uint32_t file_row) {
          // A fresh start can leave a poor optimum, and going on from the last posterior cannot lower the bound.
          Posterior best = model.infer();
          if (state_size_ == 0) return best;
          const std::span state = state_of(file_row);
          if (step.number > 0) {
            Posterior continued = model.infer(state);
            if (continued.bound > best.bound) best = std::move(continued);
          }
          std::ranges::copy(best.state, state.begin());
          return best;
        }));
  }

  State state() override {
    State state;
    if (state_size_ > 0) state.per_lane["posteriors"].push_back(states_.window());
    return state;
  }

  std::optional<std::string> divergence(std::span<const ExactSum> losses) const override {
    if (losses.front().is_finite()) return std::nullopt;
    return "the bound is not finite. Scale the data down with a `transform`";
  }

 private:
  struct Worker {
    TopicModel model;
    TopicStatistics statistics;
    ExactSum loss{};
  };
  using Infer = std::function<Posterior(const TopicModel&, std::span<const Input>, size_t, std::uint32_t)>;

  std::span<float> state_of(std::uint32_t file_row) {
    const Stream& stream = context_.data.stream;
    const RowAssignment::Entry entry = stream.assignment().of(file_row);
    return states_.row(entry.lane - stream.first_lane()).subspan(entry.index_in_lane * state_size_, state_size_);
  }

  /// An E step with `infer`, and an M step. Returns the loss of this rank's rows.
  ExactSum learn(const Infer& infer) {
    for (Worker& worker : workers_) {
      worker.model.prepare();
      worker.loss = {};
      std::ranges::fill(worker.statistics.sums(), 0);
    }
    context_.collective.together("inferring the topics", [&] {
      context_.data.for_each_block([&](std::span<const Input> views, std::span<const std::uint32_t> rows) {
        in_parallel(rows.size(), workers_.size(), [&](size_t thread, size_t r) {
          const FlushSubnormals on_every_thread_alike;
          auto& [model, statistics, loss] = workers_[thread];
          model.take_row(views, r);
          const Posterior posterior = infer(model, views, r, rows[r]);
          statistics.add(model, posterior);
          loss.add(-posterior.bound);
        });
      });
    });
    Worker& all = workers_.front();
    const std::span sums = all.statistics.sums();
    for (Worker& other : std::span(workers_).subspan(1)) {
      std::ranges::transform(sums, other.statistics.sums(), sums.begin(), std::plus());
      all.loss.add(other.loss);
    }
    context_.collective.sum(sums);
    all.statistics.maximize(context_.model.parameters);
    return all.loss;
  }

  Context context_;
  std::vector<ViewMoments> moments_;
  size_t state_size_;
  Matrix states_;  ///< a row for each lane, with the state of each of its rows' posteriors
  std::vector<Worker> workers_;
};

/// Its one step solves the SVM on the finished topics.
class ClassifierStage final : public Stage {
 public:
  ClassifierStage(const Context& context, double c1, double c2) : context_(context), c1_(c1), c2_(c2) {}

  Words loss_names() const override { return {context_.settings().tasks.front().name + "/hinge"}; }
  std::optional<OwnEpoch> own_epoch() const override { return context_.full_batch(); }
  State state() override { return {}; }
  std::optional<std::string> divergence(std::span<const ExactSum> /*losses*/) const override { return std::nullopt; }

  void step(const Step& /*step*/, std::span<ExactSum> losses) override {
    BlockEmbedder embedder = context_.model.block_embedder();
    std::vector<OwnedInput> spaces;
    losses.front().add(fit_classifier(context_, c1_, c2_, [&](size_t block) {
      Matrix topics;
      context_.collective.together("inferring the topics",
                                   [&] { topics = embedder.embed(context_.data.views_in(block, spaces)); });
      return topics;
    }));
  }

 private:
  Context context_;
  double c1_;
  double c2_;
};

}  // namespace

Plan plan_topic_model(const TrainedModel& model) {
  using Validation = StagePlan::Validation;
  const Settings& settings = model.settings;
  const StagePlan em{"topics", 0, settings.pretrain.epochs,
                     settings.tasks.empty() ? Validation::kSelection : Validation::kRetrieval,
                     [](const Context& context) { return std::make_unique<EmStage>(context); }};
  Plan plan{{em}, "harmonium.select", Selector::kLast};
  const auto plan_classifier = [](double c1, double c2) {
    return StagePlan{"classifier", 0, 1, Validation::kSelection,
                     [=](const Context& context) { return std::make_unique<ClassifierStage>(context, c1, c2); }};
  };
  if (!settings.tasks.empty()) add_candidates(settings.harmonium, plan_classifier, plan);
  return plan;
}

}  // namespace manywing
