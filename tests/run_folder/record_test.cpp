#include "run/checkpoint.h"
#include "support/helpers.h"

namespace manywing {
namespace {

Record full_record() {
  Record record{{50, 3}, 4, 5, 0.25, 0.125, 0.0625, {ExactSum(), ExactSum()}, {{"value", -1.5}}, 2, 1, 0.75};
  record.losses[1].add(3.5);
  return record;
}

TEST(Record, ReadsBackWhatWasWritten) {
  const Record record = parse_record(serialize_record(full_record()));
  EXPECT_THAT(record.finished_stages, ElementsAre(50, 3));
  EXPECT_EQ(std::tuple(record.epoch, record.step, record.epoch_seconds), std::tuple(4, 5, 0.25));
  EXPECT_EQ(std::tuple(record.best_epoch, record.best_stage, record.best_score), std::tuple(2, 1, 0.75));
  EXPECT_EQ(std::tuple(record.communication_seconds, record.waiting_seconds), std::tuple(0.125, 0.0625));
  EXPECT_EQ(record.losses.at(1).value(), 3.5);
  EXPECT_EQ(record.numbers.at("value"), -1.5);
}

TEST(Record, ATruncationAFalseLengthAndANewerVersionAreRefused) {
  const Bytes bytes = serialize_record(full_record());
  for (size_t size = 0; size < bytes.size(); ++size) ASSERT_THROW(parse_record(bytes.substr(0, size)), InputError);
  EXPECT_THROW(parse_record(Bytes(bytes).replace(5, 8, 8, '\x7f')), InputError);
  EXPECT_THAT(refusal_of([&] { parse_record(Bytes(bytes).replace(1, 1, 1, '\x09')); }), HasSubstr("version 9"));
}

}  // namespace
}  // namespace manywing
