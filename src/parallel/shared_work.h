#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/console.h"
#include "parallel/collective.h"

namespace manywing {

/// What one rank makes of a block of items.
struct Parcel {
  Bytes for_root;
  Bytes for_all{};
};

/// Work outside the training steps that the ranks divide among them. Every rank must make the same calls, and an error
/// in any of the given functions is thrown on all.
class SharedWork {
 public:
  /// For a process that works alone.
  SharedWork() : alone_(std::make_shared<SingleProcess>()), collective_(alone_.get()), helpers_{0} {}
  /// Long work shows its progress on `console`, unless that is null.
  explicit SharedWork(Collective& collective, Console* console = nullptr);

  /// The same, with only as many ranks of each host helping as have room for `bytes` each. The root always helps.
  SharedWork with_room_for(double bytes) const;

  bool is_root() const { return collective_->is_root(); }
  bool is_helper() const { return own_turn() < helpers(); }
  size_t helpers() const { return helpers_.size(); }
  Collective& collective() const { return *collective_; }

  void on_all(std::string_view what, const std::function<void()>& work) const { collective_->together(what, work); }
  void on_helpers(std::string_view what, const std::function<void()>& work) const;

  using Make = std::function<Parcel(size_t first, size_t count)>;
  using Take = std::function<void(size_t first, size_t count, const Parcel&)>;
  /// The helpers take turns at making the blocks that cover `total` items. Each then takes all of them, in order. Only
  /// the root gets what is for the root.
  void in_blocks(const std::string& what, size_t total, size_t block, const Make& make, const Take& take) const;

  /// A block size that gives all helpers the same number of blocks, of at most `most` items.
  size_t even_block(size_t total, size_t most) const;

 private:
  size_t own_turn() const;
  /// Those of the first `count` helpers.
  std::vector<Parcel> deliver(Parcel own, size_t count) const;

  std::shared_ptr<SingleProcess> alone_;
  Collective* collective_;
  Console* console_ = nullptr;
  std::vector<size_t> helpers_;  ///< their ranks, rising
};

}  // namespace manywing
