#include "storage/packing.h"

#include <cmath>

#include "core/text.h"
#include "storage/library.h"

namespace manywing {
namespace {

struct NumberType {
  explicit NumberType(const Node& data) {
    const Handle type(H5Dget_type(data.handle()));
    kind = H5Tget_class(type);
    bits = 8 * static_cast<int>(H5Tget_size(type));
    is_signed = kind == H5T_INTEGER && H5Tget_sign(type) != H5T_SGN_NONE;
  }

  /// An attribute in float64 must be rounded as the cells in float32 were, to equal them.
  double rounded(double value) const { return kind == H5T_FLOAT && bits == 32 ? static_cast<float>(value) : value; }

  /// What netCDF puts into cells that were never written. For bytes, its conventions take that as data.
  std::optional<double> default_fill() const {
    constexpr double kOfFloats = 9.9692099683868690e+36;
    if (kind == H5T_FLOAT) return kOfFloats;
    if (kind != H5T_INTEGER || bits == 8) return std::nullopt;
    return is_signed ? 1 - std::ldexp(1, bits - 1) : std::ldexp(1, bits) - 1;
  }

  H5T_class_t kind;
  int bits;
  bool is_signed;
};

bool is_netcdf(const Node& data) {
  return H5Aexists_by_name(data.handle(), "/", "_NCProperties", H5P_DEFAULT) > 0 ||
         H5Aexists(data.handle(), "_Netcdf4Dimid") > 0 || H5Aexists(data.handle(), "_Netcdf4Coordinates") > 0;
}

/// None, or exactly `count`.
std::vector<double> numbers_in(const Node& data, const char* attribute, size_t count) {
  std::vector<double> numbers = data.numbers_attribute(attribute);
  if (numbers.size() != count && H5Aexists(data.handle(), attribute) > 0)
    refuse("The attribute {} of {} must be {}, as netCDF has it.", attribute, data.where(), counted(count, "number"));
  return numbers;
}

}  // namespace

Packing Packing::of_fill_values(const Node& data) {
  Packing packing;
  for (const char* name : {"_FillValue", "missing_value"}) {
    const std::vector<double> values = data.numbers_attribute(name);
    if (values.size() == 1 && !std::isnan(values[0])) packing.fill_values.push_back(values[0]);
  }
  return packing;
}

Packing Packing::of(const Node& data) {
  Packing packing;
  if (!data.holds_numbers()) return packing;
  const NumberType type(data);
  std::vector<double> fills = data.numbers_attribute("_FillValue");
  if (const auto usual = type.default_fill(); usual && fills.empty() && is_netcdf(data)) fills.push_back(*usual);
  std::ranges::copy(data.numbers_attribute("missing_value"), std::back_inserter(fills));
  if (type.is_signed && lower(data.text_attribute("_Unsigned").value_or("")) == "true")
    packing.unsigned_shift = std::ldexp(1, type.bits);

  const auto as_cell = [&](double value) { return type.rounded(value) + (value < 0 ? packing.unsigned_shift : 0); };
  for (const double fill : fills) {
    if (!std::isnan(fill)) packing.fill_values.push_back(as_cell(fill));
  }
  for (const double value : numbers_in(data, "valid_min", 1)) packing.lowest = as_cell(value);
  for (const double value : numbers_in(data, "valid_max", 1)) packing.highest = as_cell(value);
  if (const std::vector<double> range = numbers_in(data, "valid_range", 2); !range.empty()) {
    packing.lowest = as_cell(range[0]);
    packing.highest = as_cell(range[1]);
  }
  for (const double value : numbers_in(data, "scale_factor", 1)) packing.scale = value;
  for (const double value : numbers_in(data, "add_offset", 1)) packing.offset = value;
  return packing;
}

void Packing::unpack(std::span<double> values) const {
  for (double& value : values) {
    if (value < 0) value += unsigned_shift;
    const bool is_missing = value < lowest || value > highest || std::ranges::count(fill_values, value) > 0;
    value = is_missing ? std::nan("") : value * scale + offset;
  }
}

bool is_bare_dimension(const Node& group, const std::string& name) {
  constexpr std::string_view kRemark = "This is a netCDF dimension but not a netCDF variable";
  return H5Aexists_by_name(group.handle(), name.c_str(), "NAME", H5P_DEFAULT) > 0 &&
         group.open(name).text_attribute("NAME").value_or("").starts_with(kRemark);
}

}  // namespace manywing
