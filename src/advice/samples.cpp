#include "advice/samples.h"

#include "core/random.h"
#include "data/schema/block_reader.h"
#include "evaluation/retrieval.h"
#include "kernels/principal_axes.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

/// The same rows for every array.
OwnedInput read_sample(const Part& part, Domain domain, const Dataset& data, const FileProfile& file) {
  constexpr size_t kSampleRows = 2000;
  const Split split = data.anchored_at(part.array.name).split(file.splits[0]);
  const Split sample = split.select(draw_rows(Key(0), split.rows(), kSampleRows));
  Encoding encoding;
  encoding.key = (part.use == Part::Use::kTask ? "tasks." : "views.") + part.name;
  encoding.array = part.array.name;
  encoding.mask = split.has(part.array.mask) ? part.array.mask : "";
  encoding.domain = domain;
  encoding.missing = Missing::kIgnore;
  encoding.most_words = part.array.kind == ArrayProfile::Kind::kFreeText ? kProposedWords : 0;
  for (const auto& [column, reason] : part.excluded) encoding.exclude.push_back(part.array.heading(column));
  survey(encoding, {split});
  return read_field(sample, encoding);
}

}  // namespace

Matrix complete_rows(const Part& view, const Dataset& data, const FileProfile& file) {
  const OwnedInput field = read_sample(view, Domain::kReal, data, file);
  const Input sample = field.window();
  RowStore complete(sample.values.columns(), false);
  for (size_t r = 0; r < sample.values.rows(); ++r) {
    if (sample.has(r) && sample.gaps_in(r).empty()) complete.append(sample.values, r);
  }
  return Matrix(complete.window().dense());
}

void standardize(Matrix& rows) {
  Matrix columns = transposed(rows.window());
  const Matrix mean = mean_of(rows.window());
  for (size_t c = 0; c < columns.rows(); ++c) {
    affine(columns.row(c), 1, -mean(0, c), columns.row(c));
    normalize(columns.row(c));
  }
  rows = transposed(columns.window());
}

double strength_of(const Part& view, const Part& labels, const Dataset& data, const FileProfile& file) {
  constexpr size_t kFewestRows = 100;
  constexpr RetrievalProtocol kProtocol{.max_queries = 1000, .skip_unlabelled = true};
  if (!view.array.is_sparse && view.array.columns > kMostProfiledColumns) return 0;
  const OwnedInput view_field = read_sample(view, Domain::kReal, data, file);
  const OwnedInput label_field = read_sample(labels, Domain::kLabels, data, file);
  const Input all_values = view_field.window();
  const Input all_labels = label_field.window();
  RowStore values(all_values.values.columns(), all_values.values.is_sparse());
  RowStore known(all_labels.values.columns(), true);
  for (size_t r = 0; r < std::min(all_values.values.rows(), all_labels.values.rows()); ++r) {
    if (!all_values.has(r) || !all_values.gaps_in(r).empty() || !all_labels.has(r)) continue;
    values.append(all_values.values, r);
    known.append(all_labels.values, r);
  }
  if (values.rows() < kFewestRows) return 0;
  if (view.type == "real" && !values.is_sparse()) {
    Matrix dense(values.window().dense());
    standardize(dense);
    values = RowStore(std::move(dense));
  }
  const auto score_of = [&](const Rows& rows) {
    Vectors vectors;
    vectors.append(std::array{Input{rows, {}}});
    const Collection collection{vectors, known.window()};
    return measure_retrieval(collection, collection, kProtocol).mean.ndcg;
  };
  // Rows that are all tied score as a random order does.
  const double chance = score_of(Matrix(values.rows(), 1).window());
  return chance < 1 ? (score_of(values.window()) - chance) / (1 - chance) : 0;
}

}  // namespace manywing
