---A dataset as users hold it: a grid's rows, to compute on in C. Each method makes another.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local data = require "cuboid.schema.data"
local datasets = require "cuboid.api.dataset.rows"
local grids = require "cuboid.api.grid"
local layouts = require "cuboid.api.layout"
local members = require "cuboid.api.dataset.members"
local numbers = require "cuboid.schema.numbers"
local series = require "cuboid.api.dataset.series"
local trees = require "cuboid.formula.tree"

local M = {}

local ROWS = {}

---@class cuboid.Dataset
---@operator len: integer
local Dataset = {}
local metatable = { __name = "cuboid.dataset", __index = Dataset }

---@class cuboid.DataRow: cuboid.Position
---@field values table<string, number> by column

---@param rows cuboid.Rows
---@return cuboid.Dataset
local function wrap(rows) return setmetatable({ [ROWS] = rows }, metatable) end

---@param value any
---@return cuboid.Rows
local function rows_of(value)
  if getmetatable(value) ~= metatable then
    check.fail(
      "expected a dataset, not %s; make one with grid:dataset(), and call its methods with a colon",
      check.quote(value)
    )
  end
  return value[ROWS]
end

---@param name any
---@return string
local function new_column(name) return datasets.stored(check.name(name, "a column")) end

---Adds or replaces a column.
---@param name string
---@param formula string
---@param constants table<string, number>? more names for it to read
---@return cuboid.Dataset
function Dataset:compute(name, formula, constants)
  local rows = rows_of(self)
  local frame = rows.frame:compute(new_column(name), datasets.expression(rows, formula, constants))
  return wrap(datasets.with_columns(rows, frame, name))
end

---@param formula string
---@param constants table<string, number>?
---@return cuboid.Dataset
function Dataset:filter(formula, constants)
  local rows = rows_of(self)
  return wrap(datasets.with(rows, rows.frame:filter(datasets.expression(rows, formula, constants))))
end

---Only these columns: those listed, and then those given a new name.
---@param columns table<integer|string, string>
---@return cuboid.Dataset
function Dataset:keep(columns)
  local rows, names = rows_of(self), {}
  check.type(columns, "table", "the columns to keep")
  local frame = rows.frame:project(check.names(rows.fields))
  local function add(name, former)
    names[#names + 1] = not frame:has(new_column(name)) and name or nil
    frame = frame:with(new_column(name), rows.frame, datasets.column(rows, former))
  end
  for _, name in ipairs(columns) do
    add(name, name)
  end
  for _, name in ipairs(check.sorted_keys(columns)) do
    if type(name) == "string" then add(name, columns[name]) end
  end
  return wrap(datasets.with(rows, frame, { columns = names }))
end

---Adds each row's place, from 1.
---@param name string
---@return cuboid.Dataset
function Dataset:numbered(name)
  local rows, column = rows_of(self), new_column(name)
  local frame = datasets.computed(rows, rows.frame:numbered(column), column, trees.of("+", column, 1))
  return wrap(datasets.with_columns(rows, frame, name))
end

---@param order string|string[] columns; "-" before one puts the largest first
---@param most integer?
---@return cuboid.Dataset
function Dataset:sort(order, most)
  local rows = rows_of(self)
  most = most and math.min(numbers.whole(most, 1, math.huge, "the number of rows to keep"), #rows.frame + 1)
  return wrap(datasets.with(rows, rows.frame:sort(datasets.order_keys(rows, order), most)))
end

---A row for each combination of some fields' members, in the order of their first rows.
---@param fields string|string[]
---@param columns table<string, string>? such as { total = "sum(x)" }
---@param constants table<string, number>?
---@return cuboid.Dataset
function Dataset:group(fields, columns, constants)
  local rows = rows_of(self)
  check.type(columns, "nil|table", "the columns of dataset:group")
  return wrap(datasets.grouped(rows, datasets.fields(rows, fields), columns or {}, constants))
end

---Adds another's columns, from its row of the same members.
---@param other cuboid.Dataset
---@param kind "left"|"inner"|"cross"|"anti"|nil
---@return cuboid.Dataset
function Dataset:join(other, kind)
  kind = check.choice(kind or "left", { "left", "inner", "cross", "anti" }, "the kind of a join")
  return wrap(members.joined(rows_of(self), rows_of(other), kind))
end

---Adds each value's rank, largest first.
---@param name string
---@param column string
---@param options { by: string|string[]|nil, ties: "average"|"first"|nil }?
---@return cuboid.Dataset
function Dataset:rank(name, column, options)
  options = check.options(options, { by = "string|table", ties = "string" }, "dataset:rank")
  local rows, ties = rows_of(self), check.choice(options.ties or "average", { "average", "first" }, 'option "ties"')
  local stored = datasets.column(rows, column)
  local ranks = datasets.ranked(rows, stored, datasets.fields(rows, options.by), ties)
  return wrap(datasets.with_columns(rows, rows.frame:with(new_column(name), ranks, stored), name))
end

---The rows whose member has one of these keys or labels.
---@param field string
---@param names string|number|(string|number)[]
---@param options { unknown: "error"|"skip"|nil }?
---@return cuboid.Dataset
function Dataset:named(field, names, options)
  options = check.options(options, { unknown = "string" }, "dataset:named")
  local rows, unknown = rows_of(self), check.choice(options.unknown or "error", { "error", "skip" }, 'option "unknown"')
  names = check.list(names, "the names of members")
  return wrap(members.named(rows, datasets.field(rows, field), names, unknown == "skip"))
end

---Without a tree's parents, or the members that stand in at a level from above it.
---@param field string
---@return cuboid.Dataset
function Dataset:leaves(field) return wrap(members.leaves(rows_of(self), datasets.field(rows_of(self), field))) end

---Leaves each member of a tree what its children do not account for, times its weight in the total.
---@param field string
---@param top any the member that they add up to; default: that of the query's total
---@return cuboid.Dataset
function Dataset:parts(field, top)
  local rows = rows_of(self)
  return wrap(members.parts(rows, datasets.field(rows, field), top))
end

---The rows that the others of their series do not predict, with `expected` and `score`.
---@param column string
---@param options table?
---@return cuboid.Dataset
function Dataset:outliers(column, options) return wrap(series.outliers(rows_of(self), column, options)) end

---Continues each series.
---@param column string
---@param options table
---@return cuboid.Dataset forecasts
---@return cuboid.Extrapolation[] series in the order of their first rows
function Dataset:extrapolate(column, options)
  check.type(options, "table", "the options of dataset:extrapolate")
  if getmetatable(options.periods) ~= metatable then check.fail 'dataset:extrapolate needs "periods", a dataset' end
  local forecasts, listed = series.extrapolate(rows_of(self), column, rows_of(options.periods), options)
  return wrap(forecasts), listed
end

---@param column string
---@param row integer? default: the first
---@return number?
function Dataset:value(column, row)
  local rows = rows_of(self)
  return rows.frame:value(datasets.column(rows, column), numbers.whole(row or 1, 1, math.huge, "a row"))
end

---@param rows cuboid.Rows
---@return string[]
local function stored_columns(rows)
  local stored = {}
  for i, name in ipairs(rows.columns) do
    stored[i] = datasets.stored(name)
  end
  return stored
end

---A table for each row: its headings, as a layout has them with `members = true`, and its values.
---@return cuboid.DataRow[]
function Dataset:rows()
  local rows = rows_of(self)
  local shape =
    { frame = rows.frame, rows = rows.fields, columns = {}, measures = stored_columns(rows), cube = rows.cube }
  local layout, listed = layouts.of(shape, { members = true }), {}
  for i, position in ipairs(layout.rows) do
    local values = {}
    for column, name in ipairs(rows.columns) do
      values[name] = layout.values[column][i]
    end
    listed[i] = table.move(position, 1, #position, 1, { values = values })
  end
  return listed
end

---To print, chart or export.
---@return cuboid.Grid
function Dataset:grid()
  local rows, names = rows_of(self), {}
  for _, name in ipairs(rows.columns) do
    if check.index_of(rows.fields, name) then
      check.fail("%s names a field and a column; rename the column with keep", check.quote(name))
    end
    names[datasets.stored(name)] = name
  end
  local frame = rows.frame:renamed(names)
  return grids.new { frame = frame, rows = rows.fields, columns = {}, measures = rows.columns, cube = rows.cube }
end

function metatable.__len(self) return #self[ROWS].frame end

function metatable.__tostring(self) return tostring(self:grid()) end

---@param shape cuboid.GridShape
---@return cuboid.Dataset
function M.of_grid(shape)
  local cube, frame, fields, names = shape.cube, shape.frame, {}, {}
  for _, listed in ipairs { shape.rows, shape.columns } do
    for _, field in ipairs(listed) do
      local source = cube and cube.field_named[field.name]
      local has_parents = source and source.is_tree and shape.request ~= nil or nil
      local top = source and shape.tops and shape.tops[source.axis]
      local is_scenario = shape.request and shape.request.scenarios and not source or nil
      local described = { source = source, has_parents = has_parents, top = top, is_scenario = is_scenario }
      fields[#fields + 1], frame = data.merged(field, described), frame:filled { field.name }
    end
  end
  for _, name in ipairs(shape.measures) do
    names[name] = datasets.stored(name)
  end
  local engine = cube and cube.engine or core.engine { threads = 1 }
  local rows =
    { engine = engine, cube = cube, fields = fields, columns = shape.measures, has_repeats = not shape.request }
  local request = shape.request or {}
  rows.frame, rows.is_cut = frame, (request.top or request.having or shape.page) ~= nil
  return wrap(datasets.with(rows --[[@as cuboid.Rows]], frame:renamed(names)))
end

---@param value any
---@return boolean
function M.is_dataset(value) return getmetatable(value) == metatable end

---Gives each of a dataset's cells a formula's value in its row.
---@param cube cuboid.Cube
---@param name string
---@param dataset cuboid.Dataset
---@param formula string
---@return integer written
function M.copy(cube, name, dataset, formula)
  local layers, writes = require "cuboid.plan.layer", require "cuboid.write.cells"
  local measure, cells = writes.writable(cube, name), members.cells_of(rows_of(dataset), cube, layers.VALUE, formula)
  layers.keep_few(cube)
  return writes.write(cube, measure, layers.with_under(cube, measure, cells))
end

return M
