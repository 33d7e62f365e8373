#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <map>

#include "core/errors.h"
#include "core/random.h"
#include "models/layer.h"

namespace manywing {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

Matrix matrix_of(const std::vector<std::vector<float>>& rows);
Matrix random_matrix(size_t rows, size_t columns, std::uint64_t seed, float deviation = 1);
/// Whole numbers from 0 to `most`; about a share `filled` of them is not 0.
Matrix random_counts(size_t rows, size_t columns, std::uint64_t seed, int most, float filled = 0.5F);
RowStore sparse_copy(const Matrix& dense);
std::vector<float> values_of(ConstWindow window);
std::vector<std::uint32_t> first_numbers(size_t count);

/// The message of the InputError that `work` throws, or a note that it threw none.
std::string refusal_of(const std::function<void()>& work);

/// Runs `test` once for each SIMD target of this processor.
void on_every_target(const std::function<void()>& test);

class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Forms the sums with plain loops.
class PlainGradient final : public GradientSum {
 public:
  void add_products(ParameterRows target, const Rows& left, ConstWindow right) override;
  void add_rows(const Parameter& parameter, ConstWindow rows) override;
  Matrix& of(const Parameter& parameter);

 private:
  std::map<const Parameter*, Matrix> sums_;
};

/// Expects `gradient` to be the central difference of `loss` in each of `values`.
void expect_gradient(std::span<float> values, ConstWindow gradient, const std::function<double()>& loss,
                     double tolerance = 2e-3);

/// How many times this process has called operator new.
size_t allocations();

}  // namespace manywing
