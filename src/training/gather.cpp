#include "training/gather.h"

#include <numeric>

namespace manywing {

Matrix gather_in_file_order(ConstView local, std::span<const std::uint32_t> numbers, Collective& collective) {
  std::vector<Bytes> outgoing(collective.size());
  pack(outgoing[0], numbers);
  std::vector<std::uint32_t> all_numbers;
  for (const Bytes& message : collective.exchange(std::move(outgoing))) {
    for (Unpacker unpacker(message); !unpacker.done();) all_numbers.push_back(unpacker.value<std::uint32_t>());
  }
  std::vector<size_t> places(all_numbers.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](size_t place) { return all_numbers[place]; });

  const Matrix gathered = collective.gather_rows(local);
  Matrix sorted(0, local.columns);
  sorted.reserve_rows(places.size());
  for (const size_t place : places) sorted.append_row(gathered.row(place));
  return sorted;
}

}  // namespace manywing
