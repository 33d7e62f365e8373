#pragma once

#include <optional>

#include "config/settings.h"

namespace manywing {

/// From a number and a unit, such as "300MB" or "1.5 GiB". As in Slurm, "G" is "GiB". An empty text is no limit.
std::optional<ByteCount> parse_byte_count(const std::string& text);
/// A text that gives exactly this count again.
std::string text_of(ByteCount count);

}  // namespace manywing
