#include "base/display.h"

#include "base/rounding.h"

#include <math.h>
#include <stdio.h>
#include <utf8proc.h>

enum { FEW_DECIMALS = 4, LEAST_ROUNDED_DECIMALS = 2, SIGNIFICANT_DIGITS = 4, LONGEST_ESCAPE = 11 };

static bool is_disruptive(utf8proc_int32_t point) {
  const utf8proc_property_t *property = utf8proc_get_property(point);
  bool sets_direction = (point >= 0x202A && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069) ||
                        point == 0x200E || point == 0x200F || point == 0x061C;
  return sets_direction || property->category == UTF8PROC_CATEGORY_CC || property->category == UTF8PROC_CATEGORY_ZL ||
         property->category == UTF8PROC_CATEGORY_ZP;
}

static size_t write_escape(unsigned point, bool is_byte, char *out) {
  if (point == '\n' || point == '\r' || point == '\t') {
    return (size_t)snprintf(out, LONGEST_ESCAPE, "\\%c", point == '\n' ? 'n' : point == '\r' ? 'r' : 't');
  }
  return (size_t)snprintf(out, LONGEST_ESCAPE, is_byte ? "\\x%02X" : "\\u{%X}", point);
}

/* The escaped text is wider than `most`, so the loop ends within it. */
static Text cut_short(char *escaped, size_t length, size_t most, size_t *width) {
  size_t kept = 0;
  for (*width = 1;;) {
    utf8proc_int32_t point;
    utf8proc_ssize_t size =
        utf8proc_iterate((utf8proc_uint8_t *)escaped + kept, (utf8proc_ssize_t)(length - kept), &point);
    size_t more = (size_t)utf8proc_charwidth(point);
    if (*width + more > most) return (Text){escaped, (size_t)(stpcpy(escaped + kept, "…") - escaped)};
    *width += more;
    kept += (size_t)size;
  }
}

Text display_escape(Text text, size_t most, char *out, size_t *width) {
  size_t written = 0;
  *width = 0;
  for (size_t read = 0; read < text.length;) {
    const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)text.bytes + read;
    utf8proc_int32_t point;
    utf8proc_ssize_t size = utf8proc_iterate(at, (utf8proc_ssize_t)(text.length - read), &point);
    if (size < 1 || is_disruptive(point)) {
      char escape[LONGEST_ESCAPE];
      size_t length = write_escape(size > 1 ? (unsigned)point : *at, size <= 1, escape);
      memcpy(out + written, escape, length);
      written += length;
      *width += length;
    } else {
      memcpy(out + written, at, (size_t)size);
      written += (size_t)size;
      *width += (size_t)utf8proc_charwidth(point);
    }
    read += size < 1 ? 1 : (size_t)size;
  }
  return most && *width > most ? cut_short(out, written, most, width) : (Text){out, written};
}

void display_consider(DisplayPrecision *precision, Number number) {
  if (number.kind == NUMBER_EMPTY) return;
  precision->largest = fmax(precision->largest, fabs(number_to_double(number)));
  if (number.kind == NUMBER_DOUBLE) number = number_from_double(number.real);
  bool endless = number.kind == NUMBER_DOUBLE && number.real != trunc(number.real);
  int exact = endless ? NUMBER_MAX_SCALE : number_reduced(number).scale;
  if (exact > precision->exact) precision->exact = exact;
}

bool display_is_settled(DisplayPrecision precision, int scale) {
  return precision.exact == scale && scale <= FEW_DECIMALS;
}

int display_decimals(DisplayPrecision precision) {
  if (precision.exact <= FEW_DECIMALS) return precision.exact;
  int decimals = SIGNIFICANT_DIGITS - 1 - (int)floor(log10(precision.largest));
  return decimals < LEAST_ROUNDED_DECIMALS ? LEAST_ROUNDED_DECIMALS
         : decimals < precision.exact      ? decimals
                                           : precision.exact;
}

/* Copies the unsigned digits of `plain`, padding the fraction to so many decimals. */
static char *write_digits(const char *plain, int decimals, bool grouped, char *end) {
  size_t whole = 0;
  while (plain[whole] >= '0' && plain[whole] <= '9') whole++;
  for (size_t left = whole; left > 0; left--) {
    *end++ = *plain++;
    if (grouped && left > 1 && left % 3 == 1) *end++ = ',';
  }
  if (*plain) plain++;
  if (decimals > 0 || *plain) *end++ = '.';
  for (int place = 0; place < decimals || *plain; place++) *end++ = *plain ? *plain++ : '0';
  return end;
}

static char *write_text(Text text, char *end) { return text.length ? mempcpy(end, text.bytes, text.length) : end; }

static Text write_styled(Number number, const DisplayStyle *style, char *out) {
  char plain[NUMBER_TEXT_SIZE];
  if (number.kind == NUMBER_DOUBLE) number = number_from_double(number.real);
  if (style->power != 0) {
    Number factor =
        style->power > 0 ? number_decimal(NUMBER_POWERS[style->power], 0) : number_decimal(1, -style->power);
    number = number_multiply(number, factor);
  }
  number = rounding_to_digits(number, style->decimals);
  if (number_format(number, plain) == 0) return (Text){out, 0};
  bool negative = *plain == '-';
  char *end = write_text(style->prefix[negative], out);
  end = number.kind == NUMBER_DOUBLE && strchr(plain, 'e')
            ? stpcpy(end, plain + negative)
            : write_digits(plain + negative, style->least_decimals, style->grouped, end);
  return (Text){out, (size_t)(write_text(style->suffix[negative], end) - out)};
}

Text display_number(Number number, int decimals, char out[DISPLAY_NUMBER_SIZE]) {
  DisplayStyle style = {.decimals = decimals, .least_decimals = decimals, .grouped = true, .prefix[1] = text_of("-")};
  return write_styled(number, &style, out);
}

Text display_styled(Number number, const DisplayStyle *style, char out[DISPLAY_STYLED_SIZE]) {
  return write_styled(number, style, out);
}
