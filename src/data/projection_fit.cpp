#include "data/projection_fit.h"

#include "core/random.h"
#include "core/row_exchange.h"

namespace manywing {

Arrays fit_projection(const Transform& step, const Input& local, std::span<const std::uint32_t> numbers,
                      size_t file_rows, Collective& collective) {
  constexpr double kSampleRows = 20'000;
  std::int64_t present = 0;
  for (size_t r = 0; r < numbers.size(); ++r) present += local.has(r) ? 1 : 0;
  collective.sum(std::span(&present, 1));
  // The sample is the start of a random order of the file's rows.
  const double sample_end = kSampleRows * static_cast<double>(file_rows) / static_cast<double>(present);
  const Permutation order(Key(0).with("projection"), file_rows);
  std::vector<std::uint32_t> positions;
  for (size_t r = 0; r < numbers.size(); ++r) {
    const auto position = static_cast<std::uint32_t>(order(numbers[r]));
    positions.push_back(local.has(r) && position < sample_end ? position : kLeftOut);
  }
  const RowStore sample = gather_rows(local.values, positions, collective);
  return collective.from_root("fitting a transform", [&] {
    expect(sample.rows() > 0, "a projection has rows to learn from");
    return step.type->projection->fit(sample.window(), step.columns);
  });
}

}  // namespace manywing
