#include <cmath>
#include <numeric>

#include "answers/search.h"
#include "data/schema/block_reader.h"
#include "storage/hdf5_file.h"
#include "support/small_job.h"

namespace manywing {
namespace {

using Vector = std::vector<double>;

Vector dense_layer(const Operation& step, const Vector& input) {
  const double total = std::reduce(input.begin(), input.end());
  Vector output;
  for (size_t unit = 0; unit < step.weight->columns(); ++unit) {
    double value = step.bias == nullptr ? 0 : step.bias->flat()[unit] * (step.bias_per_count ? total : 1);
    for (size_t i = 0; i < input.size(); ++i) value += input[i] * step.weight->values()(i, unit);
    if (step.activation == Activation::kSigmoid) value = 1 / (1 + std::exp(-value));
    output.push_back(step.activation == Activation::kRelu ? std::max(value, 0.0) : value);
  }
  return output;
}

/// What another program would make of the list, for one row.
Vector walk(const std::vector<Operation>& operations, const std::vector<Input>& views, size_t row) {
  std::vector<Vector> values;
  for (const Input& view : views) {
    Vector& dense = values.emplace_back(view.values.columns());
    view.values.for_each_nonzero(row, [&](size_t column, float value) { dense[column] = value; });
  }
  for (const Operation& step : operations) {
    Vector result = values.at(step.inputs[0]);
    if (step.kind == Operation::Kind::kDense) result = dense_layer(step, result);
    if (step.kind == Operation::Kind::kZeroIfAbsent && !views.at(step.inputs[1]).has(row)) std::ranges::fill(result, 0);
    for (const size_t input : std::span(step.inputs).subspan(1)) {
      if (step.kind == Operation::Kind::kConcatenate) std::ranges::copy(values.at(input), std::back_inserter(result));
      if (step.kind == Operation::Kind::kSum)
        std::ranges::transform(result, values.at(input), result.begin(), std::plus());
    }
    values.push_back(result);
  }
  return values.back();
}

const std::string kEncodedViews = R"(
views.real = {type = "real", hidden = [4, 3]}
views.count = {type = "replicated_softmax", hidden = [3], mask = "mask"}
views.tags = {type = "binary", hidden = [3]}
tasks.class.type = "multiclass"
)";

TEST(Embedder, ItsListOfOperationsGivesItsEmbedding) {
  for (const char* more :
       {"joint.hidden = [5, 4]", "joint.hidden = [5, 4]\nfinetune.activation = 'relu'", "model = 'mmh'"}) {
    SCOPED_TRACE(more);
    const SmallJob job(kEncodedViews + more, 0.5F);
    const auto embedder = job.model.embedder();
    const std::vector<OwnedInput> fields =
        pick_all(job.data.training.views, draw_rows(Key(0), job.data.stream.shard_rows().size(), 0));
    const std::vector<Input> views = inputs_of(fields);
    const Matrix embedding = job.model.block_embedder().embed(views);
    for (size_t row = 0; row < embedding.rows(); ++row) {
      EXPECT_THAT(walk(embedder->operations(), views, row),
                  Pointwise(DoubleNear(1e-5), Vector(embedding.row(row).begin(), embedding.row(row).end())));
    }
  }
}

SearchRows compass(const fs::path& file, const std::string& last_id) {
  write_hdf5(file, kDataFormat, [&](const Node& root) {
    root.write<float>("embedding", std::vector<float>{5, 0, 0, 1, 2, 2, -1, 0}, {4, 2}, Stored::kFloat32);
    root.write_texts("ids", {"east", "north", "north-east", last_id});
  });
  return {SavedEmbedding(file), std::nullopt};
}

TEST(Search, ARowFindsTheOthersByCosineAndNeverItself) {
  const TemporaryFolder folder;
  const SearchRows rows = compass(folder / "a.h5", "west");
  const Matches matches = search_with_ids({"east"}, rows, rows, 99);
  Words found;
  for (const auto& [id, row, cosine] : matches.at(0)) found.push_back(fmt::format("{} {} {:.3f}", id, row, cosine));
  EXPECT_THAT(found, ElementsAre("north-east 2 0.707", "north 1 0.000", "west 3 -1.000"));
}

TEST(Search, AnIdMustNameExactlyOneRow) {
  const TemporaryFolder folder;
  const SearchRows rows = compass(folder / "a.h5", "east");
  EXPECT_THAT(refusal_of([&] { search_with_ids({"south"}, rows, rows, 1); }), HasSubstr("No row has the id"));
  EXPECT_THAT(refusal_of([&] { search_with_ids({"east"}, rows, rows, 1); }), HasSubstr("rows 0 and 3 both"));
}

TEST(Selection, TheDrawnSplitsShareOutTheRowsAndOnlyMeasuringLeavesThemOutOfAStoredGroup) {
  const SmallJob job(kEncodedViews + "data.test_fraction = 0.25", 0.5F);
  const auto rows = [&](const std::string& split, Purpose purpose) {
    return job.model.select(small_data(), split, purpose).rows.ids();
  };
  const Words test = rows("test", Purpose::kMeasure);
  EXPECT_EQ(test.size(), 3);
  EXPECT_EQ(rows("", Purpose::kMeasure), test);
  EXPECT_EQ(rows("test", Purpose::kApply), test);
  Words both = rows("train", Purpose::kMeasure);
  both.insert(both.end(), test.begin(), test.end());
  for (const char* whole : {"", "train", "all"})
    EXPECT_THAT(rows(whole, Purpose::kApply), ::testing::UnorderedElementsAreArray(both));
  EXPECT_THAT(refusal_of([&] { rows("tset", Purpose::kApply); }), HasSubstr("has no split /tset"));
}

}  // namespace
}  // namespace manywing
