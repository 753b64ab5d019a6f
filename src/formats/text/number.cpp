#include "formats/text/number.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "base/text.hpp"

namespace sunder::arrays {
namespace {

using Kind = Number::Kind;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// A number as C writes it, with nothing around it.
std::optional<Number> parse_plain(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative ? 1 : 0);
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  std::uint64_t magnitude = 0;
  const auto whole =
      std::from_chars(digits.begin() + (hex ? 2 : 0), digits.end(), magnitude, hex ? 16 : 10);
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  if (whole.ec == std::errc() && whole.ptr == digits.end() && (!negative || magnitude <= sign)) {
    const auto value = static_cast<double>(magnitude);
    return Number{!negative && magnitude >= sign ? Kind::unsigned_integer : Kind::integer,
                  negative ? -value : value,
                  static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude)};
  }
  double value = 0;
  const auto real = fast_float::from_chars(text.begin(), text.end(), value);
  if (real.ec == std::errc::invalid_argument || real.ptr != text.end()) return std::nullopt;
  return Number{std::isnan(value) ? Kind::missing : Kind::real, value};
}

/// The length of the separator of thousands that `text` starts with, or 0.
size_t separator_size(std::string_view text, NumberFormat format) {
  for (const std::string_view mark : {" ", "'", "\u2019", "\u00a0", "\u202f", "\u2009"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return format.grouping && text.starts_with(format.decimal == '.' ? ',' : '.') ? 1 : 0;
}

size_t leading_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

/// Rewrites other spellings of a number as C's. Empty if it cannot be one.
std::string as_plain(std::string_view text, NumberFormat format) {
  std::string plain;
  for (const std::string_view sign : {"+", "-", "\u2212", "\u2013"}) {
    if (!text.starts_with(sign)) continue;
    text.remove_prefix(sign.size());
    if (text.starts_with('-')) return "";
    if (sign != "+") plain = "-";
    break;
  }
  size_t digits = leading_digits(text);
  const bool may_group = digits >= 1 && digits <= 3 && text[0] != '0';
  while (true) {
    plain += text.substr(0, digits);
    text.remove_prefix(digits);
    const size_t separator = may_group ? separator_size(text, format) : 0;
    if (separator == 0 || leading_digits(text.substr(separator)) != 3) break;
    text.remove_prefix(separator);
    digits = 3;
  }
  const bool has_point = text.starts_with(format.decimal);
  const size_t first_sign = text.find_first_of("+-");
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '.' && format.decimal != '.') return "";
    // Fortran's exponent. "3D" and "1d2" are more likely names.
    const bool exponent = (c == 'D' || c == 'd') && (has_point || first_sign == at + 1);
    plain += c == format.decimal ? '.' : (exponent ? 'e' : c);
  }
  return plain;
}

}  // namespace

Number parse_number(std::string_view field, NumberFormat format) {
  constexpr std::string_view no_break_space = "\u00a0";
  while (field.starts_with(no_break_space)) field.remove_prefix(no_break_space.size());
  while (field.ends_with(no_break_space)) field.remove_suffix(no_break_space.size());
  field = trim(field);
  if (field.empty()) return {Kind::missing};
  if (format.decimal == '.') {
    if (const std::optional<Number> number = parse_plain(field)) return *number;
  }
  if (means_missing(field)) return {Kind::missing};
  const std::string plain = as_plain(field, format);
  return plain.empty() ? Number{} : parse_plain(plain).value_or(Number{});
}

bool is_number_with_either_mark(std::string_view field) {
  return parse_number(field, {'.', true}).is_number() ||
         parse_number(field, {',', true}).is_number();
}

bool is_decorated_number(std::string_view field) {
  std::string bare(field);
  for (const std::string_view mark : {"$", "€", "£", "¥", "₹", "%", "°", "(", ")"}) {
    if (const size_t at = bare.find(mark); at != std::string::npos) bare.erase(at, mark.size());
  }
  return is_number_with_either_mark(bare);
}

std::optional<bool> parse_boolean(std::string_view field) {
  if (field == "True" || field == "TRUE" || field == "true") return true;
  if (field == "False" || field == "FALSE" || field == "false") return false;
  return std::nullopt;
}

bool is_zero_padded(std::string_view field) {
  return field.size() > 1 && field[0] == '0' && leading_digits(field) == field.size();
}

bool means_missing(std::string_view field, bool among_text) {
  constexpr std::string_view anywhere[] = {
      "",     "na",  "n/a",     "n.a.",    "nan",   "-nan",  "null",   "?",      "<na>",
      "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?", "\\n"};
  constexpr std::string_view among_numbers[] = {"none", "missing", "nil", ".",      "..",
                                                "-",    "--",      "---", "\u2013", "\u2014"};
  if (field.size() > 8) return false;
  if (among_text && (field == "Na" || field == "Nan" || field == "Null")) return false;
  const std::string word = to_lower(field);
  return std::ranges::count(anywhere, word) > 0 ||
         (!among_text && std::ranges::count(among_numbers, word) > 0);
}

}  // namespace sunder::arrays
