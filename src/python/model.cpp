// What a trained model can do.
#include "answers/clusters.h"
#include "answers/predictor.h"
#include "answers/search.h"
#include "applying.h"
#include "evaluation/evaluator.h"
#include "kernels/cut_points.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

nb::object embed(const TrainedModel& model, const Data& data) {
  return to_numpy(without_gil([&](const Warn& warn) { return embed_rows(model, select(model, data, warn).rows); }),
                  model.dimensions());
}

nb::tuple predict(const TrainedModel& model, const Data& data, const std::string& task) {
  Prediction all =
      without_gil([&](const Warn& warn) { return predict_rows(model, select(model, data, warn).rows, task, warn); });
  const size_t outputs = all.columns.size();
  return nb::make_tuple(to_numpy(std::move(all.scores), outputs),
                        all.precise_values.empty() ? to_numpy(std::move(all.values), outputs)
                                                   : to_numpy(std::move(all.precise_values), outputs));
}

/// Every query has as many.
nb::tuple matches_to_numpy(const Matches& matches) {
  const size_t count = matches.front().size();
  std::vector<float> cosines;
  std::vector<std::int64_t> rows;
  for (const std::vector<Neighbour>& nearest : matches) {
    expect(nearest.size() == count, "every query finds as many rows");
    for (const Neighbour& one : nearest) {
      cosines.push_back(one.cosine);
      rows.push_back(static_cast<std::int64_t>(one.row));
    }
  }
  return nb::make_tuple(to_numpy(std::move(cosines), count), to_numpy(std::move(rows), count));
}

nb::tuple search(const TrainedModel& model, const Data& queries, const TrainedModel& for_gallery, const Data& gallery,
                 size_t count) {
  return matches_to_numpy(without_gil([&](const Warn& warn) {
    const auto [of_queries, of_gallery] = sides_of_search(model, for_gallery);
    const Vectors asked = SearchRows(model, select(model, queries, warn).rows, of_queries).all();
    return search_with_all(asked, SearchRows(for_gallery, select(for_gallery, gallery, warn).rows, of_gallery), count);
  }));
}

/// `stored` has the array "gallery".
nb::tuple search_vectors(const TrainedModel& model, const Data& queries, const Data& stored, size_t count) {
  return matches_to_numpy(without_gil([&](const Warn& warn) {
    const SearchRows gallery(SavedEmbedding(stored->open("/gallery")), std::nullopt);
    return search_with_all(SearchRows(model, select(model, queries, warn).rows).all(), gallery, count);
  }));
}

nb::object cluster(const TrainedModel& model, const Data& data, std::optional<size_t> clusters,
                   std::optional<double> resolution, const std::string& method, size_t seed) {
  const Groups groups = without_gil([&](const Warn& warn) {
    const std::scoped_lock lock(blas_mutex);
    return cluster_rows(model, select(model, data, warn).rows, {clusters, resolution, method, seed}, warn);
  });
  return to_numpy(std::vector<std::int64_t>(groups.begin(), groups.end()), 1);
}

std::string evaluate(const TrainedModel& model, const TrainedModel& for_gallery, const Data& data) {
  return without_gil([&](const Warn& warn) {
    const std::scoped_lock lock(blas_mutex);
    const Selection selection = select(model, data, warn, Purpose::kMeasure);
    const Evaluation result = evaluate_model(model, selection, {}, &for_gallery);
    require_figures(result, selection.rows);
    return metrics_json(result);
  });
}

TrainedModel variant(TrainedModel model, const Words& views, const Words& evaluation_overrides) {
  model.use_views(views, "views");
  if (!evaluation_overrides.empty()) model.settings = with_evaluation_overrides(model.settings, evaluation_overrides);
  return model;
}

TrainedModel allowing_shift(TrainedModel model) {
  model.allows_shift = true;
  return model;
}

TrainedModel on_device(TrainedModel model, const std::string& name) {
  model.use_device(device_named(name, "device"));
  return model;
}

TrainedModel load(const fs::path& path) {
  return without_gil([&](const Warn& warn) {
    const std::scoped_lock lock(files_mutex);
    TrainedModel model = load_model(path);
    for (const std::string& text : warnings_of_loaded(model, path)) warn(text);
    return model;
  });
}

void save(const TrainedModel& model, const fs::path& path) {
  const std::scoped_lock lock(files_mutex);
  save_model_safely(model, path);
}

nb::bytes to_bytes(const TrainedModel& model) {
  const Bytes bytes = without_gil([&](const Warn& /*warn*/) {
    const std::scoped_lock lock(files_mutex);
    return seal_hdf5(kModelFormat, [&](const Node& root) { write_model(model, root); });
  });
  return nb::bytes(bytes.data(), bytes.size());
}

TrainedModel from_bytes(const nb::bytes& pickled) {
  const Bytes bytes(pickled.c_str(), pickled.size());
  const GilRelease release;
  const std::scoped_lock lock(files_mutex);
  return read_model(unseal_hdf5(bytes, "The pickled model"));
}

/// These point into the model.
std::vector<Operation> operations(const TrainedModel& model) { return model.embedder(1)->operations(); }

Operation head(const TrainedModel& model, size_t task) {
  const LayerId layer = LayerId::head(model.settings.tasks.at(task).name);
  return {Operation::Kind::kDense,
          {},
          &model.parameters.at(layer, Role::kWeight),
          &model.parameters.at(layer, Role::kBias)};
}

/// Of an ordinal task, from minus to plus infinity. Any other has none.
std::vector<double> cut_points(const TrainedModel& model, size_t task) {
  const Parameter* stored = model.parameters.find(LayerId::head(model.settings.tasks.at(task).name), Role::kCutPoints);
  if (stored == nullptr) return {};
  const CutPoints cuts(stored->flat());
  std::vector<double> points{cuts.bounds(0).lower};
  for (size_t level = 0; level < cuts.levels(); ++level) points.push_back(cuts.bounds(level).upper);
  return points;
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<TrainedModel>(module, "Model")
      .def_static("load", load)
      .def_static("from_bytes", from_bytes)
      .def("save", save, WithoutGil())
      .def("to_bytes", to_bytes)
      .def("variant", variant)
      .def("allowing_shift", allowing_shift)
      .def("on_device", on_device, WithoutGil())
      .def("embed", embed)
      .def("predict", predict)
      .def("search", search)
      .def("search_vectors", search_vectors)
      .def("cluster", cluster, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg())
      .def("view_weights", &TrainedModel::view_weights)
      .def("evaluate", evaluate)
      .def_ro("settings", &TrainedModel::settings)
      .def_prop_ro("dimensions", &TrainedModel::dimensions)
      .def_prop_ro(
          "view_encodings", [](const TrainedModel& model) -> const auto& { return model.schema.views; })
      .def_prop_ro(
          "task_encodings", [](const TrainedModel& model) -> const auto& { return model.schema.tasks; })
      .def("predicting_tasks", predicting_tasks)
      .def("find_task", find_predicting_task)
      .def("operations", operations)
      .def("head", head)
      .def("cut_points", cut_points)
      .def("lasting_transforms", lasting_transforms)
      .def("has_label_sigmoids", &TrainedModel::has_label_sigmoids)
      .def("threshold", &TrainedModel::threshold);
}

}  // namespace manywing
