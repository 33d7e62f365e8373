#include "answers/predictor.h"
#include "answers/search.h"
#include "api/internals.h"
#include "evaluation/evaluator.h"
#include "manywing/evaluate.h"
#include "trained/model_file.h"

namespace manywing {

Model Model::load(const fs::path& path) { return Internals::wrap(load_model(path)); }

void Model::save(const fs::path& path) const { save_model_safely(*model_, path); }

Model Model::with_views(const Words& names) const {
  TrainedModel model = *model_;
  model.use_views(names, "with_views");
  return Internals::wrap(std::move(model));
}

Model Model::allowing_shift() const {
  TrainedModel model = *model_;
  model.allows_shift = true;
  return Internals::wrap(std::move(model));
}

Model Model::on_device(const std::string& name) const {
  TrainedModel model = *model_;
  model.use_device(device_named(name, "on_device"));
  return Internals::wrap(std::move(model));
}

size_t Model::dimensions() const { return model_->dimensions(); }

std::vector<float> Model::embed(const fs::path& data, const std::string& split) const {
  return embed(Data::open(data).split(split));
}

std::vector<float> Model::embed(const Data& data) const {
  return embed_rows(*model_, Internals::select(*this, data).rows);
}

Prediction Model::predict(const Data& data, const std::string& task) const {
  return predict_rows(*model_, Internals::select(*this, data).rows, task, Internals::warn);
}

std::vector<std::vector<Neighbour>> Model::search(const Data& queries, const Data& gallery, size_t count) const {
  const Vectors asked = SearchRows(*model_, Internals::select(*this, queries).rows).all();
  return search_with_all(asked, SearchRows(*model_, Internals::select(*this, gallery).rows), count);
}

std::string evaluate(const Model& model, const fs::path& data, const std::string& split) {
  return evaluate(model, Data::open(data).split(split));
}

std::string evaluate(const Model& model, const Data& data) {
  return metrics_json(evaluate_model(Internals::of(model), Internals::select(model, data, Purpose::kMeasure)));
}

}  // namespace manywing
