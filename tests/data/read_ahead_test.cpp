#include "data/sources/read_ahead.h"

#include <gtest/gtest.h>

#include <thread>

namespace manywing {
namespace {

TEST(ReadAhead, GivesTheBlocksInOrderUpToTheFirstThatFails) {
  const BlasThreads threads(3, 3);
  ReadAhead<size_t> ahead(20, kCellsForThread / 4, [](size_t index) {
    if (index >= 11) throw std::out_of_range(std::to_string(index));
    return 2 * index;
  });
  for (size_t index = 0; index < 11; ++index) EXPECT_EQ(ahead.next(), 2 * index);
  try {
    ahead.next();
    FAIL();
  } catch (const std::out_of_range& error) {
    EXPECT_STREQ(error.what(), "11");
  }
}

TEST(InParallel, ThrowsTheErrorOfTheFirstItemEvenIfALaterOneFailedSooner) {
  std::atomic<bool> later_has_failed = false;
  const auto work = [&](size_t /*worker*/, size_t item) {
    while (item == 0 && !later_has_failed) std::this_thread::yield();
    later_has_failed = true;
    if (item == 0) throw std::out_of_range("first");
    throw std::domain_error("later");
  };
  EXPECT_THROW(in_parallel(2, 2, work), std::out_of_range);
}

TEST(InParallel, WorkersShareTheThreadsAndTheirMatricesCountAsTheCallers) {
  struct Total final : MemoryCounter {
    void count(double more, Use /*use*/) override { bytes += more; }
    double bytes = 0;
  };
  const BlasThreads threads(4, 4);
  Total total;
  std::vector<Matrix> made(8);
  std::vector<size_t> shares(made.size());
  in_parallel(made.size(), 2, [&](size_t /*worker*/, size_t item) {
    made[item] = Matrix(10, 10);
    shares[item] = free_threads();
  });
  EXPECT_EQ(shares, std::vector<size_t>(made.size(), blas_threads() / 2));
  EXPECT_EQ(total.bytes, 3200);
}

}  // namespace
}  // namespace manywing
