#include "cli/synthetic_data.h"

#include <cmath>

#include "core/random.h"
#include "kernels/cpu/activations.h"
#include "kernels/cpu/vectors.h"
#include "storage/array_writer.h"
#include "storage/hdf5_file.h"

// Each row has a few concepts, or none. They place it in a small hidden space, beside a larger "style" that has
// nothing to do with them. The visual views are noisy, non-linear pictures of both, so their nearest neighbours share
// mostly style. Tags follow the concepts, and so tell a model which part matters.
namespace manywing {
namespace {

constexpr size_t kConcepts = 81;
constexpr size_t kTags = 1000;
constexpr size_t kWords = 500;
constexpr size_t kMeaning = 16;
constexpr size_t kStyle = 24;

struct RealView {
  const char* name;
  size_t columns;
};
constexpr std::array kRealViews{RealView{"ch", 64}, RealView{"corr", 144}, RealView{"edh", 73}, RealView{"wt", 128},
                                RealView{"cm", 225}};

Matrix normal_matrix(Key key, size_t rows, size_t columns, float deviation) {
  Matrix matrix(rows, columns);
  for (std::uint32_t r = 0; r < rows; ++r) {
    for (size_t c = 0; c < columns; ++c) matrix(r, c) = deviation * key.normal(r, c);
  }
  return matrix;
}

/// One of 0..count-1, with chances that fall roughly as 1 / (1 + number).
size_t skewed(float uniform, size_t count) {
  return std::min(count - 1, static_cast<size_t>(std::pow(static_cast<float>(count + 1), uniform)) - 1);
}

class SyntheticRows {
 public:
  explicit SyntheticRows(Key key) : key_(key), centres_(normal_matrix(key.with("centres"), kConcepts, kMeaning, 1)) {
    const float deviation = 1 / std::sqrt(static_cast<float>(kMeaning + kStyle));
    for (const RealView& view : kRealViews) {
      mixings_.push_back(normal_matrix(key.with(view.name), kMeaning + kStyle, view.columns, deviation));
    }
    word_mixing_ = normal_matrix(key.with("bow"), kMeaning + kStyle, kWords, 0.6F * deviation);
    word_bias_ = normal_matrix(key.with("word frequencies"), 1, kWords, 0.5F);
  }

  void write(const Node& root, const std::string& split, size_t rows) const {
    using Layout = ArrayWriter::Layout;
    const Node group = root.create_group(split);
    std::vector<ArrayWriter> reals;
    for (const RealView& view : kRealViews)
      reals.emplace_back(group, view.name, view.columns, Layout::kDense, Stored::kFloat32);
    ArrayWriter bow(group, "bow", kWords, Layout::kDense, Stored::kUint16);
    ArrayWriter tags(group, "tags", kTags, Layout::kSparse, Stored::kUint8);
    ArrayWriter labels(group, "concepts", kConcepts, Layout::kDense, Stored::kUint8);

    const Key key = key_.with("rows").with(split);
    for (std::uint32_t row = 0; row < rows; ++row) {
      const std::vector<float> concepts = draw_concepts(key.with("concepts"), row);
      const std::vector<float> hidden = draw_hidden(key.with("hidden"), row, concepts);
      for (size_t v = 0; v < reals.size(); ++v) reals[v].append(draw_reals(key.with(v), row, hidden, mixings_[v]));
      bow.append(draw_words(key.with("bow"), row, hidden));
      tags.append(draw_tags(key.with("tags"), row, concepts));
      labels.append(concepts);
    }
    for (ArrayWriter& writer : reals) writer.finish();
    for (ArrayWriter* writer : {&bow, &tags, &labels}) writer->finish();
  }

 private:
  static std::vector<float> draw_concepts(Key key, std::uint32_t row) {
    constexpr float kUnlabelled = 0.22F;
    std::vector<float> concepts(kConcepts);
    float chance = 1 - kUnlabelled;
    for (size_t draw = 0; key.uniform(row, 2 * draw) < chance; ++draw, chance = 0.6F) {
      concepts[skewed(key.uniform(row, 2 * draw + 1), kConcepts)] = 1;
    }
    return concepts;
  }

  std::vector<float> draw_hidden(Key key, std::uint32_t row, const std::vector<float>& concepts) const {
    std::vector<float> hidden(kMeaning + kStyle);
    for (size_t i = 0; i < hidden.size(); ++i) hidden[i] = (i < kMeaning ? 0.7F : 1.2F) * key.normal(row, i);
    const float weight = 0.7F / std::sqrt(std::max(1.0F, sum(concepts)));
    for (size_t c = 0; c < kConcepts; ++c) {
      if (concepts[c] != 0) add_scaled(centres_.row(c), weight, hidden);
    }
    return hidden;
  }

  static std::vector<float> project(const std::vector<float>& hidden, const Matrix& mixing) {
    std::vector<float> values(mixing.columns());
    for (size_t i = 0; i < hidden.size(); ++i) add_scaled(mixing.row(i), hidden[i], values);
    return values;
  }

  static std::vector<float> draw_reals(Key key, std::uint32_t row, const std::vector<float>& hidden,
                                       const Matrix& mixing) {
    std::vector<float> values = project(hidden, mixing);
    for (size_t c = 0; c < values.size(); ++c) {
      values[c] = std::max(values[c], 0.3F * values[c]) + 2 * (key.uniform(row, c) - 0.5F);
    }
    return values;
  }

  std::vector<float> draw_words(Key key, std::uint32_t row, const std::vector<float>& hidden) const {
    std::vector<float> counts = project(hidden, word_mixing_);
    add_scaled(word_bias_.flat(), 1, counts);
    softmax(counts, 200 + 400 * key.with("length").uniform(row, 0));
    for (size_t word = 0; word < kWords; ++word) counts[word] = key.poisson(row, word, counts[word]);
    return counts;
  }

  std::vector<float> draw_tags(Key key, std::uint32_t row, const std::vector<float>& concepts) const {
    constexpr size_t kTagsOfConcept = 24;
    constexpr size_t kDraws = 5;
    const Key vocabulary = key_.with("vocabulary");
    std::vector<float> tags(kTags);
    // The last source is no concept: it gives the tags that any picture may have.
    for (std::uint32_t source = 0; source <= kConcepts; ++source) {
      if (source < kConcepts && concepts[source] == 0) continue;
      const Key draws = key.with(source);
      for (size_t draw = 0; draw < kDraws; ++draw) {
        if (draws.uniform(row, 2 * draw) < 0.5F) continue;
        const float choice = draws.uniform(row, 2 * draw + 1);
        const size_t own = static_cast<size_t>(vocabulary.uniform(source, skewed(choice, kTagsOfConcept)) * kTags);
        tags[source < kConcepts ? std::min(own, kTags - 1) : skewed(choice, kTags)] = 1;
      }
    }
    return tags;
  }

  Key key_;
  Matrix centres_;
  std::vector<Matrix> mixings_;
  Matrix word_mixing_;
  Matrix word_bias_;
};

std::vector<std::string> numbered(std::string_view stem, size_t count) {
  std::vector<std::string> names;
  for (size_t i = 0; i < count; ++i) names.push_back(fmt::format("{}{}", stem, i));
  return names;
}

bool is_only_synthetic(const fs::path& path) {
  if (!has_format(path, kDataFormat)) return false;
  const Node root = open_hdf5(path);
  const auto is_as_written = [&](const std::string& group) {
    const bool is_split = group == "train" || group == "test";
    return (is_split || group == "names") &&
           root.open(group).children().size() == (is_split ? kRealViews.size() + 3 : 2);
  };
  return !root.integer_attribute("synthetic").empty() && std::ranges::all_of(root.children(), is_as_written);
}

}  // namespace

const FileKind kSyntheticFile{"unchanged synthetic data", is_only_synthetic};

void generate_synthetic(const fs::path& path, size_t train_rows, size_t test_rows, std::uint64_t seed) {
  const SyntheticRows generator(Key(seed).with("synthetic"));
  write_hdf5(path, kDataFormat, [&](const Node& root) {
    root.set_attribute("synthetic", std::int64_t{1});
    generator.write(root, "train", train_rows);
    if (test_rows > 0) generator.write(root, "test", test_rows);
    root.write_texts("names/tags", numbered("tag", kTags));
    root.write_texts("names/concepts", numbered("concept", kConcepts));
  });
}

}  // namespace manywing
