#include <deque>

#include "optimization/outbox.h"
#include "optimization/wire_sum.h"

namespace manywing {
namespace {

constexpr size_t kBlockRows = PackedFactors::kBlockRows;

class TeamReducer final : public Reducer {
 public:
  explicit TeamReducer(const TeamSetup& setup)
      : setup_(setup),
        layout_(setup.gradient.layout()),
        first_member_(setup.team.rank() * setup.crew.size()),
        members_(setup.starts.size() - 1) {
    for (size_t i = 0; i <= setup.crew.size(); ++i) slices_.push_back(blocks_of((first_member_ + i) % members_));
    size_t largest_block = 0;
    for (const Trainable& array : layout_.arrays())
      largest_block =
          std::max(largest_block, std::min(kBlockRows, array.parameter->rows()) * array.parameter->columns());
    for (size_t thread = 0; thread < setup.crew.size(); ++thread) {
      outboxes_.emplace_back(setup, first_member_ + thread);
      scratch_.emplace_back(largest_block);
    }
    if (setup.between_teams) plan_wire();
  }

  void collect(const std::function<void(size_t, GradientSum&)>& add) override {
    const auto on_each_thread = [&] {
      setup_.crew.run([&](size_t thread) {
        outboxes_[thread].open(write_);
        add(thread, outboxes_[thread]);
        outboxes_[thread].close();
      });
    };
    outboxes_.front().may_wait() ? setup_.team.work_beside_others(std::cref(on_each_thread)) : on_each_thread();
    setup_.team.meet(0);
  }

  void end_batch() override {
    for_each_block([&](size_t thread, size_t array, Range rows) {
      if (outboxes_[thread].was_relayed(array)) return;
      const Window target = setup_.gradient.of(array).slice_rows(rows.first, rows.count());
      Lookahead ahead;
      outboxes_[thread].sum(array, rows.first, target, write_, ahead);
    });
    write_ = Write::kAdd;
    setup_.team.meet(0);
  }

  void end_sum() override {
    write_ = Write::kReplace;
    if (!setup_.between_teams) return;
    if (wire_) {
      for (size_t piece = 0; piece < wire_->pieces(); ++piece) wire_->start(piece);
      wire_->relay_all();
      for (size_t piece = 0; piece < wire_->pieces(); ++piece) wire_->finish(piece);
    } else {
      setup_.team.sum_over_teams(own_slice().of(setup_.gradient.flat()));
    }
    setup_.team.meet(0);
  }

  bool can_visit_in_blocks() const override { return !setup_.between_teams || wire_; }

  void visit_in_blocks(const Gradient::Visit& visit) override {
    if (wire_) return visit_between_teams(*wire_, visit);
    for_each_block([&](size_t thread, size_t array, Range rows) {
      const auto part_of = [&](std::span<float> run) {
        return layout_.window(run, array).slice_rows(rows.first, rows.count());
      };
      if (outboxes_[thread].was_relayed(array)) return visit(array, rows.first, part_of(setup_.gradient.flat()));
      Lookahead ahead;
      for (const std::span<float> run : setup_.runs) ahead.add(part_of(run));
      const size_t columns = layout_.parameter(array).columns();
      const Window block{scratch_[thread].data(), rows.count(), columns, columns};
      outboxes_[thread].sum(array, rows.first, block, Write::kReplace, ahead);
      visit(array, rows.first, block);
    });
  }

 private:
  struct Block {
    size_t array;
    Range rows;
  };

  /// That of this rank's threads together.
  Range own_slice() const { return {setup_.starts[first_member_], setup_.starts[first_member_ + setup_.crew.size()]}; }
  Window gradient_of(const Block& block) const {
    return setup_.gradient.of(block.array).slice_rows(block.rows.first, block.rows.count());
  }

  /// Cuts this rank's slice into pieces of whole blocks. A single piece of float32 is left to MPI's own allreduce,
  /// which needs fewer messages.
  void plan_wire() {
    const std::span<float> own = own_slice().of(setup_.gradient.flat());
    std::unique_ptr<AsyncMessages> post = setup_.team.open_post(WireSum::kChannels);
    if (!post) return;
    // The two ways differ in how often the team meets, so its ranks must choose alike, although their slices differ.
    const size_t mean_slice = setup_.gradient.flat().size() / setup_.team.size();
    if (setup_.wire == Precision::kFloat32 && WireSum::pieces_for(mean_slice, post->size(), setup_.wire) == 1) return;
    const size_t wanted = WireSum::pieces_for(own.size(), post->size(), setup_.wire);
    std::vector<Range> ranges;
    for (const std::vector<Block>& blocks : std::span(slices_).first(setup_.crew.size())) {
      for (const Block& block : blocks) {
        const auto first = static_cast<size_t>(gradient_of(block).data - own.data());
        if (first * wanted >= ranges.size() * own.size()) {
          ranges.push_back({first, first});
          pieces_.emplace_back();
        }
        ranges.back().end = first + gradient_of(block).flat().size();
        pieces_.back().push_back(block);
      }
    }
    wire_.emplace(std::move(post), own, std::move(ranges), setup_.wire);
  }

  /// A piece travels while the next is summed, and is visited while the next still travels.
  void visit_between_teams(WireSum& wire, const Gradient::Visit& visit) {
    const auto share_blocks = [&](size_t piece, const auto& work) {
      std::atomic<size_t> taken = 0;
      setup_.crew.run([&](size_t thread) {
        for (size_t i = taken++; i < pieces_[piece].size(); i = taken++) work(thread, pieces_[piece][i]);
      });
    };
    setup_.crew.run([&](size_t thread) { outboxes_[thread].read_all(); });
    for (size_t piece = 0; piece < wire.pieces(); ++piece) {
      share_blocks(piece, [&](size_t thread, const Block& block) {
        Lookahead ahead;
        outboxes_[thread].sum(block.array, block.rows.first, gradient_of(block), Write::kReplace, ahead);
      });
      wire.start(piece);
    }
    wire.relay_all();
    for (size_t piece = 0; piece < wire.pieces(); ++piece) {
      wire.finish(piece);
      share_blocks(piece, [&](size_t /*thread*/, const Block& block) {
        visit(block.array, block.rows.first, gradient_of(block));
      });
    }
  }

  /// What a member sums and updates. A slice travels between teams, so there it must lie in one piece.
  std::vector<Block> blocks_of(size_t member) const {
    const bool follows_shares = setup_.is_divided && !setup_.between_teams;
    std::vector<Block> blocks;
    // The factors of a product are packed in blocks from its own first row on.
    const auto add = [&](size_t array, Range rest, size_t origin) {
      while (rest.count() > 0) {
        const size_t end = std::min(rest.end, origin + rounded_up(rest.first - origin + 1, kBlockRows));
        blocks.push_back({array, {std::exchange(rest.first, end), end}});
      }
    };
    for (size_t array = 0; array < layout_.arrays().size() && follows_shares; ++array) {
      for (const Share& share : layout_.arrays()[array].shares) {
        if (share.member == member) add(array, share.updated, share.rows.first);
      }
    }
    // These come last, because all members read them anyway, so a neighbour who helps moves nothing more.
    for (size_t array = 0; array < layout_.arrays().size(); ++array) {
      if (!follows_shares) {
        add(array, layout_.rows_in({setup_.starts[member], setup_.starts[member + 1]}, array), 0);
      } else if (layout_.arrays()[array].shares.empty()) {
        add(array, Range{0, layout_.parameter(array).rows()}.part(member, members_), 0);
      }
    }
    return blocks;
  }

  /// Each thread calls `work(thread, array, rows)` on the blocks of its slice, and then on those that the next member
  /// has not reached yet. A block has the same bits whoever sums it.
  template <class Work>
  void for_each_block(const Work& work) {
    setup_.crew.run([&](size_t thread) {
      GradientOutbox& outbox = outboxes_[thread];
      outbox.read_all();
      for (size_t own_or_next = thread; own_or_next <= thread + 1; ++own_or_next) {
        const std::vector<Block>& blocks = slices_[own_or_next];
        const size_t owner = (first_member_ + own_or_next) % members_;
        for (size_t i = outbox.take_ticket(owner); i < blocks.size(); i = outbox.take_ticket(owner))
          work(thread, blocks[i].array, blocks[i].rows);
      }
    });
  }

  TeamSetup setup_;
  const Layout& layout_;
  size_t first_member_;
  size_t members_;
  std::vector<std::vector<Block>> slices_;  ///< of each thread, and of the member after the last
  std::deque<GradientOutbox> outboxes_;     ///< by thread
  std::vector<Floats> scratch_;             ///< a block for each thread
  Write write_ = Write::kReplace;           ///< for the next batch of a sum
  std::optional<WireSum> wire_;
  std::vector<std::vector<Block>> pieces_;  ///< those of the wire
};

}  // namespace

std::unique_ptr<Reducer> make_team_reducer(const TeamSetup& setup) { return std::make_unique<TeamReducer>(setup); }

}  // namespace manywing
