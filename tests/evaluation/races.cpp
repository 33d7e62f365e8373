// Ranks and searches on several threads, for ThreadSanitizer to watch.
#include <fmt/core.h>

#include "core/random.h"
#include "evaluation/retrieval.h"
#include "kernels/processor.h"

int main() {
  using namespace manywing;
  // Few directions, so that ties cross the end of the top 100.
  constexpr size_t kRows = 1500;
  Matrix points(kRows, 7);
  Matrix labels(kRows, 3);
  for (size_t r = 0; r < kRows; ++r) {
    points(r, r % 7) = 1;
    labels(r, r % 3) = 1;
  }
  const BlasThreads threads(3, 3);
  Vectors vectors;
  vectors.append(points.window(), kRows);
  const Collection rows{vectors, labels.window()};
  const Similarity similarity(vectors);
  fmt::print("{} threads, {} queries, {} searches\n", similarity.workers(), measure_retrieval(rows, rows, {}).queries,
             similarity.nearest(vectors, draw_rows(Key(0), kRows, 0), 10, true).size());
}
