#include "training/dbn/task_loss.h"

#include "kernels/sampling.h"
#include "kernels/vectors.h"
#include "models/dbn.h"

namespace manywing {

bool is_frozen(const std::string& layer, const Words& freeze) {
  return std::ranges::any_of(freeze, [&](const std::string& part) { return (layer + "/").starts_with(part + "/"); });
}

TaskLoss::TaskLoss(const Context& context)
    : context_(context),
      heads_(context.model.heads(context.compute().most_rows)),
      drops_views_(
          std::ranges::any_of(context.settings().views, [](const ViewSettings& view) { return view.drop_view > 0; })) {
  const FinetuneSettings& settings = context.settings().finetune;
  const size_t rows = context.compute().most_rows;
  std::vector<Trainable> arrays;
  const auto learn = [&](const std::string& name) {
    add_trainables(arrays, context.model.parameters, name, {"weight", "bias"}, settings.learning_rate.value(),
                   settings.weight_decay.value());
  };
  Architecture architecture = set_aside_frozen();
  architecture.for_each_layer([&](const Layer& layer) {
    if (!layer.frozen) learn(layer.name());
  });
  for (const TaskSettings& task : context.settings().tasks) {
    if (type_of(task).has_head()) learn("tasks/" + task.name);
  }
  for (const Input& target : context.data.training.targets) targets_.emplace_back(target, rows);

  batch_.resize(inputs_.size());
  network_.emplace(std::move(architecture), rows);
  embedding_gradient_ = Matrix(rows, network_->dimensions());
  for (size_t v = 0; v < context.settings().views.size(); ++v) {
    // With a few entries a row, little but the update is left.
    if (context.data.training.views[v].values.is_sparse())
      set_work(arrays, "views/" + context.settings().views[v].name + "/0", 0.3);
  }
  gradient_ = context.gradient(std::move(arrays),
                               settings.optimizer == "cg" ? Context::Use::kFullBatch : Context::Use::kOptimizer);
  add_neighbour_losses();
}

void TaskLoss::add_neighbour_losses() {
  // Copies that learn apart send nothing between averages, so there a rank compares only its own rows.
  const bool is_local = gradient_->is_local();
  std::vector<size_t> first_rows{0};
  for (size_t rank = 1; rank <= context_.collective.size() && !is_local; ++rank)
    first_rows.push_back(context_.data.stream.deal().first_lane(rank));
  if (is_local) first_rows.push_back(context_.data.stream.lanes());
  neighbours_.resize(heads_.size());
  for (size_t t = 0; t < heads_.size(); ++t) {
    if (heads_[t]) continue;
    neighbours_[t].emplace(context_.settings().tasks[t], network_->dimensions(), context_.model.tasks[t].width(),
                           first_rows, is_local ? alone_ : context_.collective, context_.compute().multiplier);
  }
}

void TaskLoss::drop_views(Noise noise) {
  const std::vector<ViewSettings>& views = context_.settings().views;
  for (BatchBuffer& input : inputs_) input.batch().present.resize(noise.rows.size(), 1);
  for (size_t r = 0; r < noise.rows.size(); ++r) {
    const auto stays = [&](size_t v) {
      return inputs_[v].batch().present[r] != 0 && noise.key.uniform(noise.rows[r], v) >= views[v].drop_view;
    };
    bool any_stays = false;
    for (size_t v = 0; v < views.size(); ++v) any_stays = any_stays || stays(v);
    for (size_t v = 0; v < views.size() && any_stays; ++v) inputs_[v].batch().present[r] = stays(v) ? 1 : 0;
  }
}

Architecture TaskLoss::set_aside_frozen() {
  const Settings& settings = context_.settings();
  const std::vector<Input>& views = context_.data.training.views;
  const size_t rows = context_.compute().most_rows;
  Architecture all = dbn_architecture(settings, context_.model.parameters, context_.compute());
  all.for_each_layer([&](Layer& layer) { layer.frozen = is_frozen(layer.name(), settings.finetune.freeze); });

  if (!drops_views_ &&
      std::ranges::all_of(all.towers, [](const Stack& tower) { return tower.frozen_depth() == tower.layers.size(); })) {
    const size_t depth = all.joint.frozen_depth();
    const Input below = lower_.through({all.towers, all.joint.below(depth)}, views);
    inputs_.emplace_back(below, rows);
    input_dropout_.push_back(0);
    return {{{below.values.columns(), {}}}, all.joint.from(depth)};
  }
  for (size_t v = 0; v < views.size(); ++v) {
    Stack& tower = all.towers[v];
    const size_t depth = tower.frozen_depth();
    inputs_.emplace_back(lower_.through(tower.below(depth), views[v]), rows);
    tower = tower.from(depth);
    // The network itself drops the output of a tower that has no layers left.
    const double hidden_dropout = tower.layers.empty() ? 0 : settings.finetune.dropout;
    input_dropout_.push_back(static_cast<float>(depth == 0 ? settings.views[v].dropout : hidden_dropout));
  }
  return all;
}

Words TaskLoss::names() const {
  Words names;
  for (const TaskSettings& task : context_.settings().tasks) names.push_back(task.name);
  return names;
}

void TaskLoss::start_heads() {
  for (size_t t = 0; t < heads_.size(); ++t) {
    const std::string name = "tasks/" + context_.settings().tasks[t].name;
    if (!heads_[t] || context_.is_inherited(name)) continue;
    context_.start_bias(name + "/bias", context_.data.training.targets[t], heads_[t]->type().bias_for_mean);
  }
}

void TaskLoss::add_batch(const Batch& batch, std::optional<Noise> noise, std::span<ExactSum> losses) {
  for (size_t v = 0; v < inputs_.size(); ++v) {
    Field& input = inputs_[v].gather(batch.slots);
    if (noise) drop_out(input.values, input_dropout_[v], noise->with(0).with(v));
  }
  if (noise && drops_views_) drop_views(noise->with(2));
  for (size_t v = 0; v < inputs_.size(); ++v) batch_[v] = inputs_[v].batch().view();
  const auto dropout = static_cast<float>(context_.settings().finetune.dropout);
  const ConstView embedding = noise ? network_->forward(batch_, dropout, noise->with(1)) : network_->encode(batch_);
  const View embedding_gradient = embedding_gradient_.top(embedding.rows);
  fill(embedding_gradient, 0);
  for (size_t t = 0; t < heads_.size(); ++t) {
    const Input target = targets_[t].gather(batch.slots).view();
    if (heads_[t]) {
      heads_[t]->add_loss(embedding, target, losses[t]);
      heads_[t]->backward(embedding, *gradient_, embedding_gradient);
    } else {
      neighbours_[t]->add_loss(embedding, target, losses[t]);
      neighbours_[t]->backward(embedding_gradient);
    }
  }
  network_->backward(batch_, embedding_gradient, *gradient_);
  gradient_->end_batch();
}

std::optional<std::string> TaskLoss::divergence(std::span<const ExactSum> losses) const {
  const std::string remedy =
      fmt::format("Lower finetune.learning_rate (now {}), or scale the data down with a `transform`",
                  context_.settings().finetune.learning_rate.value());
  for (size_t t = 0; t < losses.size(); ++t) {
    if (!losses[t].is_finite())
      return fmt::format("the loss of the task {} is no longer finite. {}", names()[t], remedy);
  }
  for (const Trainable& array : gradient_->arrays()) {
    const float bound = array.name.ends_with("weight") ? kRunawayWeight : std::numeric_limits<float>::max();
    if (!all_within(array.values->flat(), bound)) return fmt::format("{} ran away. {}", array.name, remedy);
  }
  return std::nullopt;
}

}  // namespace manywing
