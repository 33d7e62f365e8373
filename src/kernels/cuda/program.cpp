#include "kernels/cuda/program.h"

#include <cstring>

#include "kernels/cuda/schedule.h"

namespace manywing {
namespace {

std::uint32_t narrow(size_t number) { return static_cast<std::uint32_t>(number); }

void add_chain(const Outline& outline, std::span<const size_t> chain, std::vector<cuda::Call>& calls,
               std::vector<cuda::Job>& jobs) {
  const size_t first = calls.size();
  size_t rows = 0;
  for (const size_t index : chain) {
    const TapeEntry& entry = outline.entries[index];
    calls.push_back({narrow(entry.rule), narrow(entry.rows), narrow(entry.place)});
    rows = std::max(rows, entry.rows);
  }
  for (size_t row = 0; row < rows; ++row) jobs.push_back({narrow(first), narrow(chain.size()), narrow(row)});
}

}  // namespace

Program::Program(Outline outline, std::vector<std::byte*> places, const std::byte* table, cuda::Arithmetic arithmetic,
                 Gpu& gpu, cuda::Queue& queue)
    : outline_(std::move(outline)), places_(std::move(places)), queue_(&queue) {
  for (const TapeEntry& entry : outline_.entries) {
    if (entry.kind == TapeEntry::Kind::kHost) host_places_.push_back(places_[entry.uses.first]);
  }
  std::vector<cuda::Call> calls;
  std::vector<cuda::Job> jobs;
  for (const Turn& turn : schedule(outline_)) {
    if (turn.is_for_host) {
      stretches_.emplace_back();
      continue;
    }
    cuda::Level& level = stretches_.back().levels.emplace_back();
    const size_t earlier_jobs = jobs.size();
    for (const std::vector<size_t>& chain : turn.chains) add_chain(outline_, chain, calls, jobs);
    level.launch.job_count = narrow(jobs.size() - earlier_jobs);
    for (const size_t index : turn.products) level.products.push_back(product_of(outline_.entries[index], arithmetic));
  }

  const auto upload = [&]<class T>(const std::vector<T>& list) {
    std::byte* const place = lists_.emplace_back(gpu.allocate(list.size() * sizeof(T))).get();
    if (!list.empty()) queue.upload(std::as_bytes(std::span(list)), place);
    return reinterpret_cast<const T*>(place);
  };
  const cuda::Call* const all_calls = upload(calls);
  const cuda::Job* next_job = upload(jobs);
  for (Stretch& stretch : stretches_) {
    for (cuda::Level& level : stretch.levels) {
      level.launch = {table, all_calls, next_job, level.launch.job_count};
      next_job += level.launch.job_count;
    }
  }
}

/// What BLAS takes for columns are our rows. So it is given the transpose of the product, with the factors exchanged.
cuda::Product Program::product_of(const TapeEntry& entry, cuda::Arithmetic arithmetic) const {
  const size_t value_bytes = arithmetic == cuda::Arithmetic::kBfloat16 ? sizeof(std::uint16_t) : sizeof(float);
  const auto side = [&](size_t use, bool transposed) {
    return cuda::Product::Side{places_[use], static_cast<int>(outline_.uses[use].stride / value_bytes), transposed};
  };
  const Use& left = outline_.uses[entry.uses.first];
  const Use& result = outline_.uses[entry.uses.first + 2];
  return {.arithmetic = arithmetic,
          .m = static_cast<int>(result.width / sizeof(float)),
          .n = static_cast<int>(result.rows),
          .k = static_cast<int>(entry.transposes_left ? left.rows : left.width / value_bytes),
          .a = side(entry.uses.first + 1, entry.transposes_right),
          .b = side(entry.uses.first, entry.transposes_left),
          .beta = entry.adds ? 1.0F : 0.0F,
          .c = reinterpret_cast<float*>(places_[entry.uses.first + 2]),
          .c_stride = static_cast<int>(result.stride / sizeof(float))};
}

void Program::bind(std::span<std::byte> table) const {
  for (const TapeEntry& entry : outline_.entries) {
    for (size_t use = entry.uses.first; use < entry.uses.end && entry.kind == TapeEntry::Kind::kRule; ++use)
      std::memcpy(&table[outline_.uses[use].field], &places_[use], sizeof(std::byte*));
  }
}

void Program::run(const std::function<void(size_t, std::byte*)>& on_host) {
  for (size_t i = 0; i < stretches_.size(); ++i) {
    Stretch& stretch = stretches_[i];
    if (has_run_ && !stretch.graph && !stretch.levels.empty()) stretch.graph = queue_->capture(stretch.levels);
    stretch.graph ? stretch.graph->replay() : queue_->run(stretch.levels);
    if (i < host_places_.size()) on_host(i, host_places_[i]);
  }
  has_run_ = true;
}

}  // namespace manywing
