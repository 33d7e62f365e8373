#include "models/harmonium/topics.h"

namespace manywing {
namespace {

std::vector<ParameterShape> shapes(const Settings& settings, const Widths& widths) {
  constexpr double kSmall = 0.01;
  const size_t topics = settings.joint.hidden.value().front();
  std::vector<ParameterShape> all;
  const auto add_wing = [&](const std::string& name, size_t columns) {
    all.push_back({name + "/weight", columns, topics, kSmall});
    all.push_back({name + "/visible_bias", 1, columns, 0});
  };
  for (size_t v = 0; v < settings.views.size(); ++v) {
    const std::string wing = "views/" + settings.views[v].name + "/0";
    add_wing(wing, widths.views[v]);
    if (type_of(settings.views[v]).domain == Domain::kReal) all.push_back({wing + "/sigma", 1, widths.views[v], 0});
  }
  for (size_t t = 0; t < settings.tasks.size(); ++t) {
    const std::string task = "tasks/" + settings.tasks[t].name;
    all.push_back({task + "/weight", topics, widths.tasks[t], variant_of(settings).has_hinge ? 1.0 : 0.0});
    all.push_back({task + "/bias", 1, widths.tasks[t], 0});
    if (variant_of(settings).has_label_wing) add_wing(task + "/wing", widths.tasks[t]);
  }
  return all;
}

std::unique_ptr<Encoder> encoder(const Settings& settings, const Arrays& parameters, Compute compute) {
  return std::make_unique<Topics>(settings, parameters, compute);
}

}  // namespace

const ModelKind kDwhKind{"dwh", shapes, encoder};
const ModelKind kTwhKind{"twh", shapes, encoder};
const ModelKind kMmhKind{"mmh", shapes, encoder};
const ModelKind kMmtwhKind{"mmtwh", shapes, encoder};

HarmoniumVariant variant_of(const Settings& settings) {
  const ModelKind* kind = &kind_of(settings);
  return {kind == &kTwhKind || kind == &kMmtwhKind, kind == &kMmhKind || kind == &kMmtwhKind};
}

Topics::Topics(const Settings& settings, const Arrays& parameters, Compute compute)
    : multiplier_(compute.multiplier), topics_(compute.most_rows, settings.joint.hidden.value().front()) {
  for (const ViewSettings& view : settings.views)
    weights_.push_back(&parameters.at("views/" + view.name + "/0/weight"));
  for (const TaskSettings& task : settings.tasks) {
    scores_ = Matrix(compute.most_rows, parameters.at("tasks/" + task.name + "/weight").columns());
  }
}

ConstView Topics::encode(std::span<const Input> views) {
  const View topics = topics_.top(views.front().values.rows());
  for (size_t v = 0; v < views.size(); ++v) {
    multiplier_.multiply(views[v].values, weights_[v]->view(), topics, v == 0 ? Write::kReplace : Write::kAdd);
  }
  return topics;
}

void Topics::add_hinge(std::span<const Input> views, const Input& labels, const Matrix& classifier, float weight,
                       GradientSum& gradient, ExactSum& loss) {
  const View scores = scores_.top(labels.values.rows());
  multiplier_.multiply(encode(views), classifier.view(), scores);
  // The paper's printed sub-gradient is garbled. With c the rival of the true class y, the loss is
  // [c != y] + (V_c - V_y) . v at the data's own topics v, so its gradient with respect to v is V_c - V_y.
  const View slope = topics_.top(scores.rows);
  fill(slope, 0);
  for (size_t r = 0; r < scores.rows; ++r) {
    labels.values.for_each_nonzero(r, [&](size_t truth, float /*one*/) {
      const auto row = scores.row(r);
      row[truth] -= 1;
      const auto rival = static_cast<size_t>(std::ranges::max_element(row) - row.begin());
      loss.add(weight * (row[rival] - row[truth]));
      for (size_t k = 0; k < slope.columns; ++k) slope(r, k) = weight * (classifier(k, rival) - classifier(k, truth));
    });
  }
  for (size_t v = 0; v < views.size(); ++v) gradient.add_products(*weights_[v], views[v].values, slope);
}

}  // namespace manywing
