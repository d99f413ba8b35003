#include "export/glyphs.h"
#include "export/listing_texts.h"
#include "export/printout.h"
#include "export/stretches.h"

#include <math.h>

enum { INDENT = 2, NARROWEST_BAR = 4 };

/* One printed column: of figures, of the bars that go with them, or of dots for the columns that were cut. */
typedef struct Lane {
  enum { LANE_FIGURES, LANE_BARS, LANE_GAP } kind;
  size_t position;
  size_t column; /* of the exhibit */
  bool is_total;
  bool hangs; /* some figures are in parentheses, so the others keep their digits in line with those */
} Lane;

/* A line of an indented body. */
typedef struct Stub {
  uint32_t heading_row;
  uint32_t row; /* whose figures follow, or VECTOR_NO_ROW */
  int field;
  int indent;
  bool is_total;
} Stub;

typedef struct Printer {
  const Printout *printout;
  const Exhibit *exhibit;
  Typesetter setter;
  Typesetter *measurers; /* of the body, by worker */
  Lane *lanes;
  size_t lane_count;
  GlyphsScale scale;
  Stub *stubs;     /* NULL unless it is indented */
  size_t lines;    /* of the body */
  size_t gap_line; /* the one that dots precede, unless it is 0 */
  double *series;  /* room for a sparkline's values */
} Printer;

static bool is_column_total(const Exhibit *exhibit, size_t position) {
  return exhibit_column_level(exhibit, position) < exhibit->listing.fields - exhibit->listing.row_fields;
}

/* Bars follow the grand total's column if it is printed, and else every column. */
static void lay_lanes(Printer *printer) {
  const Printout *printout = printer->printout;
  const Exhibit *exhibit = printer->exhibit;
  size_t count = printout->columns, all = exhibit->crosstab.columns.shown;
  /* In a fitted table, the last column gives way to the grand total. */
  size_t last = printout->width && exhibit_column_level(exhibit, all - 1) == 0 ? all - 1 : count - 1;
  bool only_last = exhibit_column_level(exhibit, last) == 0 && exhibit->listing.row_fields > 0;
  Lane *next = printer->lanes;
  for (size_t i = 0; i < count; i++) {
    size_t position = i + 1 == count ? last : i;
    if (position > i && next > printer->lanes) *next++ = (Lane){LANE_GAP, .position = i - 1};
    bool is_total = is_column_total(exhibit, position), has_bars = only_last ? position == last : !is_total;
    for (size_t measure = 0; measure < printout->measures; measure++) {
      size_t column = position * (size_t)exhibit->measures + measure;
      *next++ = (Lane){LANE_FIGURES, position, column, .is_total = is_total};
      if (has_bars && (int)measure == printout->bars)
        *next++ = (Lane){LANE_BARS, position, column, .is_total = is_total};
    }
  }
  printer->lane_count = (size_t)(next - printer->lanes);
}

static double value_at(const Exhibit *exhibit, size_t row, size_t column) {
  Number value = exhibit_value(exhibit, row, column);
  return value.kind == NUMBER_EMPTY ? NAN : number_to_double(value);
}

static bool is_parenthesized(Text figure) { return figure.length && figure.bytes[figure.length - 1] == ')'; }

static bool has_parentheses(const Exhibit *exhibit, size_t column) {
  const DisplayStyle *style =
      exhibit->listing.columns[(size_t)exhibit->listing.fields + column % (size_t)exhibit->measures].style;
  bool may = exhibit->listing.member_style_count > 0 ||
             (style && (is_parenthesized(style->suffix[0]) || is_parenthesized(style->suffix[1])));
  char figure[DISPLAY_STYLED_SIZE];
  for (size_t row = 0; may && row < exhibit->rows; row++) {
    if (is_parenthesized(exhibit_figure(exhibit, row, column, figure))) return true;
  }
  return false;
}

/* All bars are on one scale. */
static void survey_lanes(Printer *printer) {
  const Exhibit *exhibit = printer->exhibit;
  double least = 0, greatest = 0;
  int bars = 0, width = (int)printer->printout->mark_width;
  for (Lane *lane = printer->lanes; lane < printer->lanes + printer->lane_count; lane++) {
    lane->hangs = lane->kind == LANE_FIGURES && has_parentheses(exhibit, lane->column);
    bars += lane->kind == LANE_BARS;
    for (size_t row = 0; lane->kind == LANE_BARS && row < exhibit->rows; row++) {
      double value = printer->printout->adds_up[row] ? 0 : value_at(exhibit, row, lane->column);
      least = fmin(least, value);
      greatest = fmax(greatest, value);
    }
  }
  printer->scale = glyphs_scale(least, greatest, bars > 1 ? (int)fmax(floor(width / 3.0), NARROWEST_BAR) : width);
}

/* How many of the row's first fields, short of the last, are those of the row above. */
static int repeated_fields(const Exhibit *exhibit, size_t row) {
  const uint32_t *records = exhibit->crosstab.rows.records;
  return row ? crosstab_shared_fields(&exhibit->listing, 0, exhibit->listing.row_fields - 1, records[row - 1],
                                      records[row])
             : 0;
}

/* Each member heads what is under it, with its subtotal beside it if there is one. */
static bool lay_stubs(Job *job, Printer *printer) {
  const Exhibit *exhibit = printer->exhibit;
  size_t fields = (size_t)exhibit->listing.row_fields, most = 0, count = 0;
  for (size_t row = 0; row < exhibit->rows; row++) most += fields - (size_t)repeated_fields(exhibit, row);
  size_t *open = job_zeroed(job, fields, sizeof *open);
  Stub *stubs = printer->stubs = job_alloc(job, most, sizeof *stubs);
  if (!open || !stubs) return false;
  for (uint32_t row = 0; row < exhibit->rows; row++) {
    int last = (int)fields - 1, indent = 0, repeated = repeated_fields(exhibit, row);
    while (last > 0 && exhibit_row_heading(exhibit, row, last).is_total) last--;
    for (int field = 0; field <= last; field++) {
      ExhibitHeading heading = exhibit_row_heading(exhibit, row, field);
      indent += heading.indent + (field > 0);
      if (field < repeated) continue;
      open[field] = count;
      stubs[count++] = (Stub){row, VECTOR_NO_ROW, field, indent, field < last || heading.is_total};
    }
    stubs[open[last]].row = row;
  }
  printer->lines = count;
  printer->gap_line = 0;
  for (size_t line = 0; line < count; line++) {
    if (stubs[line].row < printer->printout->gap_after) printer->gap_line = line + 1;
  }
  return true;
}

static void put_label(Printer *printer, Text text, int indent, bool is_strong) {
  typeset_cell(&printer->setter, (TypesetCell){text, (size_t)indent * INDENT, printer->printout->longest, .left = true,
                                               .tone = is_strong ? TONE_STRONG : TONE_NONE});
}

static void put_corner(Printer *printer, bool is_last) {
  const Printout *printout = printer->printout;
  const Listing *listing = &printer->exhibit->listing;
  for (size_t field = 0; field < (printer->stubs ? 1 : printout->fields); field++) {
    Text name = printer->stubs ? printout->corner : listing->columns[field].name;
    put_label(printer, is_last ? name : text_of(""), 0, true);
  }
  for (size_t measure = 0; printout->sparklines && measure < printout->measures; measure++) {
    Text name =
        printer->exhibit->measures > 1 ? listing->columns[(size_t)listing->fields + measure].name : text_of("trend");
    put_label(printer, is_last ? name : text_of(""), 0, true);
  }
}

/* Whether the two lanes are under one heading of that line. */
static bool are_joined(const Exhibit *exhibit, const Lane *a, const Lane *b, int line) {
  const uint32_t *records = exhibit->crosstab.columns.records;
  int first = exhibit->listing.row_fields;
  return crosstab_shared_fields(&exhibit->listing, first, first + line + 1, records[a->position],
                                records[b->position]) > line;
}

static bool put_header_line(Printer *printer, int line) {
  bool is_last = line + 1 == exhibit_header_lines(printer->exhibit);
  put_corner(printer, is_last);
  const Lane *end = printer->lanes + printer->lane_count;
  for (const Lane *lane = printer->lanes; lane < end;) {
    TypesetCell cell = {.most = printer->printout->longest, .left = !is_last, .tone = TONE_STRONG};
    cell.text = lane->kind == LANE_FIGURES ? exhibit_column_heading(printer->exhibit, lane->column, line).text
                                           : text_of(lane->kind == LANE_GAP ? "…" : "");
    while (++lane < end && !is_last && are_joined(printer->exhibit, lane - 1, lane, line)) cell.joined++;
    typeset_cell(&printer->setter, cell);
  }
  return typeset_end_line(&printer->setter);
}

static void put_sparkline(Printer *printer, size_t row, size_t measure) {
  const Exhibit *exhibit = printer->exhibit;
  size_t count = 0;
  for (size_t position = 0; position < exhibit->crosstab.columns.shown; position++) {
    if (is_column_total(exhibit, position)) continue;
    printer->series[count++] = value_at(exhibit, row, position * (size_t)exhibit->measures + measure);
  }
  char glyphs[GLYPHS_SIZE];
  Text line = glyphs_sparkline(printer->series, count, printer->printout->mark_width, glyphs);
  typeset_cell(&printer->setter, (TypesetCell){line, .left = true, .tone = TONE_ACCENT});
}

/* One that rounds to zero does not look negative. */
static bool looks_negative(double value, Text figure) {
  for (size_t i = 0; value < 0 && i < figure.length; i++) {
    if (figure.bytes[i] >= '1' && figure.bytes[i] <= '9') return true;
  }
  return false;
}

static void put_lane(Printer *printer, const Lane *lane, size_t row, bool is_total) {
  char figure[DISPLAY_STYLED_SIZE + 1], glyphs[GLYPHS_SIZE];
  TypesetCell cell = {.text = exhibit_figure(printer->exhibit, row, lane->column, figure)};
  /* Only bars and colours need the value. */
  double value = lane->kind == LANE_BARS || printer->setter.color ? value_at(printer->exhibit, row, lane->column) : 0;
  bool is_negative = looks_negative(value, cell.text);
  if (lane->kind == LANE_BARS) {
    cell.text = glyphs_scaled_bar(printer->scale, printer->printout->adds_up[row] ? 0 : value, glyphs);
    cell.left = true;
    cell.tone = is_negative ? TONE_NEGATIVE : TONE_ACCENT;
  } else {
    if (lane->hangs && cell.text.length && !is_parenthesized(cell.text)) figure[cell.text.length++] = ' ';
    if (is_negative) cell.tone = TONE_NEGATIVE;
    if (is_total || lane->is_total) cell.tone = is_negative ? TONE_STRONG_NEGATIVE : TONE_STRONG;
  }
  typeset_cell(&printer->setter, cell);
}

static void put_figures(Printer *printer, size_t row, bool is_total) {
  for (size_t measure = 0; printer->printout->sparklines && measure < printer->printout->measures; measure++) {
    put_sparkline(printer, row, measure);
  }
  for (const Lane *lane = printer->lanes; lane < printer->lanes + printer->lane_count; lane++) {
    if (lane->kind == LANE_GAP)
      typeset_cell(&printer->setter, (TypesetCell){text_of("…"), .tone = TONE_FAINT});
    else
      put_lane(printer, lane, row, is_total);
  }
}

static void put_row(Printer *printer, size_t row) {
  const Exhibit *exhibit = printer->exhibit;
  listing_fetch_ahead(&exhibit->listing, exhibit->crosstab.rows.records[row]);
  int repeated = printer->printout->is_of_facts ? 0 : repeated_fields(exhibit, row);
  for (int field = 0; field < (int)printer->printout->fields; field++) {
    ExhibitHeading heading = field < repeated ? (ExhibitHeading){0} : exhibit_row_heading(exhibit, row, field);
    put_label(printer, heading.text, heading.indent, heading.is_total);
  }
  put_figures(printer, row, exhibit_row_level(exhibit, row) < exhibit->listing.row_fields);
}

static void put_stub(Printer *printer, Stub stub) {
  put_label(printer, exhibit_row_heading(printer->exhibit, stub.heading_row, stub.field).text, stub.indent,
            stub.is_total);
  if (stub.row != VECTOR_NO_ROW) put_figures(printer, stub.row, stub.is_total);
}

static bool put_lines(Printer *printer, size_t first, size_t end) {
  for (size_t line = first; line < end; line++) {
    if (line > 0 && line == printer->gap_line) {
      typeset_cell(&printer->setter, (TypesetCell){text_of("…"), .left = true, .tone = TONE_FAINT});
      if (!typeset_end_line(&printer->setter)) return false;
    }
    if (printer->stubs)
      put_stub(printer, printer->stubs[line]);
    else
      put_row(printer, line);
    if (!typeset_end_line(&printer->setter)) return false;
  }
  return true;
}

static bool put_stretch(Job *job, const void *context, size_t first, size_t end, int worker, Buffer *text) {
  Printer printer = *(const Printer *)context;
  if (!text) printer.setter = printer.measurers[worker];
  printer.setter.job = job;
  printer.setter.text = text;
  printer.setter.scratch = buffer_new(job);
  printer.series = job_alloc(job, printer.exhibit->crosstab.columns.shown, sizeof(double));
  if (job_failed(job) || !put_lines(&printer, first, end)) return false;
  if (!text) printer.measurers[worker].columns = printer.setter.columns;
  return true;
}

static bool measure_body(Job *job, Printer *printer, Stretches body, size_t columns) {
  printer->measurers = job_alloc(job, body.workers, sizeof(Typesetter));
  for (size_t worker = 0; printer->measurers && worker < body.workers; worker++)
    (void)typeset_begin(job, columns, printer->setter.color, &printer->measurers[worker]);
  if (job_failed(job) || !stretches_run(job, body, put_stretch, printer, NULL)) return false;
  for (size_t worker = 0; worker < body.workers; worker++) typeset_widen(&printer->setter, &printer->measurers[worker]);
  return true;
}

bool printout_lines(Job *job, const Printout *printout, Buffer *text, size_t *width) {
  const Exhibit *exhibit = &printout->exhibit;
  size_t most_lanes = printout->columns * (printout->measures + 1) + 1;
  size_t columns = printout->fields + printout->measures + most_lanes;
  Printer printer = {printout, exhibit, .lines = exhibit->rows, .gap_line = printout->gap_after};
  printer.lanes = job_alloc(job, most_lanes, sizeof(Lane));
  if (!printer.lanes || (printout->corner.bytes && !lay_stubs(job, &printer)) ||
      !typeset_begin(job, columns, printout->color, &printer.setter)) {
    return false;
  }
  lay_lanes(&printer);
  survey_lanes(&printer);
  Stretches body = stretches_of(job, printer.lines, printout->fields + printer.lane_count);
  if (!measure_body(job, &printer, body, columns)) return false;
  for (int line = exhibit_header_lines(exhibit) - 1; line >= 0; line--) {
    if (!put_header_line(&printer, line)) return false;
  }
  *width = typeset_width(&printer.setter);
  if (!text) return true;
  printer.setter.text = text;
  for (int line = 0; line < exhibit_header_lines(exhibit); line++) {
    if (!put_header_line(&printer, line)) return false;
  }
  return typeset_rule(&printer.setter) && stretches_run(job, body, put_stretch, &printer, &(Output){.buffer = text});
}
