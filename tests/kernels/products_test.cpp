#include "kernels/products.h"

#include <bit>
#include <cmath>
#include <thread>

#include "kernels/cpu/packed_factors.h"
#include "kernels/cpu/sparse_products.h"
#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"
#include "kernels/engine_choice.h"
#include "kernels/processor.h"
#include "support/helpers.h"

namespace manywing {
namespace {

/// The engines of the processor's own instructions once, and the portable ones on every SIMD target.
void for_each_engine(const std::function<void(Engine)>& test) {
  const auto run = [&](Engine engine) {
    SCOPED_TRACE(describe(engine));
    if (can_run(engine)) test(engine);
  };
  for (const Engine engine : {Engine::kBlas, Engine::kAvx512Bfloat16, Engine::kAmxBfloat16}) run(engine);
  on_every_target([&] {
    run(Engine::kTiles);
    run(Engine::kEmulatedBfloat16);
  });
}

struct Shape {
  size_t rows;
  size_t depth;
  size_t columns;
};

/// Empty ones, every height and width of a tile, and several blocks in each direction.
std::vector<Shape> odd_shapes() {
  std::vector<Shape> shapes{{0, 9, 5},     {5, 0, 20}, {5, 9, 0},    {13, 301, 77}, {50, 131, 200}, {3, 515, 17},
                            {261, 33, 20}, {97, 7, 3}, {7, 35, 531}, {33, 65, 128}, {1, 1, 1},      {17, 258, 259}};
  for (size_t rows = 1; rows <= 9; ++rows) {
    for (const size_t columns : {3, 7, 11, 16, 23, 40, 63}) shapes.push_back({rows, 1 + 2 * rows, columns});
  }
  return shapes;
}

/// Small whole numbers, which bfloat16 holds and whose sums are exact in any order.
struct Product {
  explicit Product(Shape shape)
      : a(random_counts(shape.rows, shape.depth, 1, 3)),
        b(random_counts(shape.depth, shape.columns, 2, 3)),
        a_across(transposed(a.window())),
        b_across(transposed(b.window())),
        twice(framed(shape.rows, shape.columns)) {
    fill(inside(twice), 0);
    for (size_t i = 0; i < shape.rows; ++i) {
      for (size_t k = 0; k < shape.depth; ++k) {
        for (size_t j = 0; j < shape.columns; ++j) inside(twice)(i, j) += 2 * a(i, k) * b(k, j);
      }
    }
  }

  static Matrix framed(size_t rows, size_t columns) {
    Matrix values(rows + 2, columns + 2);
    fill(values.window(), 7);
    return values;
  }
  static Window inside(Matrix& frame) {
    return frame.window().slice_rows(1, frame.rows() - 2).slice_columns(1, frame.columns() - 2);
  }

  void expect_from(const std::string& way, const std::function<void(Window, Write)>& multiply) const {
    Matrix result = framed(a.rows(), b.columns());
    multiply(inside(result), Write::kReplace);
    multiply(inside(result), Write::kAdd);
    EXPECT_TRUE(result == twice) << way << " at " << a.rows() << " x " << a.columns() << " x " << b.columns();
  }

  Matrix a;
  Matrix b;
  Matrix a_across;
  Matrix b_across;
  Matrix twice;
};

TEST(Products, EveryKindMatchesPlainLoopsAndStaysInItsWindow) {
  for (const Shape shape : odd_shapes()) {
    const Product p(shape);
    const RowStore sparse = sparse_copy(p.a);
    const RowStore sparse_across = sparse_copy(p.a_across);
    for_each_engine([&](Engine engine) {
      const Multiplier m(engine);
      p.expect_from("forward", [&](Window c, Write write) { m.multiply(p.a.window(), p.b.window(), c, write); });
      p.expect_from("sparse", [&](Window c, Write write) { m.multiply(sparse.window(), p.b.window(), c, write); });
      p.expect_from("backward",
                    [&](Window c, Write write) { m.multiply_transposed(p.a.window(), p.b_across.window(), c, write); });
      p.expect_from("gradient",
                    [&](Window c, Write write) { m.sum_outer_products(p.a_across.window(), p.b.window(), c, write); });
      p.expect_from("sparse gradient", [&](Window c, Write write) {
        m.sum_outer_products(sparse_across.window(), p.b.window(), c, write);
      });
    });
  }
}

TEST(Products, PackedFactorsGiveAnyRowsOfTheirProductWhateverLayInTheirMemory) {
  for (const Shape shape : odd_shapes()) {
    if (shape.rows * shape.columns == 0) continue;
    const Product p(shape);
    for_each_engine([&](Engine engine) {
      if (engine == Engine::kBlas) return;
      const PackedFactors packed(engine, shape.depth, shape.rows, shape.columns);
      Floats words(packed.words(), std::bit_cast<float>(0x7fc07fc0U));
      packed.pack(p.a_across.window(), p.b.window(), words.data());
      p.expect_from("packed", [&](Window c, Write write) {
        for (size_t first = 0, rows = 0; first < c.rows; first += rows) {
          rows =
              std::min(c.rows - first, first == 0 ? 5 : PackedFactors::kBlockRows - first % PackedFactors::kBlockRows);
          std::vector<Term> terms;
          for (size_t i = 0; i < packed.terms(); ++i) terms.push_back(packed.term(words.data(), i, first));
          Lookahead ahead;
          multiply_tiles(engine, terms, c.slice_rows(first, rows), write, ahead);
        }
      });
    });
  }
}

TEST(Products, ARowFromTheTilesHasTheSameBitsInAnyCompany) {
  for (const size_t width : {3, 20, 77}) {
    Matrix a = random_matrix(70, 300, 1);
    for (size_t r = 0; r < 10; ++r) {
      for (size_t c = 0; c < a.columns(); c += r + 1) a(r, c) = 0;
    }
    const Matrix b = random_matrix(300, width, 2);
    for_each_engine([&](Engine engine) {
      if (engine == Engine::kBlas) return;
      Matrix together(70, width);
      Matrix apart = together;
      Matrix from_transpose = together;
      Multiplier(engine).multiply(a.window(), b.window(), together.window());
      Multiplier(engine).sum_outer_products(transposed(a.window()).window(), b.window(), from_transpose.window());
      for (size_t r = 0; r < 70; ++r)
        Multiplier(engine).multiply(a.window().slice_rows(r, 1), b.window(), apart.window().slice_rows(r, 1));
      EXPECT_TRUE(together == apart);
      EXPECT_TRUE(together == from_transpose);
    });
  }
}

double to_eight_bits(double value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::round(fraction * 256), exponent - 8);
}

TEST(Products, Bfloat16RoundsEachFactorToTheNearestAndSumsInFloat32) {
  const Matrix a = random_matrix(19, 45, 1);
  const Matrix b = random_matrix(45, 37, 2);
  for_each_engine([&](Engine engine) {
    const auto seen = [&](float value) { return is_bfloat16(engine) ? to_eight_bits(value) : value; };
    Matrix result(19, 37);
    Multiplier(engine).multiply(a.window(), b.window(), result.window());
    for (size_t i = 0; i < result.size(); ++i) {
      double expected = 0;
      double size = 0;
      for (size_t k = 0; k < 45; ++k) {
        expected += seen(a(i / 37, k)) * seen(b(k, i % 37));
        size += std::abs(a(i / 37, k) * b(k, i % 37));
      }
      // Each of 45 sums rounds by at most 2^-24 of its size. A factor rounds by up to 2^-9.
      ASSERT_NEAR(result.flat()[i], expected, 45 * 0x1p-24 * size);
    }
  });
}

Matrix unit_rows(size_t rows, size_t columns, std::uint64_t seed) {
  Matrix units = random_matrix(rows, columns, seed);
  for (size_t r = 0; r < rows; ++r) normalize(units.row(r));
  return units;
}

TEST(Products, FixedPointRoundsEachValueOfUnitVectorsAndAddsTheirCosines) {
  const auto seen = [](float value) { return std::nearbyint(value * kFixedOne) / double{kFixedOne}; };
  on_every_target([&] {
    if (!can_run(Engine::kFixedPoint)) return;
    for (const auto [rows, depth, columns] : odd_shapes()) {
      const Matrix a = unit_rows(rows, depth, 1);
      // With the same seed, some cosines are 1, which is the largest sum.
      const Matrix b = unit_rows(columns, depth, 1);
      Matrix twice(rows, columns);
      for (const Write write : {Write::kReplace, Write::kAdd})
        Multiplier(Engine::kFixedPoint).multiply_transposed(a.window(), b.window(), twice.window(), write);
      for (size_t i = 0; i < twice.size(); ++i) {
        double expected = 0;
        for (size_t k = 0; k < depth; ++k) expected += 2 * seen(a(i / columns, k)) * seen(b(i % columns, k));
        ASSERT_NEAR(twice.flat()[i], expected, 1e-6);
      }
    }
  });
}

TEST(Products, ThoseOutsideTheStepsHaveTheSameBitsOnAnyThreads) {
  const Matrix a = random_matrix(3000, 200, 1);
  const Matrix b = random_matrix(200, 70, 2);
  const auto both_on = [&](size_t threads) {
    const BlasThreads limit(threads, threads);
    return transposed_product(a.window(), product(a.window(), b.window()).window());
  };
  Matrix between(3000, 70);
  Matrix expected(200, 70);
  Multiplier(Engine::kTiles).multiply(a.window(), b.window(), between.window());
  Multiplier(Engine::kTiles).sum_outer_products(a.window(), between.window(), expected.window());
  EXPECT_TRUE(both_on(1) == expected);
  EXPECT_TRUE(both_on(3) == expected);
}

TEST(Products, NaNAndInfinitySurviveEveryEngine) {
  for_each_engine([](Engine engine) {
    Matrix result(3, 1);
    Multiplier(engine).multiply(matrix_of({{std::nanf(""), 1, 1}, {1, 1, -HUGE_VALF}, {1, 2, 3}}).window(),
                                matrix_of({{1}, {1}, {1}}).window(), result.window());
    EXPECT_THAT(values_of(result.window()), ElementsAre(::testing::IsNan(), -HUGE_VALF, 6));
  });
}

TEST(Products, ASampleIsMultipliedLikeAnyOtherMatrix) {
  for (const size_t width : {1, 11, 64, 77}) {
    for (const float filled : {0.2F, 1.0F}) {
      const Matrix chosen = random_counts(130, 261, 1, 1, filled);
      const Matrix b = random_counts(width, 261, 2, 9);
      Matrix expected(130, width);
      Multiplier().multiply_transposed(chosen.window(), b.window(), expected.window());
      for_each_engine([&](Engine engine) {
        Matrix result = random_matrix(130, width, 3);
        Multiplier(engine).multiply_sample_transposed(chosen.window(), b.window(), result.window());
        EXPECT_TRUE(result == expected);
      });
    }
  }
}

TEST(Products, SummingRowsIsTheProductWithOnes) {
  for (const Shape shape : odd_shapes()) {
    const Matrix rows = random_counts(shape.depth, shape.columns, 1, 9);
    std::vector<float> expected(shape.columns);
    for (size_t i = 0; i < rows.size(); ++i) expected[i % shape.columns] += 2 * rows.flat()[i];
    on_every_target([&] {
      std::vector<float> total(shape.columns, 5);
      sum_rows(rows.window(), total, Write::kReplace);
      sum_rows(rows.window(), total, Write::kAdd);
      EXPECT_EQ(total, expected);
    });
  }
}

TEST(Engines, AProcessorThatListsBfloat16PassesTheTrial) {
#ifdef __x86_64__
  EXPECT_EQ(can_run(Engine::kAvx512Bfloat16), processor_has_avx512() && __builtin_cpu_supports("avx512bf16"));
#else
  EXPECT_FALSE(can_run(Engine::kAvx512Bfloat16));
#endif
}

TEST(BlasThreads, LimitsMayEndInAnyOrder) {
  const BlasThreads outer(3, 3);
  const size_t before = blas_threads();
  auto first = std::make_unique<BlasThreads>(1, 1);
  auto second = std::make_unique<BlasThreads>(1, 1);
  first.reset();
  EXPECT_EQ(blas_threads(), 1);
  second.reset();
  EXPECT_EQ(blas_threads(), before);
}

TEST(BlasThreads, TheLimitHoldsOnAnotherThreadToo) {
  const auto threads_now = [] { return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task")); };
  const BlasThreads one(1, 1);
  std::thread([&] {
    const Matrix square(512, 512);
    Matrix result = square;
    const auto before = threads_now();
    Multiplier(Engine::kBlas).multiply(square.window(), square.window(), result.window());
    EXPECT_LE(threads_now(), before);
  }).join();
}

}  // namespace
}  // namespace manywing
