#pragma once

#include <span>

#include "report/html.h"
#include "report/run.h"

namespace manywing {

// Runs that differ only in their seed count as one group.

extern const FileKind kComparisonFile;

/// A row for each group: the settings that differ, and each figure's mean and sample deviation.
std::string comparison_csv(std::span<const Run> runs);
/// The same with a column for each group, and the runs' curves on common axes.
Html comparison_sections(std::span<const Run> runs);

}  // namespace manywing
