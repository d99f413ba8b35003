---Sources as users give them: a path, `cuboid.csv(...)`, a list of those, a query, row tables or an iterator.
---
---To add a file format, list its module in `FORMATS` of cuboid.write.files, under its name. A path with one of its
---extensions then opens it, and `sources.constructor(name)` makes its `cuboid.<name>(path, options)`. The module
---returns a cuboid.Format, and is loaded when first used. The C side is described in runtime/source/source.h.
local access = require "cuboid.schema.access"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local files = require "cuboid.write.files"
local joining = require "cuboid.write.joining"
local readers = require "cuboid.write.reader"

local M = {}

---`cuboid.rows` makes a table of every row in a window of the file, so it takes small windows.
local ROWS_ENGINE = { threads = 1, simd = true, block_rows = 16 }

---@alias cuboid.Source string|cuboid.Files|cuboid.Sql|(string|cuboid.Files)[]|table[]|fun(): table?

M.constructor = files.constructor
M.csv = files.constructor "csv"

---@param value any
---@return boolean
local function is_file(value) return type(value) == "string" or files.is_files(value) end

---A source such as a query opens itself, by the field `__open` of its metatable.
---@param value any
---@return (fun(engine: core.Engine, source: any): cuboid.Reader)?
local function opener_of(value)
  local metatable = getmetatable(value)
  return type(metatable) == "table" and rawget(metatable, "__open") or nil
end

---@param value any
---@return boolean
local function is_source(value)
  if opener_of(value) then return true end
  if type(value) ~= "table" then return is_file(value) or type(value) == "function" end
  return is_file(value) or next(value) == nil or type(value[1]) == "table" or is_file(value[1])
end

---@param source any
---@return boolean whether it only says where rows are, so that it can be saved
function M.is_lasting(source)
  if type(source) ~= "table" or is_file(source) then return is_file(source) end
  return opener_of(source) and getmetatable(source).__name == "cuboid.sql" or is_file(rawget(source, 1))
end

---@param source any
---@return (string|cuboid.Files)[]? items nil for row tables
local function checked_files(source)
  if not is_source(source) then
    check.fail(
      "a source is a path, cuboid.csv(path, options), a list of row tables or a function that gives them, not %s",
      type(source) == "table" and "a table with no rows in it; put a single row in braces of its own"
        or check.quote(source)
    )
  end
  if is_file(source) then return { source } end
  if type(source) == "table" and is_file(source[1]) then
    if check.is_list(source) then return source end
    check.fail "the list of files has a gap (a nil) or a named field; give options as cuboid.csv(paths, options)"
  end
  if type(source) == "table" and opener_of(source[1]) then
    check.fail "only files can be read as a list; pass one query without braces, or join several by UNION ALL"
  end
  if type(source) == "table" and not check.is_list(source) then
    check.fail "the list of rows has a gap (a nil) or a named field; it may hold only rows"
  end
  return nil
end

---@param engine core.Engine
---@param source cuboid.Source
---@param expected? string[] names of columns that will be looked for
---@return cuboid.Reader reader to be closed
function M.open(engine, source, expected)
  local open = opener_of(source)
  if open then return open(engine, source) end
  local items = checked_files(source)
  if items then return readers.open_files(files.openers(engine, items, expected)) end
  if type(source) == "function" then return readers.open_rows(engine, {}, source) end
  return readers.open_rows(engine, source --[[@as table[] ]])
end

---@param engine core.Engine
---@param source cuboid.Source
---@return { path: string, files: cuboid.Files, size: integer? }[] found with a size unless it is a pipe, or missing
function M.files_of(engine, source)
  local found = files.list(engine, not opener_of(source) and checked_files(source) or {}) --[[@as table[] ]]
  for _, file in ipairs(found) do
    file.size = file.path ~= "-" and core.file_size(access.check("read", file.path)) or nil
  end
  return found
end

---@param openers (fun(): cuboid.Reader)[]
---@return (fun(): table?), nil, nil, table
local function text_rows(openers)
  local opened = 0
  local reader ---@type cuboid.Reader?
  local function close() reader = reader and reader:__close() end
  local function open_next()
    close()
    opened = opened + 1
    reader = openers[opened] and openers[opened]()
    if not reader then return end
    for _, name in ipairs(reader.columns) do
      if name ~= "" then reader:find(name) end
    end
  end
  local rows, taken = {}, 0
  local function next_row()
    while reader and taken == #rows do
      rows, taken = reader:next_rows(), 0
      if #rows == 0 then open_next() end
    end
    taken = taken + 1
    return rows[taken]
  end
  open_next()
  return next_row, nil, nil, setmetatable({}, { __close = close })
end

---Iterates over the rows of any source. The cells of a file or a query are text.
---@param source cuboid.Source
---@return (fun(): table?), nil, nil, table?
function M.rows(source)
  local open = opener_of(source)
  if open then return text_rows { function() return open(core.engine(ROWS_ENGINE), source) end } end
  local items = checked_files(source)
  if items then return text_rows(files.openers(core.engine(ROWS_ENGINE), items)) end
  if type(source) == "function" then return source end
  local taken = 0
  return function()
    taken = taken + 1
    return source[taken] --[[@as table?]]
  end
end

---The table that a dimension is built from.
---@param engine core.Engine
---@param source cuboid.Source
---@param roles cuboid.Role[]
---@param joins? cuboid.Join[]
---@return core.Table
function M.table(engine, source, roles, joins)
  local expected = {}
  for _, role in ipairs(roles) do
    table.insert(expected, role.column)
  end
  for _, join in ipairs(joins or {}) do
    table.move({ join.here, join.there }, 1, 2, #expected + 1, expected)
  end
  return joining.tabulate(function(any) return M.open(engine, any, expected) end, source, roles, joins or {})
end

return M
