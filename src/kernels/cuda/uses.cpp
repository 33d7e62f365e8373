#include "kernels/cuda/uses.h"

#include "core/errors.h"

namespace manywing {

Uses& Uses::reads(Rows& rows) {
  expect(!rows.is_sparse(), "the rows of a batch are dense on the GPU");
  return reads(rows.dense_);
}

void Uses::send(std::span<const std::byte> bytes, const void* field) {
  const auto is_same = [&](const Notes::Sent& sent) {
    return sent.bytes.data() == bytes.data() && sent.bytes.size() == bytes.size();
  };
  auto found = std::ranges::find_if(notes_->sent, is_same);
  if (found == notes_->sent.end()) {
    std::vector<std::byte>& load = notes_->load;
    load.resize(rounded_up(load.size(), 16));
    found = notes_->sent.insert(found, {bytes, load.size()});
    load.insert(load.end(), bytes.begin(), bytes.end());
  }
  notes_->sent_fields.emplace_back(place_of(field), found->place);
}

}  // namespace manywing
