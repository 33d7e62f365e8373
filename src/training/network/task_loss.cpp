#include "training/network/task_loss.h"

#include "kernels/batch.h"

namespace manywing {
namespace {

void note_sparse_input(const Context& context, const ShardRows& view, Trainable& weight) {
  const FinetuneSettings& settings = context.settings().finetune;
  if (!view.is_sparse()) return;
  weight.work = 0.3;  // With a few entries a row, little but the update is left.
  weight.most_entries = context.collective.largest(view.most_values(context.cooperation().most_rows));
  weight.is_updated_sparsely = settings.sparse_updates && settings.optimizer != Method::kConjugateGradients;
}

}  // namespace

std::vector<Trainable> finetuned_arrays(const Context& context) {
  const Settings& settings = context.settings();
  std::vector<Trainable> arrays;
  const auto learn = [&](const LayerId& layer, std::initializer_list<Role> biases = {Role::kBias}) {
    if (settings.finetune.freezes(layer)) return;
    add_trainables(arrays, context.model.parameters, layer, biases, settings.finetune.learning_rate,
                   settings.finetune.weight_decay);
  };
  const auto learn_tower = [&](size_t member, size_t v) {
    const ViewSettings& view = settings.views[v];
    for (size_t depth = 0; depth < view.hidden.size(); ++depth) {
      const size_t weight = arrays.size();
      learn(settings.layer_of(member, LayerId::of_view(view.name, depth)));
      if (depth == 0 && view.bins == 0 && arrays.size() > weight)
        note_sparse_input(context, *context.data.training.views[v], arrays[weight]);
    }
  };
  for (size_t member = 0; member < settings.members; ++member) {
    for (size_t v = 0; v < settings.views.size(); ++v) learn_tower(member, v);
    for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth)
      learn(settings.layer_of(member, LayerId::joint(depth)));
  }
  for (const TaskSettings& task : settings.tasks) {
    if (task.has_head()) learn(LayerId::head(task.name), {Role::kBias, Role::kCutPoints});
  }
  return arrays;
}

TaskLoss::TaskLoss(const Context& context, const MakePass& make_pass, Compute compute, const WholeBatch& whole_batch)
    : context_(context),
      had_(compute.most_rows, context.settings().views.size()),
      present_(had_.columns(), had_.rows()),
      embedding_gradient_(compute.most_rows, context.model.dimensions()) {
  for (const ViewSettings& view : context.settings().views) drop_rates_.push_back(view.drop_view);
  for (size_t t = 0; t < context.settings().tasks.size(); ++t) {
    // On a GPU, the targets of a batch are dense.
    const std::optional<size_t> longest = context.on_gpu() ? std::nullopt : context.data.longest_targets[t];
    tasks_.push_back(context.model.task(t, compute, whole_batch, longest));
    if (const size_t parts = context.settings().tasks[t].parts(); parts > 0) {
      parts_.try_emplace(t, *tasks_[t], parts, make_pass, context, compute.most_rows);
    } else {
      targets_.try_emplace(t, context.buffer(context.data.training.targets[t], compute.most_rows));
    }
  }
  if (!targets_.empty()) whole_rows_ = make_pass();
}

void TaskLoss::drop_views(Noise noise, std::span<Input> views) {
  const Window had = had_.top(noise.rows.size());
  batch::note_presence(views, had);
  batch::for_rows(had.rows, rules::DropViews{had, as_row(std::span(drop_rates_)), noise, present_.window()});
  for (size_t v = 0; v < views.size(); ++v) views[v].present = present_.row(v).first(noise.rows.size());
}

void TaskLoss::start_heads() {
  for (size_t t = 0; t < tasks_.size(); ++t) {
    const TaskSettings& task = context_.settings().tasks[t];
    if (!task.has_head() || context_.model.is_inherited(LayerId::head(task.name))) continue;
    tasks_[t]->start(column_statistics(*context_.data.training.targets[t], context_.collective).mean,
                     context_.model.parameters);
  }
}

void TaskLoss::add_batch(const Batch& batch, std::optional<Noise> noise, GradientSum& gradient,
                         std::span<ExactSum> losses) {
  if (!targets_.empty()) add_whole_rows(batch, noise, gradient, losses);
  if (noise) noise = noise->with(3);
  for (auto& [t, passes] : parts_) passes.add_batch(batch, noise, gradient, losses[t]);
}

void TaskLoss::add_whole_rows(const Batch& batch, std::optional<Noise> noise, GradientSum& gradient,
                              std::span<ExactSum> losses) {
  const std::span<Input> views = whole_rows_->gather(batch, noise);
  if (noise && context_.settings().drops_views()) drop_views(noise->with(2), views);
  const ConstWindow embedding = whole_rows_->forward(noise);
  const Window embedding_gradient = embedding_gradient_.top(embedding.rows);
  batch::fill(embedding_gradient, 0);
  for (auto& [t, target] : targets_) {
    tasks_[t]->add_loss(embedding, target.gather(batch.places).window(), losses[t]);
    tasks_[t]->backward(embedding, gradient, embedding_gradient);
  }
  whole_rows_->backward(embedding_gradient, gradient);
}

}  // namespace manywing
