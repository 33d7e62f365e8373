#pragma once

#include "data/schema/schema.h"

namespace manywing {

/// Fills in the words, tags or dates of an encoding that has a text coding. Labels get one if they are lists of tags.
/// `places` are the array's columns that are read. Words and dates are taken from the rows that the first split
/// selects, and tags from all rows of all splits.
void survey_text_coding(Encoding& encoding, const std::vector<Split>& splits, const std::vector<size_t>& places);

}  // namespace manywing
