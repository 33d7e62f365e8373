#include "kernels/decompositions.h"

#include <cblas.h>

#include <cmath>

#include "core/errors.h"
#include "kernels/cpu/packing.h"
#include "kernels/processor.h"
#include "kernels/products.h"
#include "kernels/threads.h"

// LAPACK comes with OpenBLAS, but its header does not. The last arguments of dsyevd_ are the lengths of its two texts.
extern "C" {
void dsyevd_(const char* job, const char* triangle, const int* size, double* matrix, const int* stride, double* values,
             double* work, const int* work_size, int* whole_work, const int* whole_work_size, int* status, std::size_t,
             std::size_t);
void sgeqrf_(const int* rows, const int* columns, float* matrix, const int* stride, float* factors, float* work,
             const int* work_size, int* status);
void sorgqr_(const int* rows, const int* columns, const int* reflectors, float* matrix, const int* stride,
             const float* factors, float* work, const int* work_size, int* status);
}

namespace manywing {

namespace {

/// It reads the lower triangle of the row-major `vectors`.
Eigensystem decompose(std::vector<double> vectors, size_t size) {
  Eigensystem result{{}, Matrix(size, size)};
  if (size == 0) return result;
  const int order = static_cast<int>(size);
  const int work_size = 1 + 6 * order + 2 * order * order;
  const int whole_work_size = 3 + 5 * order;
  std::vector<double> values(size);
  std::vector<double> work(work_size);
  std::vector<int> whole_work(whole_work_size);
  int status = 0;
  const BlasCall call;
  dsyevd_("V", "U", &order, vectors.data(), &order, values.data(), work.data(), &work_size, whole_work.data(),
          &whole_work_size, &status, 1, 1);
  expect(status == 0, "the eigenvalues converge");

  for (size_t k = 0; k < size; ++k) {
    const size_t rising = size - 1 - k;
    const auto vector = std::span(vectors).subspan(rising * size, size);
    const double largest = std::ranges::max(vector, {}, [](double value) { return std::abs(value); });
    result.values.push_back(static_cast<float>(values[rising]));
    for (size_t r = 0; r < size; ++r) result.vectors(r, k) = static_cast<float>(largest < 0 ? -vector[r] : vector[r]);
  }
  return result;
}

/// Enough rows of a product to be worth starting a thread, if each takes so many multiplications.
size_t rows_for_a_thread(size_t in_a_row) {
  constexpr size_t kMultiplications = 20'000'000;
  constexpr size_t kFewestRows = 64;
  return rounded_up(kMultiplications / (1 + in_a_row) + 1, kFewestRows);
}

}  // namespace

Eigensystem symmetric_eigensystem(ConstWindow matrix) {
  std::vector<double> values;
  for (size_t r = 0; r < matrix.rows; ++r) values.insert(values.end(), matrix.row(r).begin(), matrix.row(r).end());
  const BlasThreads one(1, 1);
  return decompose(std::move(values), matrix.rows);
}

Eigensystem covariance_eigensystem(const Rows& rows) {
  constexpr size_t kBlockRows = 512;
  const size_t columns = rows.columns();
  std::vector<double> negated_mean(columns);
  for (size_t r = 0; r < rows.rows(); ++r)
    rows.for_each_nonzero(r,
                          [&](size_t c, double value) { negated_mean[c] -= value / static_cast<double>(rows.rows()); });
  std::vector<double> sums(columns * columns);
  std::vector<double> centred;
  for (size_t first = 0; first < rows.rows(); first += kBlockRows) {
    const size_t count = std::min(kBlockRows, rows.rows() - first);
    centred.clear();
    for (size_t r = 0; r < count; ++r) {
      centred.insert(centred.end(), negated_mean.begin(), negated_mean.end());
      rows.for_each_nonzero(first + r, [&](size_t c, double value) { centred[r * columns + c] += value; });
    }
    const int order = static_cast<int>(columns);
    const BlasCall call;
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, order, static_cast<int>(count), 1, centred.data(), order, 1,
                sums.data(), order);
  }
  return decompose(std::move(sums), columns);
}

void orthonormalize_columns(Matrix& matrix, Signs signs) {
  constexpr int kBlock = 64;
  if (matrix.size() == 0) return;
  Matrix by_column(matrix.columns(), matrix.rows());
  transpose_words(matrix.window(), by_column.window());
  const int rows = static_cast<int>(matrix.rows());
  const int columns = static_cast<int>(matrix.columns());
  const int work_size = kBlock * columns;
  std::vector<float> factors(columns);
  std::vector<float> work(work_size);
  int status = 0;
  const BlasThreads one(1, 1);
  const BlasCall call;
  sgeqrf_(&rows, &columns, by_column.flat().data(), &rows, factors.data(), work.data(), &work_size, &status);
  std::vector<float> turns;
  for (size_t c = 0; c < matrix.columns(); ++c) turns.push_back(by_column(c, c) < 0 ? -1 : 1);
  sorgqr_(&rows, &columns, &columns, by_column.flat().data(), &rows, factors.data(), work.data(), &work_size, &status);
  expect(status == 0, "there are no more columns than rows");
  transpose_words(by_column.window(), matrix.window());
  if (signs == Signs::kOfColumns) scale_columns(matrix.window(), turns);
}

Matrix product(const Rows& a, ConstWindow b) {
  constexpr size_t kSparseRows = 2048;
  Matrix result(a.rows(), b.columns);
  const size_t block = a.is_sparse() ? kSparseRows : rows_for_a_thread(b.rows * b.columns);
  in_parallel_blocks(a.rows(), block, [&](size_t first, size_t count) {
    Multiplier(Engine::kTiles).multiply(a.slice(first, count), b, result.window().slice_rows(first, count));
  });
  return result;
}

Matrix transposed_product(const Rows& a, ConstWindow b) {
  const Multiplier multiplier(Engine::kTiles);
  Matrix result(a.columns(), b.columns);
  if (a.is_sparse()) {
    multiplier.sum_outer_products(a, b, result.window());
    return result;
  }
  in_parallel_blocks(a.columns(), rows_for_a_thread(b.rows * b.columns), [&](size_t first, size_t count) {
    multiplier.sum_outer_products(a.dense().slice_columns(first, count), b, result.window().slice_rows(first, count));
  });
  return result;
}

Matrix random_normal(Key key, size_t rows, size_t columns) {
  Matrix result(rows, columns);
  for (std::uint32_t r = 0; r < rows; ++r) {
    for (size_t c = 0; c < columns; ++c) result(r, c) = key.normal(r, c);
  }
  return result;
}

void scale_columns(Window matrix, std::span<const float> factors) {
  for (size_t r = 0; r < matrix.rows; ++r)
    std::ranges::transform(matrix.row(r), factors, matrix.row(r).begin(), std::multiplies());
}

}  // namespace manywing
