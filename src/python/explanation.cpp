// Why a model answers as it does.
#include "applying.h"
#include "explanation/texts.h"

namespace manywing {
namespace {

/// What all three questions start from.
struct Subject {
  Subject(const TrainedModel& model, const Data& data, const Data& reference, const Warn& warn)
      : rows(select(model, data, warn).rows),
        attributor(model, checked(reference == data ? rows : select(model, reference, warn).rows)) {}

  static const Split& checked(const Split& reference) {
    require_reference(reference);
    return reference;
  }

  Split rows;
  Attributor attributor;
};

ExplainRequest request_of(const std::string& by, const std::string& task, const std::string& output,
                          std::optional<size_t> clusters, std::optional<double> resolution) {
  return {by, task, output, {.clusters = clusters, .resolution = resolution}};
}

/// As the command's JSON.
std::string explain(const TrainedModel& model, const Data& data, const Data& reference, const ExplainRequest& request,
                    size_t top) {
  return without_gil([&](const Warn& warn) {
    const std::scoped_lock lock(blas_mutex);
    const Subject subject(model, data, reference, warn);
    Outputs outputs = outputs_for(model, subject.rows, request);
    const Importances importances = measure_importances(subject.attributor, subject.rows, outputs, !request.by.empty());
    return importances_json(model, subject.attributor, outputs, importances, top);
  });
}

/// The view and the name of each column, the attributions, and each row's output with its baseline.
nb::tuple explain_rows(const TrainedModel& model, const Data& data, const Data& reference,
                       const ExplainRequest& request) {
  Words views;
  Words names;
  Outputs outputs;
  const Matrix attributions = without_gil([&](const Warn& warn) {
    const std::scoped_lock lock(blas_mutex);
    const Subject subject(model, data, reference, warn);
    for (const ExplainedColumn& column : subject.attributor.columns()) {
      views.push_back(model.settings.views[column.view].name);
      names.push_back(column.name);
    }
    outputs = outputs_for(model, subject.rows, request);
    return attributions_of(subject.attributor, subject.rows, outputs);
  });
  Words explained;
  std::vector<double> baselines;
  for (const Outputs::Row& row : outputs.rows) {
    explained.push_back(outputs.names[row.output]);
    baselines.push_back(row.baseline);
  }
  return nb::make_tuple(views, names, to_numpy(attributions.window()), explained, baselines);
}

nb::object explain_matches(const TrainedModel& model, const Data& data, const Data& reference, const Data& matches) {
  const Matrix shares = without_gil([&](const Warn& warn) {
    const Subject subject(model, data, reference, warn);
    return shares_of_cosines(model, subject.attributor, subject.rows, select(model, matches, warn).rows);
  });
  return to_numpy(shares.window());
}

}  // namespace

void bind_explanation(nb::module_& module) {
  nb::class_<ExplainRequest>(module, "ExplainRequest")
      .def_static("of", request_of, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("explain", explain);
  module.def("explain_rows", explain_rows);
  module.def("explain_matches", explain_matches);
}

}  // namespace manywing
