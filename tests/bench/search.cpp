// Prints the seconds for the top 100 of each of 10,000 x 200 random rows among the others, and for all four retrieval
// metrics on them, which take a full ranking.
#include <fmt/format.h>

#include "core/console.h"
#include "core/random.h"
#include "evaluation/retrieval.h"

int main() {
  using namespace manywing;
  constexpr std::uint32_t kRows = 10'000;
  const Key key(1);
  Matrix embedding(kRows, 200);
  Matrix labels(kRows, 10);
  for (std::uint32_t r = 0; r < kRows; ++r) {
    for (size_t c = 0; c < embedding.columns(); ++c) embedding(r, c) = key.normal(r, c);
    labels(r, r % labels.columns()) = 1;
  }
  Vectors vectors;
  vectors.append(embedding.window());

  const Stopwatch searching;
  Similarity(vectors).nearest(vectors, draw_rows(key, kRows, 0), 100, true);
  const double top = searching.seconds();
  const Stopwatch measuring;
  measure_retrieval({vectors, labels.window()}, {vectors, labels.window()}, {});
  fmt::print("{} {}\n", top, measuring.seconds());
}
