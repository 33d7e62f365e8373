#pragma once

#include "core/rows.h"
#include "parallel/collective.h"

namespace manywing {

void pack_rows(Bytes& bytes, const Rows& rows);
RowStore take_rows(Unpacker& unpacker);
void pack_input(Bytes& bytes, const Input& input);
OwnedInput take_field(Unpacker& unpacker);

/// Carries rows between ranks, each with a number that says which row it is. All ranks' rows are of one kind.
class RowExchange {
 public:
  explicit RowExchange(Collective& collective) : collective_(&collective), outgoing_(collective.size()) {}

  void post(size_t rank, std::uint32_t number, const Input& rows, size_t r);
  /// Sends what was posted, and calls `receive(number, row)` for each row that arrives, in the order of the senders.
  /// The rows have the columns and the kind of `like`.
  void deliver(const Rows& like, bool has_mask, const std::function<void(std::uint32_t, const Input&)>& receive);

 private:
  Collective* collective_;
  std::vector<Bytes> outgoing_;
};

/// The number of a row that `gather_rows` is to leave where it is.
inline constexpr std::uint32_t kLeftOut = std::numeric_limits<std::uint32_t>::max();

/// On the root, the rows of all ranks in the order of their `numbers`, which therefore does not depend on how the ranks
/// share them. Elsewhere, no rows. The result has no mask.
RowStore gather_rows(const Rows& local, std::span<const std::uint32_t> numbers, Collective& collective);

/// The same with the marks of presence.
OwnedInput gather_input(const Input& local, std::span<const std::uint32_t> numbers, Collective& collective);

/// The same, for rows that come in blocks. All ranks must add the same number of them.
class RowGatherer {
 public:
  explicit RowGatherer(Collective& collective) : collective_(&collective) {}

  void add(const Rows& local, std::span<const std::uint32_t> numbers);
  RowStore sorted() &&;

 private:
  struct Arrival {
    std::uint32_t number;
    size_t block;
    size_t row;
  };

  Collective* collective_;
  std::vector<RowStore> blocks_;
  std::vector<Arrival> arrivals_;
};

}  // namespace manywing
