#include "training/projection_fit.h"

#include "core/errors.h"
#include "core/random.h"

namespace manywing {
namespace {

constexpr double kSampleRows = 20'000;

/// On the root, the sample in its random order.
RowStore gather_sample(const Input& local, std::span<const std::uint32_t> numbers, size_t file_rows,
                       Collective& collective) {
  std::int64_t present = 0;
  for (size_t r = 0; r < numbers.size(); ++r) present += local.has(r) ? 1 : 0;
  collective.sum(std::span(&present, 1));
  const double last_place = kSampleRows * static_cast<double>(file_rows) / static_cast<double>(present);
  const Permutation order(Key(0).with("projection"), file_rows);
  std::vector<Bytes> outgoing(collective.size());
  for (size_t r = 0; r < numbers.size(); ++r) {
    const size_t place = order(numbers[r]);
    if (!local.has(r) || static_cast<double>(place) >= last_place) continue;
    pack_value(outgoing[0], std::array{place, local.values.indices(r).size(), local.values.values(r).size()});
    pack(outgoing[0], local.values.indices(r));
    pack(outgoing[0], local.values.values(r));
  }
  std::map<size_t, std::pair<std::vector<std::uint32_t>, std::vector<float>>> rows;
  for (const Bytes& message : collective.exchange(std::move(outgoing))) {
    for (Unpacker unpacker(message); !unpacker.done();) {
      const auto [place, index_count, value_count] = unpacker.value<std::array<size_t, 3>>();
      auto& [indices, values] = rows[place];
      indices.resize(index_count);
      values.resize(value_count);
      unpacker.take(std::span(indices));
      unpacker.take(std::span(values));
    }
  }
  RowStore sample(local.values.columns(), local.values.is_sparse());
  for (auto& [place, row] : rows)
    sample.is_sparse() ? sample.append_entries(row.first, row.second) : sample.append(as_row(std::span(row.second)));
  return sample;
}

}  // namespace

Arrays fit_projection(const Transform& step, const Input& local, std::span<const std::uint32_t> numbers,
                      size_t file_rows, Collective& collective) {
  const RowStore sample = gather_sample(local, numbers, file_rows, collective);
  Bytes message;
  collective.on_root("fitting a transform", [&] {
    expect(sample.rows() > 0, "a projection has rows to learn from");
    for (const auto& [name, values] : step.type->projection->fit(sample.view(), step.columns)) {
      pack_value(message, std::array{name.size(), values.rows(), values.columns()});
      pack<char>(message, name);
      pack(message, values.flat());
    }
  });
  collective.broadcast(message, 0);
  Arrays statistics;
  for (Unpacker unpacker(message); !unpacker.done();) {
    const auto [letters, rows, columns] = unpacker.value<std::array<size_t, 3>>();
    std::string name(letters, ' ');
    unpacker.take(std::span(name));
    unpacker.take((statistics[name] = Matrix(rows, columns)).flat());
  }
  return statistics;
}

}  // namespace manywing
