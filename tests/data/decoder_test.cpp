#include "data/schema/decoder.h"

#include "support/helpers.h"

namespace manywing {
namespace {

/// Fits the steps on the rows, and takes those through them and back.
Cells there_and_back(const Words& steps, const Matrix& rows) {
  ArraySettings settings;
  settings.transform = steps;
  Encoding encoding = plan_encoding("views.x", settings, "real", Domain::kReal);
  encoding.columns = rows.columns();
  SingleProcess alone;
  OwnedInput field{RowStore(rows), {}};
  for (Transform& step : encoding.transforms) {
    if (step.type->fit != nullptr) step.statistics = step.type->fit(field.window(), alone);
    if (step.type->projection != nullptr)
      step.statistics = step.type->projection->fit(field.values.window(), step.columns);
    Transformer({&step, 1}).apply(field);
  }
  return Decoder(encoding).decode(field.values.window().dense(), false);
}

TEST(Decoder, UndoesEveryTransformThatLosesNothing) {
  Matrix rows = random_counts(200, 4, 1, 9, 0.8F);
  for (size_t r = 0; r < rows.rows(); ++r) rows(r, 3) = 1 + rows(r, 0) + rows(r, 1);
  const std::vector<Words> cases{{"standardize"}, {"unskew", "balance"}, {"round", "log1p", "standardize"}, {"pca:3"},
                                 {"pca:6"},       {"sqrt", "whiten:5"}};
  for (const Words& steps : cases) {
    SCOPED_TRACE(join(steps));
    EXPECT_THAT(there_and_back(steps, rows).numbers, Pointwise(DoubleNear(2e-3), values_of(rows.window())));
  }
  const Matrix sparse = random_counts(200, 4, 1, 9);
  EXPECT_THAT(there_and_back({"idf"}, sparse).numbers, Pointwise(DoubleNear(1e-4), values_of(sparse.window())));
}

TEST(Decoder, StopsAtTheLastTransformThatCannotBeUndone) {
  EXPECT_THAT(there_and_back({"sqrt", "unit", "standardize"}, matrix_of({{9, 16}, {0, 4}})).numbers,
              Pointwise(DoubleNear(1e-6), std::vector{0.6, 0.8, 0.0, 1.0}));
}

}  // namespace
}  // namespace manywing
