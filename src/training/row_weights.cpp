#include "training/row_weights.h"

#include <charconv>

#include "core/text.h"
#include "data/batches/statistics.h"

namespace manywing {
namespace {

using RowVisit = std::function<void(const Input& target, size_t r, double weight)>;

float value_of(const Input& weights, size_t r) {
  float value = 0;
  weights.values.copy_row(r, {&value, 1});
  return value;
}

/// Visits this rank's training rows, of which an absent target has no column other than 0.
void for_each_weighted(const ShardRows& target, const std::optional<Shard>& weights, double unit,
                       const RowVisit& visit) {
  OwnedInput target_space;
  OwnedInput weight_space;
  for (size_t block = 0; block < target.blocks(); ++block) {
    const Input rows = target.read(block, target_space);
    const Input own = weights ? weights->training.read(block, weight_space) : Input();
    for (size_t r = 0; r < rows.values.rows(); ++r) visit(rows, r, weights ? value_of(own, r) / unit : 1);
  }
}

/// As scikit-learn's: all classes get the same total weight.
std::vector<double> balancing(const ShardRows& target, const std::optional<Shard>& weights, double unit,
                              Collective& collective) {
  std::vector<ExactSum> totals(target.columns());
  for_each_weighted(target, weights, unit, [&](const Input& rows, size_t r, double weight) {
    rows.values.for_each_nonzero(r, [&](size_t label, float /*one*/) { totals[label].add(rows.has(r) ? weight : 0); });
  });
  collective.sum(std::span(totals));
  std::vector<double> factors;
  for (const ExactSum& total : totals) factors.push_back(total.value() > 0 ? 1 / total.value() : 0);
  return factors;
}

/// From entries such as "cat=2".
std::vector<double> listed(const Words& entries, const Encoding& encoding) {
  const Words classes = encoding.column_names();
  std::vector<double> factors(classes.size(), 1);
  for (const std::string& entry : entries) {
    const size_t sign = entry.rfind('=');
    const char* const end = entry.data() + entry.size();
    double factor = -1;
    if (sign == std::string::npos || std::from_chars(&entry[sign + 1], end, factor).ptr != end ||
        !(factor >= 0 && factor <= 1e9)) {
      refuse("{}.class_weight has {}, but must be \"balanced\", or a list such as [\"cat=2\", \"dog=0.5\"].",
             encoding.key, shown(entry));
    }
    const std::string name = entry.substr(0, sign);
    const auto found = std::ranges::find(classes, name);
    if (found == classes.end())
      refuse("{}.class_weight: there is no class {}. {}", encoding.key, shown(name), suggest(name, classes));
    factors[found - classes.begin()] = factor;
  }
  return factors;
}

}  // namespace

bool is_weighted(const Settings& settings, size_t task) {
  const TaskSettings& own = settings.tasks[task];
  return own.reads_array() && (!settings.data.weights.empty() || !own.class_weight.empty());
}

Encoding weights_encoding(const std::string& array, const Split& rows) {
  if (!rows.has(array)) refuse("{}: {} has no array or column {}.", kWeightsKey, rows.where(), shown(array));
  Encoding encoding;
  encoding.key = kWeightsKey;
  encoding.array = array;
  encoding.domain = Domain::kCount;
  survey(encoding, {rows});
  if (encoding.columns != 1)
    refuse("{}: {} has {} columns, but a row has one weight.", kWeightsKey, shown(array), encoding.columns);
  return encoding;
}

void weigh_rows(Shard& target, const std::optional<Shard>& weights, const TaskSettings& task, const Encoding& encoding,
                Collective& collective) {
  // Exact sums hold numbers near 1 best.
  const double unit = weights ? column_statistics(weights->training, collective).mean[0] : 1;
  std::vector<double> of_class;
  collective.together("weighing the rows", [&] {
    if (unit == 0) refuse("{}: the weights of all training rows are zero.", kWeightsKey);
    if (!task.class_weight.empty() && task.class_weight != Words{"balanced"})
      of_class = listed(task.class_weight, encoding);
  });
  if (task.class_weight == Words{"balanced"}) of_class = balancing(target.training, weights, unit, collective);
  const auto with_class = [&](const Input& rows, size_t r, double weight) {
    if (!of_class.empty())
      rows.values.for_each_nonzero(r, [&](size_t label, float /*one*/) { weight *= of_class[label]; });
    return weight;
  };

  std::array<ExactSum, 2> sums;  // of the weights, and of the rows, that have the target
  for_each_weighted(target.training, weights, unit, [&](const Input& rows, size_t r, double weight) {
    sums[0].add(rows.has(r) ? with_class(rows, r, weight) : 0);
    sums[1].add(rows.has(r) ? 1 : 0);
  });
  collective.sum(std::span<ExactSum>(sums));
  const double mean = sums[0].value() / sums[1].value();
  const auto apply = [&](OwnedInput& rows, const Input& own) {
    std::vector<float> present(rows.values.rows());
    for (size_t r = 0; r < present.size(); ++r) {
      const double weight = own.values.rows() > 0 ? value_of(own, r) / unit : 1;
      present[r] = rows.window().has(r) ? static_cast<float>(with_class(rows.window(), r, weight) / mean) : 0;
    }
    rows.present = std::move(present);
  };
  collective.together("weighing the rows", [&] {
    if (!(mean > 0)) refuse("All training rows that have {} weigh zero.", encoding.key);
    OwnedInput space;
    target.training.change(
        [&](size_t block, OwnedInput& rows) { apply(rows, weights ? weights->training.read(block, space) : Input()); });
    apply(target.validation, weights ? weights->validation.window() : Input());
  });
}

}  // namespace manywing
