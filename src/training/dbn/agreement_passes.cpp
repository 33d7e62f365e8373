#include "training/dbn/agreement_passes.h"

namespace manywing {

AgreementPasses::AgreementPasses(const FreeLayers& layers, const Context& context, Compute compute)
    : views_(layers.inputs.size()),
      likeness_(context.model.view_widths(), compute.most_rows),
      embeddings_(compute.most_rows, kParts * context.model.dimensions()),
      embedding_gradients_(embeddings_) {
  for (size_t part = 0; part < kParts; ++part) {
    passes_.emplace_back(layers, context, compute);
    dealers_.emplace_back(views_.size(), embeddings_.rows());
  }
  for (const SharedRows& view : context.data.training.views)
    view_buffers_.push_back(context.buffer(view, embeddings_.rows()));
}

void AgreementPasses::add_batch(Task& task, const Batch& batch, std::optional<Noise> noise, GradientSum& gradient,
                                ExactSum& loss) {
  const Window embeddings = embeddings_.top(batch.rows.size());
  const Window embedding_gradients = embedding_gradients_.top(batch.rows.size());
  const size_t dimensions = embeddings.columns / kParts;
  const Noise deal = noise.value_or(Noise{Key(0), batch.rows}).with(kParts);
  for (size_t part = 0; part < kParts; ++part) {
    const std::optional<Noise> own = noise ? std::optional(noise->with(part)) : std::nullopt;
    dealers_[part].keep_part(part, deal, passes_[part].gather(batch, own));
    copy(passes_[part].forward(own), embeddings.slice_columns(part * dimensions, dimensions));
  }
  for (size_t v = 0; v < views_.size(); ++v) views_[v] = view_buffers_[v].gather(batch.places).window();
  task.add_loss(embeddings, {likeness_.of(views_), {}}, loss);
  fill(embedding_gradients, 0);
  task.backward(embeddings, gradient, embedding_gradients);
  for (size_t part = 0; part < kParts; ++part)
    passes_[part].backward(embedding_gradients.slice_columns(part * dimensions, dimensions), gradient);
}

}  // namespace manywing
