#include "xlsx/book.h"

#include "base/dictionary.h"

#include <stdio.h>

enum { TAB_NAME, TAB_PART, TAB_STATE, TAB_FIELDS };
enum { LINK_KIND, LINK_PART, LINK_FIELDS };

/* Parts find each other through relationships, which are listed in a part of their own. */
typedef struct Links {
  Text folder; /* that targets start from, with its last slash */
  Dictionary *ids;
  CellList *fields;
} Links;

typedef struct Opening {
  XlsxBook *book;
  Links links;
  Dictionary *format_ids; /* of the formats that the workbook defines */
  CellList *format_codes;
  const char *section; /* the list of the styles part that is open, if it is one that matters */
  size_t style_room;
} Opening;

static const char *after_last_slash(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static bool is_true(const char *value) { return xlsx_is(value, "1") || xlsx_is(value, "true"); }

/* The name in the archive of a target such as worksheets/sheet1.xml, /xl/styles.xml or ../styles.xml. */
static char *resolve(Job *job, Text folder, const char *target) {
  if (target[0] == '/') folder.length = 0, target++;
  for (; strncmp(target, "../", strlen("../")) == 0; target += strlen("../")) {
    if (folder.length) folder.length--;
    while (folder.length && folder.bytes[folder.length - 1] != '/') folder.length--;
  }
  if (strncmp(target, "./", strlen("./")) == 0) target += strlen("./");
  char *name = job_alloc(job, folder.length + strlen(target) + 1, 1);
  if (name) (void)sprintf(name, "%.*s%s", (int)folder.length, folder.bytes, target);
  return name;
}

static bool start_link(Job *job, void *context, XlsxPart *part, const char *name, const char **attributes) {
  (void)part;
  Links *links = context;
  const char *id = xlsx_attribute(attributes, "Id"), *type = xlsx_attribute(attributes, "Type");
  const char *target = xlsx_attribute(attributes, "Target");
  if (!xlsx_is(name, "Relationship") || !id || !type || !target || dictionary_find(links->ids, text_of(id)) >= 0)
    return true;
  const char *resolved = resolve(job, links->folder, target);
  return resolved && dictionary_add(job, links->ids, text_of(id)) >= 0 &&
         cell_list_add(job, links->fields, text_of(after_last_slash(type))) &&
         cell_list_add(job, links->fields, text_of(resolved));
}

/* `owner` is a part's name, or "" for the archive itself. An owner with no list has no links. */
static bool read_links(Job *job, const XlsxArchive *archive, const char *owner, Links *links) {
  const char *file = after_last_slash(owner);
  *links = (Links){{owner, (size_t)(file - owner)}, dictionary_new(job), cell_list_new(job)};
  char *name = job_alloc(job, strlen(owner) + sizeof "_rels/.rels", 1);
  if (!links->ids || !links->fields || !name) return false;
  (void)sprintf(name, "%.*s_rels/%s.rels", (int)links->folder.length, owner, file);
  return !xlsx_archive_has(archive, name) ||
         xlsx_part_parse(job, archive, name, (XlsxHandler){start_link, NULL, links, XLSX_MAX_PART_MIB});
}

static const char *link_field(const Links *links, int32_t link, int field) {
  return cell_list_at(links->fields, (size_t)link * LINK_FIELDS + (size_t)field).bytes;
}

static const char *linked_part(const Links *links, const char *kind) {
  for (int32_t link = 0; link < links->ids->count; link++) {
    if (xlsx_is(link_field(links, link, LINK_KIND), kind)) return link_field(links, link, LINK_PART);
  }
  return NULL;
}

static bool add_tab(Job *job, const Opening *opening, const char **attributes) {
  const char *name = xlsx_attribute(attributes, "name"), *id = xlsx_attribute(attributes, "id");
  const char *state = xlsx_attribute(attributes, "state");
  int32_t link = name && id ? dictionary_find(opening->links.ids, text_of(id)) : -1;
  if (link < 0 || !xlsx_is(link_field(&opening->links, link, LINK_KIND), "worksheet")) return true;
  CellList *tabs = opening->book->tabs;
  return cell_list_add(job, tabs, text_of(name)) &&
         cell_list_add(job, tabs, text_of(link_field(&opening->links, link, LINK_PART))) &&
         cell_list_add(job, tabs, text_of(state ? state : "visible"));
}

static bool start_in_workbook(Job *job, void *context, XlsxPart *part, const char *name, const char **attributes) {
  (void)part;
  Opening *opening = context;
  if (xlsx_is(name, "workbookPr")) opening->book->from_1904 |= is_true(xlsx_attribute(attributes, "date1904"));
  if (xlsx_is(name, "calcPr"))
    opening->book->awaits_calculation = is_true(xlsx_attribute(attributes, "fullCalcOnLoad"));
  return !xlsx_is(name, "sheet") || add_tab(job, opening, attributes);
}

static bool start_in_strings(Job *job, void *context, XlsxPart *part, const char *name, const char **attributes) {
  (void)job, (void)context, (void)attributes;
  if (xlsx_is(name, "t")) xlsx_part_gather(part);
  return true;
}

static bool end_in_strings(Job *job, void *context, XlsxPart *part, const char *name) {
  return !xlsx_is(name, "si") || cell_list_add(job, context, xlsx_part_take(part));
}

static bool add_format(Job *job, Opening *opening, const char *id, const char *code) {
  if (!id || !code || dictionary_find(opening->format_ids, text_of(id)) >= 0) return true;
  return dictionary_add(job, opening->format_ids, text_of(id)) >= 0 &&
         cell_list_add(job, opening->format_codes, text_of(code));
}

static bool add_style(Job *job, Opening *opening, const char *format_id) {
  XlsxBook *book = opening->book;
  if (book->style_count == opening->style_room) {
    opening->style_room = 2 * opening->style_room + 1;
    if (!job_resize(job, &book->styles, opening->style_room, sizeof *book->styles)) return false;
  }
  uint32_t id = 0;
  int32_t defined = xlsx_read_index(format_id, &id) ? dictionary_find(opening->format_ids, text_of(format_id)) : -1;
  book->styles[book->style_count++] =
      defined < 0 ? xlsx_format_built_in(id)
                  : xlsx_format_of_code(cell_list_at(opening->format_codes, (size_t)defined).bytes);
  return true;
}

/* Named styles and conditional formats have elements of the same names, in other lists. */
static bool start_in_styles(Job *job, void *context, XlsxPart *part, const char *name, const char **attributes) {
  (void)part;
  Opening *opening = context;
  if (xlsx_is(name, "numFmts")) opening->section = "numFmts";
  if (xlsx_is(name, "cellXfs")) opening->section = "cellXfs";
  const char *id = xlsx_attribute(attributes, "numFmtId");
  if (xlsx_is(opening->section, "numFmts"))
    return add_format(job, opening, id, xlsx_attribute(attributes, "formatCode"));
  return !xlsx_is(opening->section, "cellXfs") || !xlsx_is(name, "xf") || add_style(job, opening, id);
}

static bool end_in_styles(Job *job, void *context, XlsxPart *part, const char *name) {
  (void)job, (void)part;
  Opening *opening = context;
  if (xlsx_is(opening->section, name)) opening->section = NULL;
  return true;
}

static bool read_linked(Job *job, const Opening *opening, const char *kind, XlsxHandler handler) {
  const char *name = linked_part(&opening->links, kind);
  return !name || xlsx_part_parse(job, opening->book->archive, name, handler);
}

static bool read_book(Job *job, XlsxBook *book) {
  Opening opening = {.book = book, .format_ids = dictionary_new(job), .format_codes = cell_list_new(job)};
  Links root;
  if (!opening.format_ids || !opening.format_codes || !read_links(job, book->archive, "", &root)) return false;
  const char *main = linked_part(&root, "officeDocument");
  if (main && !strstr(main, ".bin")) {
    XlsxHandler handler = {start_in_workbook, NULL, &opening, XLSX_MAX_PART_MIB};
    if (!read_links(job, book->archive, main, &opening.links) || !xlsx_part_parse(job, book->archive, main, handler))
      return false;
  }
  if (!opening.links.ids || book->tabs->count == 0) {
    return job_fail(job, "%s is a zip archive with no xlsx sheet in it; save it from a spreadsheet program as xlsx",
                    TEXT_QUOTED(text_of(book->archive->path)));
  }
  return read_linked(job, &opening, "styles",
                     (XlsxHandler){start_in_styles, end_in_styles, &opening, XLSX_MAX_PART_MIB}) &&
         read_linked(job, &opening, "sharedStrings",
                     (XlsxHandler){start_in_strings, end_in_strings, book->strings, XLSX_MAX_PART_MIB});
}

static void book_destroy(void *object) {
  XlsxBook *book = object;
  shared_release(book->archive);
  shared_release(book->tabs);
  shared_release(book->strings);
  memory_free(book->styles);
}

XlsxBook *xlsx_book_open(Job *job, const char *path) {
  XlsxBook *book = job_new(job, sizeof *book, book_destroy);
  if (!book) return NULL;
  book->archive = shared_retain(xlsx_archive_open(job, path));
  book->tabs = shared_retain(cell_list_new(job));
  book->strings = shared_retain(cell_list_new(job));
  return book->archive && book->tabs && book->strings && read_book(job, book) ? book : NULL;
}

size_t xlsx_book_tab_count(const XlsxBook *book) { return book->tabs->count / TAB_FIELDS; }

XlsxTab xlsx_book_tab(const XlsxBook *book, size_t index) {
  size_t first = index * TAB_FIELDS;
  return (XlsxTab){.name = cell_list_at(book->tabs, first + TAB_NAME),
                   .part = cell_list_at(book->tabs, first + TAB_PART).bytes,
                   .hidden = !xlsx_is(cell_list_at(book->tabs, first + TAB_STATE).bytes, "visible")};
}
