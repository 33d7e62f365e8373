#include "trained/trained_model.h"

#include "core/limits.h"
#include "core/text.h"
#include "kernels/engine_choice.h"

namespace manywing {

std::vector<size_t> TrainedModel::view_widths() const {
  std::vector<size_t> widths;
  for (const Encoding& view : schema.views) widths.push_back(view.width());
  return widths;
}

Figures TrainedModel::view_weights() const {
  Figures weights;
  for (const ViewSettings& view : settings.views) {
    if (const Parameter* own = parameters.find(LayerId::components(view.name), Role::kViewWeight))
      weights.emplace_back(view.name, own->flat().front());
  }
  return weights;
}

std::vector<ParameterShape> TrainedModel::shapes() const {
  Widths widths{view_widths(), {}};
  for (const Encoding& task : schema.tasks) widths.tasks.push_back(task.width());
  for (const Encoding& view : schema.views) widths.codings.push_back(view.coding_statistics());
  std::vector<ParameterShape> all = family_of(settings).shapes(settings, widths);
  size_t total = 0;
  for (const ParameterShape& shape : all) total += shape.rows * shape.columns;
  if (total > limits::kParameters) {
    refuse("The model would have {} parameters, and the limit is {}. Use smaller `hidden` sizes.", total,
           limits::kParameters);
  }
  return all;
}

void TrainedModel::reset_parameters() {
  const Key key = Key(settings.seed).with("parameters");
  for (const ParameterShape& shape : shapes()) parameters.set(shape.path(), shape.starting_values(key));
  parameters.set_all(inherited_values);
}

Engine TrainedModel::engine() const {
  return settings.precision == Precision::kBfloat16 ? bfloat16_engine().value_or(Engine::kTiles) : Engine::kTiles;
}

std::optional<std::string> TrainedModel::precision_warning() const {
  if (settings.precision != Precision::kBfloat16 || (gpu ? gpu->card().has_bfloat16 : is_bfloat16(engine())))
    return std::nullopt;
  if (gpu) return "This GPU has no instructions for bfloat16, so the products are in float32.";
  if (requested_engine()) return "MANYWING_KERNELS asks for float32, so precision = \"bfloat16\" has no effect.";
  return "This processor has no instructions for bfloat16, so the products are in float32.";
}

std::unique_ptr<Embedder> TrainedModel::embedder(size_t most_rows) const {
  return family_of(settings).embedder(settings, parameters, compute(most_rows));
}

BlockEmbedder TrainedModel::block_embedder(size_t most_rows) const {
  return BlockEmbedder([this, most_rows] { return embedder(std::min(most_rows, kEmbeddingBlock)); }, gpu);
}

std::vector<std::uint8_t> TrainedModel::members_for(const Split& rows, size_t first, size_t count) const {
  std::vector<std::uint8_t> members;
  for (size_t r = 0; r < count && rows.is_out_of_fold; ++r)
    members.push_back(schema.row_folds.at(rows.file_row(first + r)));
  return members;
}

std::unique_ptr<Task> TrainedModel::task(size_t index, Compute compute, WholeBatch batch,
                                         std::optional<size_t> longest_target) const {
  const auto make = has_label_sigmoids(index) ? make_logistic : make_task;
  return make({settings.tasks[index], parameters, dimensions(), schema.tasks[index].width(), compute, std::move(batch),
               view_widths(), longest_target, view_weights()});
}

size_t TrainedModel::find_view(const std::string& name, const std::string& flag) const {
  const Words own = names_in(settings.views);
  const auto found = std::ranges::find(own, name);
  if (found == own.end()) refuse("{}: the model has no view \"{}\". {}", flag, name, suggest(name, own));
  return static_cast<size_t>(found - own.begin());
}

void TrainedModel::require_rbm(const LayerId& layer) const {
  if (!settings.is_layered()) refuse("This needs an RBM, and model = \"{}\" has none.", name_of(settings.model));
  if (is_inherited(layer)) refuse("The layer {} was trained in {}. Use that run.", layer.path(), settings.init_from);
  if (settings.pretrain.epochs == 0)
    refuse("This needs an RBM, and the model was not pretrained. Train one with model = \"dbn\".");
  if (settings.finetune.epochs > 0 && !settings.finetune.freezes(layer)) {
    refuse(
        "Fine-tuning has overwritten the RBM {}. Use the run folder with its checkpoints (in Python, through "
        "load(run, pretrained=True)), or train with finetune.epochs = 0.",
        layer.path());
  }
}

void TrainedModel::use_device(Device device, size_t place_on_host) {
  if (device == Device::kCuda && !settings.is_layered())
    refuse("A GPU cannot run model = \"{}\". Use the device \"cpu\".", name_of(settings.model));
  gpu = device == Device::kCuda ? Gpu::open(place_on_host) : nullptr;
}

void TrainedModel::use_views(const Words& names, const std::string& flag) {
  const Words own = names_in(settings.views);
  for (Encoding& view : schema.views) view.is_withheld = !names.empty();
  for (const std::string& list : names) {
    for (const std::string& name : std::ranges::count(own, list) > 0 ? Words{list} : split_at(list, ',')) {
      schema.views[find_view(name, flag)].is_withheld = false;
    }
  }
}

Threshold TrainedModel::threshold(size_t task) const {
  const auto found = thresholds.find(settings.tasks[task].name);
  return found == thresholds.end() ? unfitted_threshold(task) : found->second;
}

}  // namespace manywing
