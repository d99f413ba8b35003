/* Workspace files. A run of chunks is a string of 16 bytes. */
#include "bind/frames.h"
#include "store/new_file.h"
#include "store/saved_crown.h"
#include "store/saved_frame.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define BIND_CONTAINER "cuboid.container"

enum { DIGEST_PIECE_BYTES = 1 << 18 };

static Container *self(lua_State *L) { return bind_check(L, 1, BIND_CONTAINER); }

static ChunkRun check_run(lua_State *L, Job *job, int index) {
  ChunkRun run;
  if (lua_type(L, index) != LUA_TSTRING || lua_rawlen(L, index) != sizeof run) {
    (void)shelf_fail_damaged(job, container_shelf(self(L)), "it names chunks that cannot exist");
    bind_raise(L, job);
  }
  return *(ChunkRun *)memcpy(&run, lua_tostring(L, index), sizeof run);
}

static int push_run(lua_State *L, ChunkRun run) {
  lua_pushlstring(L, (const char *)&run, sizeof run);
  return 1;
}

static int push_digest(lua_State *L, uint64_t digest) {
  char text[17];
  (void)snprintf(text, sizeof text, "%016" PRIx64, digest);
  lua_pushstring(L, text);
  return 1;
}

/* core.container(engine, path, { readonly, timeout, memory }) */
static int core_container(lua_State *L) {
  const char *path = luaL_checkstring(L, 2);
  lua_Integer quarter_of_memory = sysconf(_SC_PHYS_PAGES) / 4 * sysconf(_SC_PAGESIZE);
  lua_getfield(L, 3, "timeout");
  ContainerOptions options = {bind_field_boolean(L, 3, "readonly"), lua_tonumber(L, -1),
                              (size_t)bind_field_integer(L, 3, "memory", quarter_of_memory)};
  Job *job = bind_job(L, 1);
  Container *container = container_open(job, path, options);
  bind_push(L, job, BIND_CONTAINER, container);
  lua_pushstring(L, container_path(container));
  lua_pushinteger(L, (lua_Integer)options.budget);
  return 3;
}

static int file_close(lua_State *L) {
  container_close(self(L));
  return 0;
}

/* file:begin(writes) returns the root, or nil in a new file. */
static int file_begin(lua_State *L) {
  Container *container = self(L);
  bool writes = lua_toboolean(L, 2);
  Job *job = bind_job(L, 1);
  ChunkRun root;
  if (!container_begin(job, container, writes, &root)) bind_raise(L, job);
  return root.count ? push_run(L, root) : 0;
}

static int file_finish(lua_State *L) {
  container_end(self(L));
  return 0;
}

/* file:commit(root, folds) */
static int file_commit(lua_State *L) {
  bool folds = lua_toboolean(L, 3);
  Job *job = bind_job(L, 1);
  if (!container_commit(job, self(L), check_run(L, job, 2), folds)) bind_raise(L, job);
  return 0;
}

static int file_put(lua_State *L) {
  Text bytes = bind_check_text(L, 2);
  Job *job = bind_job(L, 1);
  ChunkRun run;
  if (!blob_save(job, self(L), bytes, &run)) bind_raise(L, job);
  return push_run(L, run);
}

static int file_get(lua_State *L) {
  Job *job = bind_job(L, 1);
  Text bytes;
  if (!blob_load(job, self(L), check_run(L, job, 2), &bytes)) bind_raise(L, job);
  bind_push_text(L, bytes);
  return 1;
}

static int file_remove(lua_State *L) {
  Job *job = bind_job(L, 1);
  if (!container_remove(job, self(L), check_run(L, job, 2))) bind_raise(L, job);
  return 0;
}

/* file:put_frame(frame) returns its directory, and the frame with its cells left in the file. */
static int file_put_frame(lua_State *L) {
  const Frame *frame = bind_check_paged(L, 2);
  Job *job = bind_job(L, 1);
  ChunkRun directory;
  const Frame *saved = saved_frame_write(job, self(L), frame, &directory);
  if (!saved) bind_raise(L, job);
  return push_run(L, directory) + bind_push(L, job, BIND_FRAME, saved);
}

static ChunkRun *check_runs(lua_State *L, Job *job, int index, size_t *count) {
  luaL_checktype(L, index, LUA_TTABLE);
  *count = lua_rawlen(L, index);
  ChunkRun *runs = bind_alloc(L, job, *count, sizeof *runs);
  for (size_t r = 0; r < *count; r++, lua_pop(L, 1)) {
    lua_rawgeti(L, index, (lua_Integer)r + 1);
    runs[r] = check_run(L, job, -1);
  }
  return runs;
}

/* file:get_frames(directories) */
static int file_get_frames(lua_State *L) {
  Container *container = self(L);
  Job *job = bind_job(L, 1);
  size_t count;
  const ChunkRun *runs = check_runs(L, job, 2, &count);
  Frame **frames = bind_alloc(L, job, count, sizeof(Frame *));
  if (!saved_frames_read(job, container, runs, count, frames)) bind_raise(L, job);
  lua_createtable(L, (int)count, 0);
  for (size_t f = 0; f < count; f++) {
    bind_push_lasting(L, job, BIND_FRAME, frames[f]);
    lua_rawseti(L, -2, (lua_Integer)f + 1);
  }
  return 1;
}

/* file:pages_of(frame): the run of each column that has one. */
static int file_pages_of(lua_State *L) {
  const Shelf *shelf = container_shelf(self(L));
  const Frame *frame = bind_check_paged(L, 2);
  lua_createtable(L, frame->column_count, 0);
  for (int c = 0, count = 0; c < frame->column_count; c++) {
    ChunkRun run = paging_run(frame->columns[c].vector, shelf);
    if (run.count && push_run(L, run)) lua_rawseti(L, -2, ++count);
  }
  return 1;
}

/* file:put_outline(outline, base) returns a piece, and how many fields of the base's members it changes. It returns
 * nothing where no piece can lead from that base. */
static int file_put_outline(lua_State *L) {
  const Outline *outline = bind_check(L, 2, BIND_OUTLINE);
  const Outline *base = lua_isnoneornil(L, 3) ? NULL : bind_check(L, 3, BIND_OUTLINE);
  if (base && !saved_outline_follows(outline, base)) return 0;
  Job *job = bind_job(L, 1);
  ChunkRun piece;
  size_t changed;
  if (!saved_outline_write(job, self(L), outline, base, &piece, &changed)) bind_raise(L, job);
  push_run(L, piece);
  lua_pushinteger(L, (lua_Integer)changed);
  return 2;
}

/* file:put_crown(outline) returns a run, unless the outline has no crown. */
static int file_put_crown(lua_State *L) {
  const Outline *outline = bind_check(L, 2, BIND_OUTLINE);
  Job *job = bind_job(L, 1);
  ChunkRun run;
  if (!saved_crown_write(job, self(L), outline, &run)) bind_raise(L, job);
  return run.count ? push_run(L, run) : 0;
}

/* file:get_outline(base, pieces, crown) */
static int file_get_outline(lua_State *L) {
  bool has_crown = !lua_isnoneornil(L, 4);
  const Outline *base = has_crown ? bind_check_deferred(L, 2) : bind_check(L, 2, BIND_OUTLINE);
  Job *job = bind_job(L, 1);
  size_t count;
  const ChunkRun *pieces = check_runs(L, job, 3, &count);
  return bind_push(L, job, BIND_OUTLINE,
                   has_crown ? saved_crown_read(job, self(L), base, pieces, count, check_run(L, job, 4))
                             : saved_outline_read(job, self(L), base, pieces, count));
}

static int file_shrink(lua_State *L) {
  Job *job = bind_job(L, 1);
  if (!container_shrink(job, self(L))) bind_raise(L, job);
  return 0;
}

/* core.new_file_beside(engine, path, like) returns its name. */
static int core_new_file_beside(lua_State *L) {
  const char *path = luaL_checkstring(L, 2), *like = luaL_optstring(L, 3, NULL);
  Job *job = bind_job(L, 1);
  char partial[PATH_MAX];
  if (!new_file_begin(job, path, like, partial)) bind_raise(L, job);
  lua_pushstring(L, partial);
  return 1;
}

/* core.publish_file(engine, partial, path) */
static int core_publish_file(lua_State *L) {
  const char *partial = luaL_checkstring(L, 2), *path = luaL_checkstring(L, 3);
  Job *job = bind_job(L, 1);
  if (!new_file_publish(job, partial, path)) bind_raise(L, job);
  return 0;
}

/* file:usage() returns its bytes, and how many of them are free. */
static int file_usage(lua_State *L) {
  Job *job = bind_job(L, 1);
  ContainerUsage usage;
  if (!container_usage(job, self(L), &usage)) bind_raise(L, job);
  lua_pushinteger(L, usage.bytes);
  lua_pushinteger(L, usage.free_bytes);
  return 2;
}

static int file_verify(lua_State *L) {
  Job *job = bind_job(L, 1);
  int64_t chunks;
  if (!container_verify(job, self(L), &chunks)) bind_raise(L, job);
  lua_pushinteger(L, chunks);
  return 1;
}

/* file:damaged(part) raises. */
static int file_damaged(lua_State *L) {
  const char *part = luaL_checkstring(L, 2);
  Job *job = bind_job(L, 1);
  (void)shelf_fail_damaged(job, container_shelf(self(L)), part);
  bind_raise(L, job);
}

static int outline_digest(lua_State *L) { return push_digest(L, saved_outline_digest(bind_check(L, 1, BIND_OUTLINE))); }

typedef struct Digesting {
  const char *path;
  int descriptor;
  atomic_uint_fast64_t sum;
} Digesting;

static bool digest_piece(Job *job, void *context, size_t piece, int worker) {
  (void)worker;
  Digesting *digesting = context;
  char *bytes = job_alloc(job, DIGEST_PIECE_BYTES, 1);
  if (!bytes) return false;
  ssize_t length = pread(digesting->descriptor, bytes, DIGEST_PIECE_BYTES, (off_t)(piece * DIGEST_PIECE_BYTES));
  if (length < 0) return job_fail(job, "cannot read %s: %s", TEXT_QUOTED(text_of(digesting->path)), strerror(errno));
  digesting->sum += chunk_checksum(bytes, (size_t)length, piece);
  return true;
}

/* core.file_size(path): nothing unless it is a regular file. */
static int core_file_size(lua_State *L) {
  struct stat status;
  if (stat(luaL_checkstring(L, 1), &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  lua_pushinteger(L, status.st_size);
  return 1;
}

/* core.file_digest(engine, path, size) */
static int core_file_digest(lua_State *L) {
  Digesting digesting = {luaL_checkstring(L, 2), -1, 0};
  size_t size = (size_t)luaL_checkinteger(L, 3);
  Job *job = bind_job(L, 1);
  digesting.descriptor = open(digesting.path, O_RDONLY | O_CLOEXEC);
  if (digesting.descriptor < 0) return 0; /* reading its rows will say why */
  bool read = job_parallel(job, size / DIGEST_PIECE_BYTES + 1, size / 16, digest_piece, &digesting);
  (void)close(digesting.descriptor);
  if (!read) bind_raise(L, job);
  return push_digest(L, digesting.sum);
}

void bind_open_container(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"close", file_close},
      {"begin", file_begin},
      {"finish", file_finish},
      {"commit", file_commit},
      {"put", file_put},
      {"get", file_get},
      {"remove", file_remove},
      {"put_frame", file_put_frame},
      {"get_frames", file_get_frames},
      {"pages_of", file_pages_of},
      {"put_outline", file_put_outline},
      {"put_crown", file_put_crown},
      {"get_outline", file_get_outline},
      {"shrink", file_shrink},
      {"usage", file_usage},
      {"verify", file_verify},
      {"damaged", file_damaged},
      {NULL, NULL},
  };
  static const luaL_Reg functions[] = {
      {"container", core_container}, {"new_file_beside", core_new_file_beside}, {"publish_file", core_publish_file},
      {"file_size", core_file_size}, {"file_digest", core_file_digest},         {NULL, NULL},
  };
  bind_type(L, BIND_CONTAINER, methods);
  bind_type(L, BIND_OUTLINE, (luaL_Reg[]){{"digest", outline_digest}, {NULL, NULL}});
  luaL_setfuncs(L, functions, 0);
}
