#include "sql/trino_page.h"

/* How many objects and arrays are open around a value. */
enum { IN_DOCUMENT = 1, IN_SECTION, IN_ITEM };

typedef enum Key {
  KEY_OTHER,
  KEY_ID,
  KEY_NEXT,
  KEY_COLUMNS,
  KEY_DATA,
  KEY_STATS,
  KEY_ERROR,
  KEY_NAME,
  KEY_TYPE,
  KEY_STATE,
  KEY_MESSAGE,
  KEY_ERROR_NAME,
  KEYS,
} Key;

static const char *const KEY_NAMES[KEYS] = {"",      "id",   "nextUri", "columns", "data",    "stats",
                                            "error", "name", "type",    "state",   "message", "errorName"};

typedef struct Parser {
  Job *job;
  TrinoPage *page;
  size_t depth;
  Key section;
  Key key; /* the latest, at any depth */
} Parser;

static void page_destroy(void *object) {
  TrinoPage *page = object;
  for (int f = 0; f < PAGE_FIELDS; f++) memory_free(page->fields[f]);
  shared_release(page->names);
  shared_release(page->types);
  shared_release(page->cells);
  memory_free(page->values);
}

static bool add_cell(const Parser *parser, PageValue value, Text text) {
  TrinoPage *page = parser->page;
  if (page->cells->count == page->room) {
    if (!job_resize(parser->job, &page->values, 2 * page->room + 1, 1)) return false;
    page->room = 2 * page->room + 1;
  }
  page->values[page->cells->count] = (uint8_t)value;
  return cell_list_add(parser->job, page->cells, text);
}

static bool keep_field(const Parser *parser, PageField field, Text text) {
  char **slot = &parser->page->fields[field];
  if (!job_resize(parser->job, slot, text.length + 1, 1)) return false;
  memcpy(*slot, text.bytes, text.length);
  (*slot)[text.length] = '\0';
  return true;
}

static bool take_text(const Parser *parser, Text text) {
  Key section = parser->section, key = parser->key;
  if (parser->depth == IN_DOCUMENT && section == KEY_ID) return keep_field(parser, PAGE_ID, text);
  if (parser->depth == IN_DOCUMENT && section == KEY_NEXT) return keep_field(parser, PAGE_NEXT, text);
  if (parser->depth == IN_SECTION) {
    if (section == KEY_STATS && key == KEY_STATE) return keep_field(parser, PAGE_STATE, text);
    if (section == KEY_ERROR && key == KEY_MESSAGE) return keep_field(parser, PAGE_ERROR, text);
    if (section == KEY_ERROR && key == KEY_ERROR_NAME) return keep_field(parser, PAGE_ERROR_NAME, text);
  }
  if (parser->depth != IN_ITEM || section != KEY_COLUMNS || (key != KEY_NAME && key != KEY_TYPE)) return true;
  return cell_list_add(parser->job, key == KEY_NAME ? parser->page->names : parser->page->types, text);
}

static bool take_value(Parser *parser, PageValue value, Text text) {
  if (parser->section == KEY_DATA) {
    if (parser->depth == IN_ITEM) return add_cell(parser, value, text);
    return parser->depth > IN_ITEM || (parser->depth == IN_DOCUMENT && value == PAGE_NULL);
  }
  if (value == PAGE_NULL) return true;
  parser->page->has_error |= parser->section == KEY_ERROR;
  return value == PAGE_TEXT ? take_text(parser, text) : parser->section != KEY_NEXT;
}

static int on_null(void *parser) { return take_value(parser, PAGE_NULL, text_of("")); }
static int on_boolean(void *parser, int value) {
  return take_value(parser, value ? PAGE_TRUE : PAGE_FALSE, text_of(""));
}

static int on_number(void *parser, const char *digits, size_t length) {
  return take_value(parser, PAGE_NUMBER, (Text){digits, length});
}

static int on_string(void *parser, const unsigned char *bytes, size_t length) {
  return take_value(parser, PAGE_TEXT, (Text){(const char *)bytes, length});
}

static int on_key(void *context, const unsigned char *bytes, size_t length) {
  Parser *parser = context;
  parser->key = KEYS - 1;
  while (parser->key && !text_equal(text_of(KEY_NAMES[parser->key]), (Text){(const char *)bytes, length}))
    parser->key--;
  if (parser->depth == IN_DOCUMENT) parser->section = parser->key;
  return true;
}

static int on_object(void *context) {
  Parser *parser = context;
  bool taken = take_value(parser, PAGE_NESTED, text_of(""));
  parser->depth++;
  return taken;
}

static int on_array(void *context) {
  Parser *parser = context;
  if (parser->section != KEY_DATA || parser->depth >= IN_ITEM) return on_object(parser);
  parser->depth++;
  return true;
}

static int on_end(void *context) {
  Parser *parser = context;
  TrinoPage *page = parser->page;
  if (parser->depth-- != IN_ITEM || parser->section != KEY_DATA) return true;
  if (page->rows++ == 0) page->width = page->cells->count;
  return page->cells->count == page->rows * page->width;
}

TrinoPage *trino_page_read(Job *job, const Yajl *yajl, Text json) {
  static const yajl_callbacks CALLBACKS = {
      .yajl_null = on_null,
      .yajl_boolean = on_boolean,
      .yajl_number = on_number,
      .yajl_string = on_string,
      .yajl_start_map = on_object,
      .yajl_map_key = on_key,
      .yajl_end_map = on_end,
      .yajl_start_array = on_array,
      .yajl_end_array = on_end,
  };
  TrinoPage *page = job_new(job, sizeof *page, page_destroy);
  if (!page || !(page->names = shared_retain(cell_list_new(job))) ||
      !(page->types = shared_retain(cell_list_new(job))) || !(page->cells = shared_retain(cell_list_new(job)))) {
    return NULL;
  }
  Parser parser = {.job = job, .page = page};
  yajl_handle handle = yajl->yajl_alloc(&CALLBACKS, NULL, &parser);
  if (!handle) return job_record_error(job, "not enough memory; nothing was changed"), NULL;
  page->is_valid = yajl->yajl_parse(handle, (const unsigned char *)json.bytes, json.length) == yajl_status_ok &&
                   yajl->yajl_complete_parse(handle) == yajl_status_ok && page->fields[PAGE_ID] &&
                   page->fields[PAGE_STATE] && page->names->count == page->types->count;
  yajl->yajl_free(handle);
  return job_failed(job) ? NULL : page;
}
