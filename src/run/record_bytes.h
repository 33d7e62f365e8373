#pragma once

#include "core/bytes.h"
#include "training/record.h"

namespace manywing {

Bytes serialize_record(const Record& record);
/// Throws InputError for bytes that are no record, or a newer one. It never allocates more than a multiple of their
/// length.
Record parse_record(const Bytes& bytes);

}  // namespace manywing
