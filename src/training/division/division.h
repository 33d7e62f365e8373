#pragma once

#include "training/stage.h"

namespace manywing {

/// Says which member of a team works on which part of a model, and on which rows.
///
/// If every member takes its own rows through the whole model, each reads all the weights that the others have just
/// changed, and that takes as long as the products. A member that has whole parts keeps their weights in its own cache.
class Division {
 public:
  /// What one member does of one part.
  struct Piece {
    size_t member;
    size_t part;
    Range lanes;                     ///< counted from the team's first
    std::optional<Range> columns{};  ///< of the part's input, unless it has all
  };

  /// Updating a weight and packing it for the products takes about as long as so many multiply-adds.
  static constexpr double kUpdateWork = 50;

  /// The threads of one rank, each with its own lanes of every part.
  static Division by_rows(const Context& context, size_t threads, size_t parts);
  /// Whether the other two are possible. They do not keep the order of sums that `reproducible` needs, and a GPU has no
  /// use for them.
  static bool can_divide_model(const Context& context);
  /// Gives the members equal shares of the parts' `work`, and as few parts as possible to more than one of them.
  static Division by_parts(const Context& context, std::span<const double> work);
  /// Gives each member some columns of one part's input, and all lanes.
  static Division by_columns(const Context& context, size_t columns);
  /// The lanes that those two divide the work for.
  static size_t team_lanes(const Context& context) { return Division(context).lanes(); }

  size_t ranks() const { return ranks_; }
  size_t members() const { return starts_.size() - 1; }
  size_t member_of(size_t thread) const { return first_member_ + thread; }
  bool is_in_this_rank(size_t member) const { return member >= first_member_ && member < first_member_ + threads_; }
  size_t lanes() const { return starts_.back(); }
  /// Those that a member has wherever the model is not divided.
  Range own_lanes(size_t member) const { return {starts_[member], starts_[member + 1]}; }
  /// The lanes that have a row in this batch.
  Range filled_lanes(const Batch& batch) const { return {0, ranks_ > 1 ? batch.global_rows : batch.rows.size()}; }
  const std::vector<Piece>& pieces() const { return pieces_; }

  /// Says that the members of `part` give the gradient of these `rows` of a parameter, unless that is none of `arrays`.
  /// Each lane adds `rows_per_lane` to the sums.
  void share_out(size_t part, const Parameter* parameter, std::optional<Range> rows, size_t rows_per_lane,
                 std::vector<Trainable>& arrays) const;

 private:
  explicit Division(const Context& context);
  Division(const Context& context, size_t ranks, size_t threads);

  size_t ranks_;
  size_t threads_;
  size_t first_member_;
  std::vector<size_t> starts_;  ///< of each member's own lanes, and the end of the last
  std::vector<Piece> pieces_;
};

/// Divides `lanes` of each part among `members`, as Division::by_parts does. A member's pieces follow each other.
std::vector<Division::Piece> cut_into_pieces(std::span<const double> work, size_t lanes, size_t members);

}  // namespace manywing
