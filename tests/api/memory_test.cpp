// The public API on arrays in memory. This program never starts MPI.
#include <cmath>

#include "kernels/cpu/vectors.h"
#include "manywing/evaluate.h"
#include "manywing/fit.h"
#include "storage/hdf5_file.h"
#include "support/helpers.h"

namespace manywing {
namespace {

const Config kConfig{R"(
views.shape = {type = "real", hidden = [8]}
views.words = {type = "count", hidden = [8]}
joint.hidden = [6]
finetune = {activation = "relu", epochs = 40, learning_rate = 0.02}
tasks.fruit.type = "multiclass"
evaluate.relevance = "fruit"
)",
                     {},
                     {"batch_size=10"}};

const std::vector<std::string> kFruits{"pear", "apple", "plum"};

/// Synthetic rows, of which row r is fruit r % 3.
Data fruit(size_t rows, std::uint64_t seed) {
  Matrix shape = random_matrix(rows, 3, seed, 0.2F);
  std::vector<size_t> starts{0};
  std::vector<std::uint32_t> words;
  std::vector<std::string> fruits;
  std::vector<std::string> ids;
  for (std::uint32_t r = 0; r < rows; ++r) {
    shape(r, r % 3) += 2;
    words.insert(words.end(), {10 + r % 17, r % 3});
    starts.push_back(words.size());
    fruits.push_back(kFruits[r % 3]);
    ids.push_back(fmt::format("{} {}", fruits.back(), r));
  }
  Data data;
  data.add("shape", values_of(shape.window()), 3);
  data.add_sparse("words", starts, words, std::vector<float>(words.size(), 2), 30);
  return data.add_texts("fruit", fruits).add_texts("ids", ids);
}

const Model& fitted() {
  static const Model model = fit(kConfig, fruit(90, 1));
  return model;
}

TEST(Api, FitsEmbedsAndSearchesArraysInMemory) {
  const Data gallery = fruit(30, 2);
  const Data queries = fruit(6, 3);
  const std::vector<float> rows = fitted().embed(gallery);
  const std::vector<float> asked = fitted().embed(queries);
  ASSERT_EQ(fitted().dimensions(), 6);
  ASSERT_EQ(rows.size(), 30 * 6);
  const auto cosine = [&](size_t query, size_t row) {
    const auto a = std::span(asked).subspan(6 * query, 6);
    const auto b = std::span(rows).subspan(6 * row, 6);
    return precise_dot(a, b) / std::sqrt(precise_dot(a, a) * precise_dot(b, b));
  };

  const auto found = fitted().search(queries, gallery, 5);
  ASSERT_THAT(found, ::testing::AllOf(::testing::SizeIs(6), ::testing::Each(::testing::SizeIs(5))));
  for (size_t query = 0; query < found.size(); ++query) {
    std::vector<double> all;
    for (size_t row = 0; row < 30; ++row) all.push_back(cosine(query, row));
    std::ranges::sort(all, std::greater());
    for (size_t rank = 0; rank < 5; ++rank) {
      const Neighbour& neighbour = found[query][rank];
      EXPECT_EQ(neighbour.id, fmt::format("{} {}", kFruits[query % 3], neighbour.row));
      EXPECT_NEAR(neighbour.cosine, cosine(query, neighbour.row), 1e-5);
      EXPECT_NEAR(neighbour.cosine, all[rank], 1e-5);
    }
  }
}

TEST(Api, PredictsClassesByNameAndMeasuresTheRowsThatFitHeldOut) {
  const Prediction prediction = fitted().predict(fruit(4, 2), "fruit");
  EXPECT_THAT(prediction.columns, ElementsAre("apple", "pear", "plum"));
  EXPECT_THAT(prediction.classes, ElementsAre("pear", "apple", "plum", "pear"));
  EXPECT_THAT(prediction.values, ElementsAre(0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0));
  EXPECT_NEAR(prediction.scores[0] + prediction.scores[1] + prediction.scores[2], 1, 1e-5);
  EXPECT_THAT(evaluate(fitted(), fruit(90, 1)), HasSubstr("\"rows\": 18,"));
  EXPECT_EQ(fitted().embed(fruit(90, 1).split("test")).size(), 18 * 6);
  EXPECT_EQ(fitted().embed(fruit(90, 1)).size(), 90 * 6);
}

TEST(Api, DenseAndUnsortedSparseArraysGiveTheSameEmbedding) {
  std::vector<float> words(30);
  words[4] = 3;
  words[9] = 1;
  Data shape;
  shape.add("shape", {1, 0, 2}, 3);
  EXPECT_EQ(fitted().embed(Data(shape).add_sparse("words", {0, 3}, {9, 4, 4}, {1, 2, 1}, 30)),
            fitted().embed(Data(shape).add("words", words, 30)));
  EXPECT_EQ(fitted().with_views({"shape"}).embed(shape).size(), 6);
}

TEST(Api, RowsInOtherUnitsAreRefusedUnlessShiftIsAllowed) {
  const Model model = fitted().with_views({"shape"});
  Data far;
  far.add("shape", {1, 50'000, 2}, 3);
  EXPECT_THAT(refusal_of([&] { model.embed(far); }), HasSubstr("training saw"));
  EXPECT_EQ(model.allowing_shift().embed(far).size(), model.dimensions());
}

TEST(Api, TheSameArraysInAFileGiveTheSameModel) {
  const Matrix shape = random_matrix(50, 3, 1);
  const Matrix words = random_counts(50, 30, 2, 3, 0.05F);
  const Matrix kind = random_counts(50, 1, 3, 2);
  const TemporaryFolder folder;
  Data memory;
  write_hdf5(folder / "data.h5", kDataFormat, [&](const Node& root) {
    for (const auto& [name, values] : Arrays{{"shape", shape}, {"words", words}, {"fruit", kind}}) {
      root.write(name, values.flat(), {values.rows(), values.columns()}, Stored::kFloat32);
      memory.add(name, values_of(values.window()), values.columns());
    }
  });
  EXPECT_EQ(fit(kConfig, Data::open(folder / "data.h5")).embed(memory), fit(kConfig, memory).embed(folder / "data.h5"));
  const Model model = fit(kConfig, memory);
  EXPECT_EQ(model.embed(folder / "data.h5", "test"), model.embed(memory.split("test")));
  EXPECT_LT(model.embed(folder / "data.h5", "test").size(), model.embed(memory).size());
}

TEST(Api, AFileThatWasOverwrittenIsNeverReadByItsOldLayout) {
  const TemporaryFolder folder;
  for (const size_t rows : {1, 200}) {
    write_hdf5(folder / std::to_string(rows), kDataFormat, [&](const Node& root) {
      root.write<float>("shape", random_matrix(rows, 3, rows).flat(), {rows, 3}, Stored::kFloat32);
    });
  }
  const Model model = fitted().with_views({"shape"});
  const auto embed_anew = [&] { return model.embed(folder / "1"); };
  {
    const Data old = Data::open(folder / "1");
    model.embed(old);
    fs::copy_file(folder / "200", folder / "1", fs::copy_options::overwrite_existing);
    EXPECT_THAT(refusal_of([&] { model.embed(old); }), HasSubstr("changed while it was in use"));
    EXPECT_THAT(refusal_of(embed_anew), HasSubstr("changed while it was in use"));
  }
  EXPECT_EQ(embed_anew(), model.embed(folder / "200"));
  EXPECT_THAT(refusal_of([&] { model.embed(folder / "1", "tset"); }), HasSubstr("has no split \"tset\""));
}

TEST(Api, ASavedModelIsTheSameAndReplacesOnlyAModel) {
  const TemporaryFolder folder;
  fitted().save(folder / "model.h5");
  fitted().save(folder / "model.h5");
  EXPECT_EQ(Model::load(folder / "model.h5").embed(fruit(9, 2)), fitted().embed(fruit(9, 2)));
  replace_file(folder / "notes.txt", "mine");
  EXPECT_THAT(refusal_of([&] { fitted().save(folder / "notes.txt"); }), HasSubstr("would be lost"));
  EXPECT_EQ(read_file(folder / "notes.txt"), "mine");
}

TEST(Api, BadArraysAreRefusedByName) {
  const auto embedding = [](const Data& data) { return refusal_of([&] { fitted().embed(data); }); };
  Data shape;
  shape.add("shape", {1, 0, 2}, 3);
  EXPECT_THAT(embedding(shape), HasSubstr("of the view \"words\""));
  EXPECT_THAT(embedding(Data(shape).add("words", {1, 2}, 2)), HasSubstr("has 2 columns"));
  EXPECT_THAT(embedding(Data(shape).add("words", std::vector<float>(60), 30)), HasSubstr("has 2 rows"));
  EXPECT_THAT(embedding(Data(shape).add_sparse("words", {0, 1}, {30}, {1}, 30)), HasSubstr("the index 30"));
  EXPECT_THAT(embedding(Data(shape).add_sparse("words", {0, 2}, {3, 5}, {INFINITY, 1}, 30)),
              HasSubstr("row 0, column 3 is inf"));
  EXPECT_THAT(refusal_of([&] { shape.add("shape", {1}, 1); }), HasSubstr("has it already"));
  EXPECT_THAT(refusal_of([&] { shape.add("x", {1, 2, 3}, 2); }), HasSubstr("do not make rows"));
  EXPECT_THAT(refusal_of([&] { shape.add_sparse("x", {0, 2}, {1}, {1}, 2); }), HasSubstr("starts"));
  EXPECT_THAT(refusal_of([&] { fitted().predict(fruit(3, 1), "fruits"); }), HasSubstr("Did you mean \"fruit\"?"));
}

}  // namespace
}  // namespace manywing
