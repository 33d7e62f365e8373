#include "parallel/collective.h"

#include <stdexcept>

namespace manywing {

void Collective::sum(std::span<ExactSum> sums) {
  for (ExactSum& one : sums) sum(std::span<std::int64_t>(one.words));
}

size_t Collective::largest(size_t own) {
  std::vector<std::int64_t> all(size());
  all[rank()] = static_cast<std::int64_t>(own);
  sum(std::span(all));
  return static_cast<size_t>(std::ranges::max(all));
}

void Collective::broadcast_values(std::span<float> values) {
  std::vector<size_t> starts(size() + 1, values.size());
  starts[0] = 0;
  share_slices(values, starts);
}

void Collective::together(std::string_view what, const std::function<void()>& work) {
  constexpr char kInputError = 'i';
  constexpr char kOutOfMemory = 'm';
  constexpr char kOtherError = 'o';
  failed_together_ = false;
  Bytes failure;
  std::exception_ptr own_error;
  run_and_wait(what, [&] {
    try {
      work();
    } catch (const InputError& error) {
      failure = kInputError + Bytes(error.what());
    } catch (const std::bad_alloc&) {
      failure = kOutOfMemory + fmt::format("rank {} ran out of memory while {}.", rank(), what);
    } catch (const std::exception& error) {
      failure = kOtherError + Bytes(error.what());
      own_error = std::current_exception();
    } catch (...) {
      failure = kOtherError + fmt::format("rank {} failed while {}.", rank(), what);
      own_error = std::current_exception();
    }
  });
  std::array ranks_from_end{failure.empty() ? 0.0F : static_cast<float>(size() - rank())};
  maximum(ranks_from_end);
  if (ranks_from_end[0] == 0) return;

  const size_t first_failed = size() - static_cast<size_t>(ranks_from_end[0]);
  broadcast_bytes(failure, first_failed);
  failed_together_ = true;
  if (own_error && rank() == first_failed) std::rethrow_exception(own_error);
  if (failure[0] == kInputError) throw InputError(failure.substr(1));
  if (failure[0] == kOutOfMemory) throw OutOfMemory(failure.substr(1));
  throw std::runtime_error(failure.substr(1));
}

void Collective::on_root(std::string_view what, const std::function<void()>& work) {
  together(what, [&] {
    if (is_root()) work();
  });
}

}  // namespace manywing
