#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "report/html.h"

namespace manywing {
namespace {

constexpr double kLeft = 48;
constexpr double kRight = 348;
constexpr double kTop = 10;
constexpr double kBottom = 190;

/// From values to a stretch of the picture, with round numbers at its ticks.
struct Scale {
  double low = std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::lowest();
  double step = 1;

  void widen(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  void round(double least_step) {
    const double rough = std::max({(high - low) / 5, 1e-4 * std::abs(high), least_step});
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    low = std::floor(low / step) * step;
    high = std::max(low + step, std::ceil(high / step - 1e-9) * step);
  }
  int ticks() const { return static_cast<int>(std::lround((high - low) / step)); }
  double place(double value, double from, double to) const { return from + (value - low) / (high - low) * (to - from); }
};

std::string grid(const Scale& x, const Scale& y) {
  std::string svg;
  for (int i = 0; i <= y.ticks(); ++i) {
    const double value = y.low + i * y.step;
    const double at = y.place(value, kBottom, kTop);
    svg += fmt::format("<path class='grid' d='M{} {:.1f}H{}'/><text x='{}' y='{:.1f}' text-anchor='end'>{:.6g}</text>",
                       kLeft, at, kRight, kLeft - 6, at + 4, std::abs(value) < y.step / 2 ? 0 : value);
  }
  for (int i = 0; i <= x.ticks(); ++i) {
    const double value = x.low + i * x.step;
    svg += fmt::format("<text x='{:.1f}' y='{}' text-anchor='middle'>{:.6g}</text>", x.place(value, kLeft, kRight),
                       kBottom + 16, value);
  }
  return svg;
}

std::string curve(const Series& series, const Scale& x, const Scale& y) {
  const bool is_dotted = series.style == Series::Style::kDots;
  const std::size_t stride = series.points.size() / (is_dotted ? 3000 : 600) + 1;
  std::string path;
  for (std::size_t i = (series.points.size() - 1) % stride; i < series.points.size(); i += stride) {
    path +=
        fmt::format("{}{:.1f} {:.1f}",
                    path.empty() ? "M"
                    : is_dotted  ? "h0M"
                                 : "L",
                    x.place(series.points[i].first, kLeft, kRight), y.place(series.points[i].second, kBottom, kTop));
  }
  // A line of no length shows as a dot.
  return fmt::format("<path class='curve' d='{}h0' stroke='{}' stroke-width='{}'{}/>", path, series.colour,
                     series.points.size() == 1 ? 7 : 2,
                     series.style == Series::Style::kDashes ? " stroke-dasharray='5 5'" : "");
}

}  // namespace

std::string colour(std::size_t index) {
  constexpr std::array kPalette{"#2563b8", "#e8830c", "#2e9950", "#d43d3d", "#8a5cc2", "#8c5a44", "#e271b8",
                                "#17aebf", "#a8aa1c", "#22303f", "#8fb8f0", "#f5bd72", "#86d694", "#f59c94",
                                "#c9aeeb", "#0b6b66", "#9c1458", "#e8d21f", "#566b12", "#4b2a8c"};
  constexpr std::size_t kGoldenAngle = 137;
  if (index < kPalette.size()) return kPalette.at(index);
  return fmt::format("hsl({},{}%,{}%)", index * kGoldenAngle % 360, 55 + 25 * (index % 2), 35 + 15 * (index % 3));
}

std::string shade(double share) { return fmt::format("hsl({:.0f},70%,{:.0f}%)", 265 - 215 * share, 28 + 24 * share); }

Html legend_entry(const std::string& name, const std::string& colour) {
  return tag("span class='key'", tag(fmt::format("i style='background:{}'", colour), {}) + name) + " ";
}

Html bar(double share, const std::string& colour) {
  return tag(fmt::format("b class='bar' style='width:{:.2f}%;background:{}'",
                         std::floor(1e4 * std::clamp(share, 0.0, 1.0)) / 100, colour),
             {});
}

Html line_chart(const Axes& axes, const std::vector<Series>& series) {
  Scale x;
  Scale y;
  for (const Series& one : series) {
    for (const auto& [across, up] : one.points) {
      x.widen(across);
      y.widen(up);
    }
  }
  if (x.low > x.high) return {};
  if (axes.starts_at_zero) y.widen(0);
  x.round(axes.x == "epoch" ? 1 : 1e-9);
  y.round(1e-9);
  std::string svg = grid(x, y);
  Html legend;
  for (const Series& one : series) {
    if (one.points.empty()) continue;
    svg += curve(one, x, y);
    if (!one.name.empty()) legend += legend_entry(one.name, one.colour);
  }
  if (axes.marked_x) {
    const double at = x.place(*axes.marked_x, kLeft, kRight);
    svg +=
        fmt::format("<path class='mark' d='M{0:.1f} {1}V{2}'/><text x='{3:.1f}' y='{4}' text-anchor='end'>kept</text>",
                    at, kTop, kBottom, at - 4, kTop + 12);
  }
  const Html label =
      tag(fmt::format("text x='{}' y='{}' text-anchor='middle'", (kLeft + kRight) / 2, kBottom + 32), axes.x);
  return tag("figure", tag("figcaption", axes.title) +
                           tag("svg viewBox='0 0 364 228' role='img'", Html::raw(svg) + label) + tag("div", legend));
}

}  // namespace manywing
