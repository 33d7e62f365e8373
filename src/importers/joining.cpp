#include <cmath>

#include "importers/array_builder.h"
#include "importers/cells.h"
#include "importers/row_order.h"
#include "storage/array_reader.h"

namespace manywing {
namespace {

constexpr size_t kLacking = RowOrder::kLacking;

bool same_values(const ArrayReader& a, const ArrayReader& b) {
  if (a.rows() != b.rows() || a.columns() != b.columns()) return false;
  const size_t block_rows = std::max<size_t>(1, (1 << 16) / a.columns());
  for (size_t first = 0; first < a.rows(); first += block_rows) {
    const size_t count = std::min(block_rows, a.rows() - first);
    if (a.read_texts(first, count) != b.read_texts(first, count)) return false;
  }
  return true;
}

/// A piece in memory.
class Loaded {
 public:
  Loaded(const ArrayReader& array, bool as_text) : columns_(array.columns()) {
    if (as_text) {
      texts_ = array.read_texts(0, array.rows());
    } else if (columns_ == 1) {
      exact_ = array.read_exact(0, array.rows());
    } else {
      matrix_ = array.read(0, array.rows());
    }
  }

  void put_row(size_t r, ArrayBuilder& builder) const {
    for (size_t c = 0; c < columns_ && !texts_.empty(); ++c) builder.put_text(c, texts_[r * columns_ + c]);
    if (!exact_.empty()) builder.put_number(0, exact_[r]);
    if (matrix_.rows() > 0)
      matrix_.window().for_each_nonzero(r, [&](size_t c, float value) { builder.put_number(c, value); });
  }

  /// To compare rows by.
  Words spelled(size_t r) const {
    if (!texts_.empty()) return {&texts_[r * columns_], &texts_[r * columns_] + columns_};
    if (!exact_.empty()) return {fmt::format("{}", exact_[r])};
    Words cells;
    matrix_.window().for_each_nonzero(r,
                                      [&](size_t c, float value) { cells.push_back(fmt::format("{}:{}", c, value)); });
    return cells;
  }

 private:
  size_t columns_;
  Words texts_;
  std::vector<double> exact_;
  RowStore matrix_;
};

class Joiner {
 public:
  Joiner(std::vector<Piece> pieces, const Node& root, const Warn& note)
      : root_(root), note_(note), split_(pieces.front().split), pieces_(std::move(pieces)) {
    add_earlier_arrays();
  }

  std::vector<Piece> run() {
    order_ = order_by_ids(pieces_, root_, note_);
    const bool is_rearranged = order_.has_value();
    if (!is_rearranged) match_positions();
    std::vector<Piece> joined;
    for (const Piece& piece : pieces_) {
      if ((piece.is_aside && !is_rearranged) || std::ranges::count(joined, piece.name, &Piece::name) > 0) continue;
      if (order_ && order_->is_stored_column && piece.name == "ids" && !piece.origin.empty()) {
        root_.remove(piece.path);
        continue;
      }
      std::vector<const Piece*> twins;
      for (const Piece& other : pieces_) {
        if (other.name == piece.name && (is_rearranged || !other.is_aside)) twins.push_back(&other);
      }
      if (piece.origin.empty()) {
        require_agreement(twins);
        joined.push_back(piece);
        continue;
      }
      const auto adds_nothing = [&](const Piece* twin) {
        return is_in_place(*twin) && (twin == &piece || same_values(open(*twin), open(piece)));
      };
      const bool is_done = !piece.is_aside && std::ranges::all_of(twins, adds_nothing);
      joined.push_back(is_done ? piece : merge(twins));
    }
    std::erase_if(joined, [](const Piece& piece) { return piece.origin.empty(); });
    return joined;
  }

 private:
  ArrayReader open(const Piece& piece) const { return ArrayReader(root_.open(piece.path)); }

  void add_earlier_arrays() {
    std::vector<Piece> earlier;
    const Node group = root_.open(split_.empty() ? "/" : split_);
    for (const std::string& name : group.children()) {
      const std::string path = path_of(split_, name);
      const Node node = group.open(name);
      if (std::ranges::count(pieces_, path, &Piece::path) > 0) continue;
      if (node.is_group() ? !node.has("indptr") : node.shape().empty()) continue;
      const ArrayReader array(node);
      Piece& piece = earlier.emplace_back(Piece{split_, name, path, group.where(), "", join(array.headings()), {}});
      const bool comes_again = std::ranges::count(pieces_, name, &Piece::name) > 0 && !only_names_rows(piece);
      piece.complete = comes_again ? array.complete_rows(0, array.rows()) : std::vector<std::uint8_t>(array.rows(), 1);
    }
    pieces_.insert(pieces_.begin(), earlier.begin(), earlier.end());
  }

  void match_positions() {
    const Piece& first = pieces_.front();
    const size_t rows = first.complete.size();
    for (const Piece& piece : pieces_) {
      const size_t own = piece.complete.size();
      if (own == rows || piece.origin.empty()) continue;
      const std::string remedy =
          open(piece).columns() == rows ? "Give --transpose " + piece.name
          : std::max(rows, own) - std::min(rows, own) == 1
              ? "One of them may have a header: see --header"
              : "To join them, give each a column `id`. If they are different rows, give another --split";
      refuse("{} has {} rows, but /{} has {}. {}.", piece.table, own, path_of(split_, first.name), rows, remedy);
    }
  }

  bool is_in_place(const Piece& piece) const {
    if (!order_) return true;
    const std::vector<size_t>& places = order_->places.at(piece.table);
    return places.size() == piece.complete.size() && places.back() != kLacking && std::ranges::is_sorted(places);
  }

  size_t own_row(const Piece& piece, size_t row) const { return order_ ? order_->places.at(piece.table)[row] : row; }

  /// Files may spell their ids differently, and each may count its rows.
  static bool only_names_rows(const Piece& piece) { return piece.name == "ids" || piece.name == "index"; }

  /// Which of the `twins` gives a row: the first that has it complete, or else the first that has it at all.
  std::optional<size_t> choose(const std::vector<const Piece*>& twins, const std::vector<Loaded>& values,
                               size_t row) const {
    std::optional<size_t> chosen;
    for (size_t t = 0; t < twins.size(); ++t) {
      const size_t own = own_row(*twins[t], row);
      if (own == kLacking || (chosen && twins[t]->complete[own] == 0)) continue;
      const size_t other = chosen ? own_row(*twins[*chosen], row) : 0;
      if (!chosen || twins[*chosen]->complete[other] == 0) {
        chosen = t;
      } else if (!only_names_rows(*twins[t]) && values[t].spelled(own) != values[*chosen].spelled(other)) {
        refuse(
            "{0} has other `{1}` than {2} {3}, and import replaces no data. {4}If they are different things, name the "
            "columns as in NAME={0}:0-9.",
            twins[t]->table, twins[t]->name, twins[*chosen]->table,
            order_ ? "for the id " + shown(order_->ids[row]) : fmt::format("in row {}", row),
            order_ ? "" : "Are its rows in another order? ");
      }
    }
    return chosen;
  }

  size_t rows() const { return order_ ? order_->ids.size() : pieces_.front().complete.size(); }

  bool has_text(const std::vector<const Piece*>& twins) const {
    return std::ranges::any_of(twins, [&](const Piece* twin) { return open(*twin).holds_text(); });
  }

  std::vector<Loaded> load(const std::vector<const Piece*>& twins) const {
    std::vector<Loaded> values;
    for (const Piece* twin : twins) {
      if (open(*twin).columns() != open(*twins[0]).columns())
        refuse("{} gives `{}` other columns than {} does.", twin->table, twin->name, twins[0]->table);
      values.emplace_back(open(*twin), has_text(twins));
    }
    return values;
  }

  /// The first of the `twins` was in the file before, and the others may only repeat it.
  void require_agreement(const std::vector<const Piece*>& twins) const {
    if (twins.size() == 1 || only_names_rows(*twins[0])) return;
    const std::vector<Loaded> values = load(twins);
    for (size_t row = 0; row < rows(); ++row) {
      const Piece& chosen = *twins[choose(twins, values, row).value()];
      if (&chosen == twins[0] || chosen.complete[own_row(chosen, row)] == 0) continue;
      refuse("{} has `{}` where {} has gaps, and import changes no array. Import all files in one command.",
             chosen.table, chosen.name, twins[0]->table);
    }
  }

  /// Writes an array anew, from the pieces that have its name.
  Piece merge(const std::vector<const Piece*>& twins) const {
    Piece merged = *twins.front();
    Table form;
    form.set_numbers(open(merged).columns());
    form.is_sparse = open(merged).is_sparse();
    form.is_declared = true;
    if (has_text(twins)) std::ranges::fill(form.kinds, Table::Kind::kText);
    const std::vector<Loaded> values = load(twins);

    merged.path = path_of(split_, merged.name);
    if (root_.has(merged.path)) root_.remove(merged.path);
    ArrayBuilder builder(form, form.parts[0].columns, root_, merged.path, {}, "keep");
    merged.complete.assign(rows(), 0);
    for (size_t row = 0; row < rows(); ++row, builder.end_row()) {
      if (const std::optional<size_t> t = choose(twins, values, row)) {
        values[*t].put_row(own_row(*twins[*t], row), builder);
        merged.complete[row] = twins[*t]->complete[own_row(*twins[*t], row)];
      } else {
        for (size_t c = 0; c < (form.is_sparse ? 1 : form.kinds.size()); ++c) builder.put_number(c, std::nan(""));
      }
    }
    builder.finish();
    return merged;
  }

  const Node& root_;
  const Warn& note_;
  std::string split_;
  std::vector<Piece> pieces_;      ///< the arrays that the split had before come first
  std::optional<RowOrder> order_;  ///< none if the rows go by position
};

}  // namespace

std::vector<Piece> join_pieces(std::vector<Piece> pieces, const Node& root, const Warn& note) {
  return Joiner(std::move(pieces), root, note).run();
}

}  // namespace manywing
