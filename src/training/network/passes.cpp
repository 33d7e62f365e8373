#include "training/network/passes.h"
#include "kernels/batch.h"

namespace manywing {
namespace {

class WholePass final : public Pass {
 public:
  WholePass(const FreeLayers& layers, const Context& context, size_t most_rows)
      : input_dropout_(layers.input_dropout),
        dropout_(static_cast<float>(context.settings().finetune.dropout)),
        network_(layers.members, most_rows),
        batch_(layers.inputs.size()) {
    for (const SharedRows& input : layers.inputs) buffers_.push_back(context.buffer(input, most_rows));
  }

  std::span<Input> gather(const Batch& batch, std::optional<Noise> noise) override {
    for (size_t v = 0; v < buffers_.size(); ++v) {
      OwnedInput& input = buffers_[v].gather(batch.places);
      batch_[v] = input.window();
      batch_[v].values =
          noisy_input(input.values, network_.code(v, input.values.window()), input_dropout_[v], v, noise);
    }
    return batch_;
  }

  ConstWindow forward(std::optional<Noise> noise) override {
    if (!noise) return network_.forward(batch_, 0, {Key(0), {}});
    return network_.forward(batch_, dropout_, noise->with(kLayerNoise));
  }

  void backward(Window embedding_gradient, GradientSum& gradient) override {
    network_.backward(batch_, embedding_gradient, gradient);
  }

 private:
  std::vector<BatchBuffer> buffers_;
  std::vector<float> input_dropout_;
  float dropout_;
  Ensemble network_;
  std::vector<Input> batch_;
};

}  // namespace

FreeLayers::FreeLayers(const Context& context)
    : members(member_architectures(context.settings(), context.model.parameters, context.compute())) {
  const Settings& settings = context.settings();
  for (Architecture& member : members)
    member.for_each_layer([&](Layer& layer) { layer.frozen = settings.finetune.freezes(layer.id()); });
  skip_frozen_layers(context);
  for (Architecture& member : members)
    member.for_each_layer([&](Layer& layer) { layer.multiplier = Multiplier(context.engine); });
}

void FreeLayers::skip_frozen_layers(const Context& context) {
  const Settings& settings = context.settings();
  const std::vector<SharedRows>& views = context.data.training.views;
  // One output must serve all members, and come straight from the view.
  const auto computed_once = [&](const Stack& tower) {
    return members.size() > 1 || tower.bins != nullptr ? 0 : tower.frozen_depth();
  };
  const auto is_frozen = [&](const Stack& tower) { return computed_once(tower) == tower.layers.size(); };
  Architecture& architecture = members.front();
  const bool keeps_all_views =
      !settings.drops_views() && std::ranges::all_of(settings.tasks, &TaskSettings::reads_array);
  if (keeps_all_views && std::ranges::all_of(architecture.towers, is_frozen)) {
    const size_t depth = architecture.joint.frozen_depth();
    inputs.push_back(output_of({architecture.towers, architecture.joint.below(depth)}, views, context.collective));
    input_dropout.push_back(0);
    architecture = {{{inputs[0]->columns(), {}}}, architecture.joint.from(depth)};
    return;
  }
  for (size_t v = 0; v < views.size(); ++v) {
    Stack& tower = architecture.towers[v];
    const size_t depth = computed_once(tower);
    inputs.push_back(output_of(tower.below(depth), views[v], context.collective));
    if (depth > 0) tower = tower.from(depth);
    // The network itself drops the output of a tower that has no layers left.
    const double hidden_dropout = tower.layers.empty() ? 0 : settings.finetune.dropout;
    input_dropout.push_back(static_cast<float>(depth == 0 ? settings.views[v].dropout : hidden_dropout));
  }
}

std::unique_ptr<Pass> make_whole_pass(const FreeLayers& layers, const Context& context, size_t most_rows) {
  return std::make_unique<WholePass>(layers, context, most_rows);
}

Rows noisy_input(RowStore& values, std::optional<Window> coded, float dropout, size_t view,
                 std::optional<Noise> noise) {
  if (noise && coded) batch::drop_out(*coded, dropout, noise->with(0).with(view));
  if (noise && !coded) batch::drop_out(values, dropout, noise->with(0).with(view));
  return coded ? Rows(*coded) : values.window();
}

PartPasses::PartPasses(Task& task, size_t parts, const MakePass& make_pass, const Context& context, size_t most_rows)
    : task_(&task),
      splitter_(task.splitter(most_rows)),
      views_(context.data.training.views.size()),
      embeddings_(most_rows, parts * context.model.dimensions()),
      embedding_gradients_(embeddings_) {
  for (size_t part = 0; part < parts; ++part) passes_.push_back(make_pass());
  for (const SharedRows& view : context.data.training.views)
    view_buffers_.push_back(context.buffer(view, embeddings_.rows()));
}

void PartPasses::add_batch(const Batch& batch, std::optional<Noise> noise, GradientSum& gradient, ExactSum& loss) {
  const Window embeddings = embeddings_.top(batch.rows.size());
  const Window embedding_gradients = embedding_gradients_.top(batch.rows.size());
  const size_t dimensions = embeddings.columns / passes_.size();
  const Noise deal = noise.value_or(Noise{Key(0), batch.rows}).with(passes_.size());
  for (size_t part = 0; part < passes_.size(); ++part) {
    const std::optional<Noise> own = noise ? std::optional(noise->with(part)) : std::nullopt;
    splitter_->keep_part(part, deal, passes_[part]->gather(batch, own));
    batch::copy(passes_[part]->forward(own), embeddings.slice_columns(part * dimensions, dimensions));
  }
  for (size_t v = 0; v < views_.size(); ++v) views_[v] = view_buffers_[v].gather(batch.places).window();
  task_->add_loss(embeddings, {splitter_->target_of(views_), {}}, loss);
  batch::fill(embedding_gradients, 0);
  task_->backward(embeddings, gradient, embedding_gradients);
  for (size_t part = 0; part < passes_.size(); ++part)
    passes_[part]->backward(embedding_gradients.slice_columns(part * dimensions, dimensions), gradient);
}

}  // namespace manywing
