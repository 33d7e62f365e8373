#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/array.hpp>
#include <sstream>

#include "run/checkpoint.h"

namespace manywing {
namespace {

constexpr std::uint32_t kVersion = 2;

/// cereal allocates whatever length it reads, so lists are grown here an item at a time: a false length then runs out
/// of bytes instead of memory.
template <class Archive, class List, class Transfer>
void list(Archive& archive, List& items, const Transfer& transfer) {
  std::uint64_t count = items.size();
  archive(count);
  for (size_t i = 0; i < count; ++i) {
    if (i == items.size()) items.resize(i + 1);
    transfer(items[i]);
  }
}

template <class Archive>
void transfer(Archive& archive, Record& record) {
  std::uint32_t version = kVersion;
  archive(version);
  if (version == 0 || version > kVersion)
    refuse("The checkpoint's record has version {}, and this manywing reads up to {}. Use a newer manywing.", version,
           kVersion);
  list(archive, record.finished_stages, [&](std::uint64_t& epochs) { archive(epochs); });
  archive(record.epoch, record.step, record.epoch_seconds, record.best_epoch, record.best_stage, record.best_score,
          record.planned_epochs);
  list(archive, record.losses, [&](ExactSum& loss) { archive(loss.words); });
  std::vector<std::pair<std::string, double>> numbers(record.numbers.begin(), record.numbers.end());
  list(archive, numbers, [&](std::pair<std::string, double>& entry) {
    list(archive, entry.first, [&](char& letter) { archive(letter); });
    archive(entry.second);
  });
  record.numbers = {numbers.begin(), numbers.end()};
  if (version >= 2) archive(record.communication_seconds, record.waiting_seconds);
}

}  // namespace

Bytes serialize_record(const Record& record) {
  std::ostringstream stream;
  cereal::PortableBinaryOutputArchive archive(stream);
  Record copy = record;
  transfer(archive, copy);
  return stream.str();
}

Record parse_record(const Bytes& bytes) {
  std::istringstream stream(bytes);
  Record record;
  try {
    cereal::PortableBinaryInputArchive archive(stream);
    transfer(archive, record);
  } catch (const cereal::Exception&) {
    refuse("The checkpoint's record ends too early.");
  }
  if (stream.peek() != std::istringstream::traits_type::eof()) refuse("The checkpoint's record goes on past its end.");
  return record;
}

}  // namespace manywing
