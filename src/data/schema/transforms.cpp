#include "data/schema/transforms.h"

#include <bit>
#include <charconv>
#include <numeric>

#include "core/limits.h"
#include "core/random.h"
#include "data/batches/statistics.h"
#include "data/schema/gaps.h"
#include "kernels/cpu/vectors.h"
#include "kernels/threads.h"
#include "parallel/row_exchange.h"

namespace manywing {
namespace {

using Effect = TransformType::Effect;
using Indices = std::span<const std::uint32_t>;

template <auto kFunction>
void each_value(std::span<float> values, Indices /*indices*/, size_t /*columns*/, const Arrays& /*statistics*/) {
  for (float& value : values) value = kFunction(value);
}

/// Most counts are small whole numbers, whose logarithms are looked up.
void log_one_plus(std::span<float> values, Indices /*indices*/, size_t /*columns*/, const Arrays& /*statistics*/) {
  static const auto table = [] {
    std::array<float, 256> logarithms{};
    for (size_t i = 0; i < logarithms.size(); ++i) logarithms[i] = std::log1p(static_cast<float>(i));
    return logarithms;
  }();
  for (float& x : values) {
    // Adding 2^23 leaves a whole number in the lowest bits.
    const auto place = static_cast<std::uint8_t>(std::bit_cast<std::uint32_t>(x + 0x1p23F));
    x = x == static_cast<float>(place) ? table[place] : std::log1p(x);
  }
}

/// As std::rint, which the compiler cannot vectorise for the oldest x86-64.
float nearest_whole(float x) {
  const float shift = std::abs(x) < 0x1p23F ? 0x1p23F : 0;
  return std::copysign(std::abs(x) + shift - shift, x);
}
float square_root(float x) { return std::sqrt(x); }
float is_positive(float x) { return x > 0 ? 1 : 0; }

void to_unit_length(std::span<float> values, Indices /*indices*/, size_t /*columns*/, const Arrays& /*statistics*/) {
  normalize(values);
}

void balance(std::span<float> values, Indices /*indices*/, size_t columns, const Arrays& /*statistics*/) {
  scale(values, 1 / std::sqrt(static_cast<float>(columns)));
}

Arrays fit_standardize(const Scan& local, Collective& collective) {
  const ColumnStatistics statistics = column_statistics(local, collective);
  Matrix mean(1, statistics.mean.size());
  Matrix scale(1, statistics.mean.size());
  for (size_t c = 0; c < mean.columns(); ++c) {
    mean(0, c) = static_cast<float>(statistics.mean[c]);
    const auto deviation = static_cast<float>(statistics.deviation[c]);
    scale(0, c) = std::isnormal(deviation) ? deviation : 1;
  }
  return {{"mean", std::move(mean)}, {"scale", std::move(scale)}};
}

void standardize(std::span<float> values, Indices /*indices*/, size_t columns, const Arrays& statistics) {
  const auto mean = statistics.at("mean").flat();
  const auto scale = statistics.at("scale").flat();
  // A model of an earlier version has no ranges, so a wild cell gets here.
  for (size_t c = 0; c < columns; ++c)
    values[c] = std::clamp((values[c] - mean[c]) / scale[c], -kMostDeviations, kMostDeviations);
}

Arrays fit_unskew(const Scan& local, Collective& collective) {
  const std::vector<float> lowest = column_quantiles(local, 0.01, collective);
  const std::vector<float> lower = column_quantiles(local, 0.25, collective);
  const std::vector<float> upper = column_quantiles(local, 0.75, collective);
  std::vector<float> centre = column_quantiles(local, 0.5, collective);
  const Arrays moments = fit_standardize(local, collective);
  // Where half of the values are one and the same, the deviation stands in for the quartiles' distance.
  Matrix scale = moments.at("scale");
  for (size_t c = 0; c < centre.size(); ++c) {
    if (std::isnormal(upper[c] - lower[c])) scale(0, c) = upper[c] - lower[c];
    // Amounts are better off as logarithms, whose differences are their ratios.
    const bool leans_right = moments.at("mean")(0, c) > centre[c] + scale(0, c) / 10;
    if (!leans_right || !std::isnormal(lowest[c]) || lowest[c] < 0 || lowest[c] > centre[c] / 2) continue;
    scale(0, c) = std::max(lowest[c], centre[c] / 100);
    centre[c] = 0;
  }
  return {{"median", Matrix(as_row(std::span(centre)))}, {"scale", std::move(scale)}};
}

void unskew(std::span<float> values, Indices /*indices*/, size_t columns, const Arrays& statistics) {
  const auto median = statistics.at("median").flat();
  const auto scale = statistics.at("scale").flat();
  for (size_t c = 0; c < columns; ++c)
    values[c] = static_cast<float>(std::asinh((static_cast<double>(values[c]) - median[c]) / scale[c]));
}

Arrays fit_idf(const Scan& local, Collective& collective) {
  const std::vector<std::int64_t> known = known_cells(local, collective);
  std::vector<std::int64_t> counts(known.size());
  local.for_each_block([&](const Input& block) {
    for (size_t r = 0; r < block.values.rows(); ++r)
      block.values.for_each_nonzero(r, [&](size_t column, float /*value*/) { ++counts[column]; });
  });
  collective.sum(std::span(counts));
  Matrix factor(1, known.size());
  for (size_t c = 0; c < factor.columns(); ++c)
    factor(0, c) = static_cast<float>(std::log(static_cast<double>(1 + known[c]) / static_cast<double>(1 + counts[c])));
  return {{"factor", std::move(factor)}};
}

/// Columns that hardly vary are mostly noise, so they are not raised as far as the others.
Arrays fit_scale(const Scan& local, Collective& collective) {
  const std::vector<double> deviations = column_statistics(local, collective).deviation;
  const double floor =
      std::accumulate(deviations.begin(), deviations.end(), 0.0) / 4 / static_cast<double>(deviations.size());
  Matrix factor(1, deviations.size());
  for (size_t c = 0; c < factor.columns(); ++c) {
    const auto divisor = static_cast<float>(deviations[c] + floor);
    factor(0, c) = std::isnormal(divisor) ? 1 / divisor : 1;
  }
  return {{"factor", std::move(factor)}};
}

void weigh_columns(std::span<float> values, Indices indices, size_t /*columns*/, const Arrays& statistics) {
  const auto factor = statistics.at("factor").flat();
  for (size_t i = 0; i < values.size(); ++i) values[i] *= factor[indices.empty() ? i : indices[i]];
}

template <auto kFunction>
void undo_each_value(std::span<float> values, const Arrays& /*statistics*/) {
  // Real units can go below 0, where neither a root nor a logarithm of a count can.
  for (float& value : values) value = kFunction(std::max(0.0F, value));
}

float exp_minus_one(float x) { return std::expm1(x); }
float square(float x) { return x * x; }
void leave_rounded(std::span<float> /*values*/, const Arrays& /*statistics*/) {}

void undo_balance(std::span<float> values, const Arrays& /*statistics*/) {
  scale(values, std::sqrt(static_cast<float>(values.size())));
}

void undo_standardize(std::span<float> values, const Arrays& statistics) {
  const auto mean = statistics.at("mean").flat();
  const auto scale = statistics.at("scale").flat();
  for (size_t c = 0; c < values.size(); ++c) values[c] = values[c] * scale[c] + mean[c];
}

void undo_unskew(std::span<float> values, const Arrays& statistics) {
  const auto median = statistics.at("median").flat();
  const auto scale = statistics.at("scale").flat();
  for (size_t c = 0; c < values.size(); ++c) values[c] = std::sinh(values[c]) * scale[c] + median[c];
}

/// A column that every training row has got the factor 0, and stays as it is.
void undo_weighing(std::span<float> values, const Arrays& statistics) {
  const auto factor = statistics.at("factor").flat();
  for (size_t c = 0; c < values.size(); ++c) values[c] /= factor[c] > 0 ? factor[c] : 1;
}

constexpr TransformType kIdf{"idf", Effect::kKeepsSign, false, fit_idf, weigh_columns, undo_weighing};
constexpr TransformType kScale{"scale", Effect::kKeepsSign, false, fit_scale, weigh_columns, undo_weighing};
constexpr TransformType kDenoise{"denoise", Effect::kProjects, false, nullptr, nullptr, nullptr, &kDenoising};
constexpr TransformType kPca{"pca", Effect::kProjects, false, nullptr, nullptr, nullptr, &kPrincipalComponents};
constexpr TransformType kWhiten{"whiten", Effect::kProjects, false, nullptr, nullptr, nullptr, &kWhitening};
constexpr TransformType kRbf{"rbf", Effect::kProjects, false, nullptr, nullptr, nullptr, &kLandmarkKernel};
constexpr TransformType kUnit{"unit", Effect::kKeepsSign, false, nullptr, to_unit_length};
constexpr TransformType kStandardize{"standardize",   Effect::kMakesSigned, false,
                                     fit_standardize, standardize,          undo_standardize};
constexpr TransformType kUnskew{"unskew", Effect::kMakesSigned, false, fit_unskew, unskew, undo_unskew};
constexpr TransformType kBalance{"balance", Effect::kKeepsSign, false, nullptr, balance, undo_balance};
constexpr TransformType kLog1p{"log1p", Effect::kKeepsSign, true,
                               nullptr, log_one_plus,       undo_each_value<exp_minus_one>};
constexpr TransformType kSqrt{"sqrt",  Effect::kKeepsSign,      true,
                              nullptr, each_value<square_root>, undo_each_value<square>};
constexpr TransformType kRound{"round", Effect::kKeepsSign, false, nullptr, each_value<nearest_whole>, leave_rounded};
constexpr TransformType kBinarize{"binarize", Effect::kMakesBinary, false, nullptr, each_value<is_positive>};

constexpr TransformType coded(std::string_view name, const UnitCoding& coding) {
  return {name, Effect::kCodes, false, nullptr, nullptr, nullptr, nullptr, &coding};
}

void apply_coding(const Transform& step, OwnedInput& field) {
  const Input rows = field.window();
  Matrix cells(1, rows.values.columns());
  Matrix result(rows.values.rows(), step.width_after(cells.columns()));
  for (size_t r = 0; r < result.rows(); ++r) {
    if (!rows.has(r)) continue;
    rows.copy_cells(r, cells.flat());
    step.type->coding->apply(cells.flat(), step.statistics, result.row(r));
  }
  field.values = RowStore(std::move(result));
  if (field.gaps.rows() == 0) return;
  field.gaps.clear();
  separate_gaps(field, {});
}

}  // namespace

Transform plan_coding(const std::string& name) {
  static constexpr TransformType kOrdinal = coded("normal_scores", kNormalScores);
  static constexpr TransformType kRank = coded("rank_scores", kRankScores);
  static constexpr TransformType kBeta = coded("log_shares", kLogShares);
  static constexpr TransformType kInterval = coded("bound_scores", kBoundScores);
  return {&find_named(std::array{&kOrdinal, &kRank, &kBeta, &kInterval}, name, "The coding"), {}};
}

Transform plan_transform(const std::string& name, const std::string& key) {
  const std::array table{&kUnit,     &kStandardize, &kUnskew, &kBalance, &kLog1p,   &kSqrt,   &kRound,
                         &kBinarize, &kIdf,         &kScale,  &kPca,     &kDenoise, &kWhiten, &kRbf};
  const size_t colon = std::min(name.find(':'), name.size());
  Transform step{&find_named(table, name.substr(0, colon), key), {}};
  if (step.type->projection == nullptr) return {&find_named(table, name, key), {}};
  const char* const end = name.data() + name.size();
  if (colon == name.size() || std::from_chars(&name[colon + 1], end, step.columns).ptr != end || step.columns == 0 ||
      step.columns > limits::kProjectedColumns) {
    refuse("{}: \"{}\" needs its number of columns, from 1 to {}, as in \"{}:100\".", key, name,
           limits::kProjectedColumns, step.type->name);
  }
  return step;
}

const Projector& KeptProjectors::get(const Projection& projection, const Arrays& statistics,
                                     bool for_sparse_rows) const {
  const std::scoped_lock lock(mutex_);
  Projector& projector = projectors_[for_sparse_rows ? 1 : 0];
  if (!projector) projector = projection.prepare(statistics, for_sparse_rows);
  return projector;
}

const Projector& Transformer::projector(size_t step, const RowStore& rows) const {
  constexpr size_t kFewRows = 64;
  const Transform& own = steps_[step];
  if (rows.rows() <= kFewRows && !projectors_[step].is_made())
    return own.kept.get(*own.type->projection, own.statistics, rows.is_sparse());
  return projectors_[step].get([&] { return own.type->projection->prepare(own.statistics, rows.is_sparse()); });
}

void Transformer::apply(OwnedInput& field) const {
  constexpr size_t kBlockRows = 512;
  constexpr size_t kBlockValues = 1 << 19;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Transform& step = steps_[i];
    if (step.type->coding != nullptr) {
      apply_coding(step, field);
      continue;
    }
    if (step.type->projection == nullptr) {
      const Input rows = field.window();
      const size_t block = std::max(kBlockRows, kBlockValues / std::max<size_t>(1, rows.values.columns()));
      in_parallel_blocks(rows.values.rows(), block, [&](size_t first, size_t count) {
        for (size_t r = first; r < first + count; ++r) {
          if (rows.has(r))
            step.type->apply(field.values.values(r), rows.values.indices(r), rows.values.columns(), step.statistics);
        }
      });
      fill_gaps(field, {});
      continue;
    }
    if (step.statistics.contains("fill")) fill_gaps(field, step.statistics.at("fill").flat());
    field.gaps.clear();
    const Projector& project = projector(i, field.values);
    Matrix result(field.values.rows(), step.columns);
    in_parallel_blocks(result.rows(), kBlockRows, [&](size_t first, size_t count) {
      project(field.values.window().slice(first, count), result.window().slice_rows(first, count));
    });
    field.window().clear_absent(result.window());
    field.values = RowStore(std::move(result));
  }
}

bool has_way_back(std::span<const Transform> steps) {
  return std::ranges::all_of(steps, [](const Transform& step) {
    const bool erases_column = step.type == &kIdf && std::ranges::count(step.statistics.at("factor").flat(), 0) > 0;
    return step.type->undo != nullptr && !erases_column;
  });
}

void restore_units(std::span<const Transform> steps, Window values) {
  for (size_t r = 0; r < values.rows; ++r) {
    for (size_t i = steps.size(); i-- > 0;) steps[i].type->undo(values.row(r), steps[i].statistics);
  }
}

Arrays fit_projection(const Transform& step, const Scan& local, std::span<const std::uint32_t> numbers,
                      size_t file_rows, Collective& collective) {
  const std::int64_t present = present_rows(local, collective);
  // The sample is the start of a random order of the file's rows.
  const double sample_end = kProjectionRows * static_cast<double>(file_rows) / static_cast<double>(present);
  const Permutation order(Key(0).with("projection"), file_rows);
  RowGatherer gatherer(collective);
  local.for_each_block([&](const Input& block) {
    std::vector<std::uint32_t> positions;
    for (size_t r = 0; r < block.values.rows(); ++r) {
      const auto position = static_cast<std::uint32_t>(order(numbers[r]));
      positions.push_back(block.has(r) && position < sample_end ? position : kLeftOut);
    }
    gatherer.add(block.values, positions);
    numbers = numbers.subspan(positions.size());
  });
  const RowStore sample = std::move(gatherer).sorted();
  return collective.from_root("fitting a transform", [&] {
    expect(sample.rows() > 0, "a projection has rows to learn from");
    return step.type->projection->fit(sample.window(), step.columns);
  });
}

}  // namespace manywing
