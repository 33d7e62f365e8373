#include "training/dbn/task_loss.h"

#include "kernels/sampling.h"

namespace manywing {
namespace {

WholeBatch batch_of_all_ranks(const Context& context) {
  const Stream& stream = context.data.stream;
  const auto share = [&stream, &collective = context.collective,
                      starts = std::vector<size_t>(context.collective.size() + 1)](Matrix& all) mutable {
    for (size_t rank = 0; rank < starts.size(); ++rank)
      starts[rank] = stream.assignment().first_lane(rank) * all.columns();
    collective.share_slices(all.flat(), starts);
  };
  return {stream.first_lane(), stream.assignment().lanes() - stream.first_lane() - stream.lanes(), share};
}

}  // namespace

std::vector<Trainable> finetuned_arrays(const Context& context) {
  const Settings& settings = context.settings();
  std::vector<Trainable> arrays;
  const auto learn = [&](const LayerId& layer, double work) {
    if (settings.finetune.freezes(layer)) return;
    add_trainables(arrays, context.model.parameters, layer, {Role::kBias}, settings.finetune.learning_rate,
                   settings.finetune.weight_decay, work);
  };
  for (size_t v = 0; v < settings.views.size(); ++v) {
    for (size_t depth = 0; depth < settings.views[v].hidden.size(); ++depth) {
      // With a few entries a row, little but the update is left.
      const bool is_sparse = depth == 0 && context.data.training.views[v].values.is_sparse();
      learn(LayerId::of_view(settings.views[v].name, depth), is_sparse ? 0.3 : 1);
    }
  }
  for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth) learn(LayerId::joint(depth), 1);
  for (const TaskSettings& task : settings.tasks) {
    if (task.has_head()) learn(LayerId::head(task.name), 1);
  }
  return arrays;
}

TaskLoss::TaskLoss(const Context& context, bool apart)
    : context_(context),
      drops_views_(
          std::ranges::any_of(context.settings().views, [](const ViewSettings& view) { return view.drop_view > 0; })),
      network_(set_aside_frozen(), context.compute().most_rows),
      batch_(inputs_.size()),
      embedding_gradient_(network_.most_rows(), network_.dimensions()) {
  for (size_t t = 0; t < context.settings().tasks.size(); ++t) {
    targets_.emplace_back(context.data.training.targets[t], network_.most_rows());
    tasks_.push_back(context.model.task(t, context.compute(), apart ? WholeBatch() : batch_of_all_ranks(context)));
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
  all.for_each_layer([&](Layer& layer) { layer.frozen = settings.finetune.freezes(layer.id()); });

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

void TaskLoss::start_heads() {
  for (size_t t = 0; t < tasks_.size(); ++t) {
    const TaskSettings& task = context_.settings().tasks[t];
    if (!task.has_head() || context_.model.is_inherited(LayerId::head(task.name))) continue;
    tasks_[t]->start(column_statistics(context_.data.training.targets[t], context_.collective).mean,
                     context_.model.parameters);
  }
}

void TaskLoss::add_batch(const Batch& batch, std::optional<Noise> noise, GradientSum& gradient,
                         std::span<ExactSum> losses) {
  for (size_t v = 0; v < inputs_.size(); ++v) {
    Field& input = inputs_[v].gather(batch.shard_indices);
    if (noise) drop_out(input.values, input_dropout_[v], noise->with(0).with(v));
  }
  if (noise && drops_views_) drop_views(noise->with(2));
  for (size_t v = 0; v < inputs_.size(); ++v) batch_[v] = inputs_[v].batch().window();
  const auto dropout = static_cast<float>(context_.settings().finetune.dropout);
  const ConstWindow embedding = noise ? network_.forward(batch_, dropout, noise->with(1)) : network_.encode(batch_);
  const Window embedding_gradient = embedding_gradient_.top(embedding.rows);
  fill(embedding_gradient, 0);
  for (size_t t = 0; t < tasks_.size(); ++t) {
    tasks_[t]->add_loss(embedding, targets_[t].gather(batch.shard_indices).window(), losses[t]);
    tasks_[t]->backward(embedding, gradient, embedding_gradient);
  }
  network_.backward(batch_, embedding_gradient, gradient);
}

}  // namespace manywing
