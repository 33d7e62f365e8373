#pragma once

#include "optimization/factors.h"
#include "optimization/reducer.h"

namespace manywing {

/// Where one member of a team leaves its part of a batch's gradient for the others.
///
/// That is mostly the factors. A bias or a narrow weight is smaller than its factors, so the member sums its own rows
/// into a subtotal. If the sums must be in order, the members relay such an array: each adds its rows to the team's
/// gradient, a piece at a time, as soon as the member before it has left that piece.
class GradientOutbox final : public GradientSum {
 public:
  /// Whether an array is no larger than its factors for `most_rows` rows.
  static bool is_narrow(const Trainable& array, size_t most_rows);
  /// The room that each needs. `divided_among` is the number of members if the arrays' shares hold, and otherwise 0.
  static size_t words(const Layout& layout, size_t most_rows, bool in_order, size_t divided_among);

  GradientOutbox(const TeamSetup& setup, size_t member);

  /// Before each batch. `write` says whether a relay starts the gradient anew.
  void open(Write write);
  void add_products(ParameterRows target, const Rows& left, ConstWindow right) override;
  void add_rows(const Parameter& parameter, ConstWindow rows) override;

  /// After this member's last call.
  void close();

  /// Once all members have closed theirs, finds what they have left.
  void read_all();
  /// Then: whether the array's sum is already in the gradient.
  bool was_relayed(size_t array) const { return arrays_[array].relays > 0; }
  /// Or else writes the sum's rows from `first` on to `target`.
  void sum(size_t array, size_t first, Window target, Write write, Lookahead& ahead) const;

  /// Counts from 0 in each batch, for one member's slice, whichever member asks.
  size_t take_ticket(size_t owner) const;

  bool may_wait() const { return can_relay_; }

 private:
  /// A line of an outbox's table of contents.
  struct Entry {
    std::uint32_t array;
    Factors::Left left;
    bool is_subtotal;
    std::uint32_t first_row;
    std::uint32_t end_row;

    Range rows() const { return {first_row, end_row}; }
  };
  /// What is still to be read of one member's outbox.
  struct Reading {
    std::span<const Entry> entries;
    const float* words;
  };
  struct Array {
    size_t subtotal_offset = 0;  ///< in every outbox
    bool is_narrow = false;
    size_t relays = 0;                                ///< in this batch
    size_t turns = 0;                                 ///< that the members have taken at each piece, before this relay
    std::vector<Factors> factors;                     ///< call by call, and within a call member by member
    std::vector<std::pair<size_t, Range>> subtotals;  ///< the member and the rows of each
  };

  static size_t table_words(const Layout& layout);
  std::span<float> box_of(size_t member) const;
  Window subtotal(size_t member, size_t array) const;
  void add(Factors::Call call, Range rows, const Rows& left, ConstWindow right);
  void multiply(Factors::Left kind, const Rows& left, ConstWindow right, size_t first, Window target,
                Write write) const;
  void relay(Factors::Call call, const Rows& left, ConstWindow right);

  TeamSetup setup_;
  const Layout& layout_;
  size_t member_;
  size_t members_;
  Engine packing_;
  bool can_relay_;
  Write write_ = Write::kReplace;
  std::vector<Array> arrays_;
  std::vector<Entry> entries_;
  size_t first_posted_;            ///< where the factors start
  size_t posted_ = 0;              ///< and where they end
  std::vector<Reading> readings_;  ///< by member
};

}  // namespace manywing
