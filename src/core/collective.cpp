#include "core/collective.h"

#include <array>
#include <stdexcept>

namespace manywing {

void Collective::sum(std::span<ExactSum> sums) {
  for (ExactSum& one : sums) sum(std::span<std::int64_t>(one.words));
}

std::vector<Bytes> Collective::exchange(std::vector<Bytes> outgoing) {
  std::vector<Bytes> incoming(size());
  exchange(outgoing, incoming);
  return incoming;
}

Matrix Collective::gather_rows(ConstView local) {
  std::vector<Bytes> outgoing(size());
  for (size_t r = 0; r < local.rows; ++r) pack(outgoing[0], local.row(r));
  Matrix all(0, local.columns);
  std::vector<float> row(local.columns);
  for (const Bytes& message : exchange(std::move(outgoing))) {
    for (Unpacker unpacker(message); !unpacker.done(); all.append_row(row)) unpacker.take(std::span(row));
  }
  return all;
}

void Collective::together(std::string_view what, const std::function<void()>& work) {
  constexpr char kInputError = 'i';
  constexpr char kOtherError = 'o';
  Bytes failure;
  run_and_wait(what, [&] {
    try {
      work();
    } catch (const InputError& error) {
      failure = kInputError + Bytes(error.what());
    } catch (const std::bad_alloc&) {
      failure = kOtherError + fmt::format("rank {} ran out of memory while {}.", rank(), what);
    } catch (const std::exception& error) {
      failure = kOtherError + Bytes(error.what());
    }
  });
  std::array ranks_from_end{failure.empty() ? 0.0F : static_cast<float>(size() - rank())};
  maximum(ranks_from_end);
  if (ranks_from_end[0] == 0) return;

  broadcast(failure, size() - static_cast<size_t>(ranks_from_end[0]));
  failed_together_ = true;
  if (failure[0] == kInputError) throw InputError(failure.substr(1));
  throw std::runtime_error(failure.substr(1));
}

void Collective::on_root(std::string_view what, const std::function<void()>& work) {
  together(what, [&] {
    if (is_root()) work();
  });
}

}  // namespace manywing
