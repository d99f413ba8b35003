---What a dataset holds, and the operations that need nothing but its rows.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local data = require "cuboid.schema.data"
local formula = require "cuboid.formula"
local numbers = require "cuboid.schema.numbers"
local trees = require "cuboid.formula.tree"

local M = {}

local ROW, FIRST, COUNT = "\2row", "\2first", "\2count"
local REDUCTIONS =
  { sum = "sum", count = "count", min = "min", max = "max", avg = "sum", median = "percentile", stddev = "stddev" }

---@class cuboid.DataField: cuboid.GridField
---@field source cuboid.Field?
---@field has_parents boolean? a parent's row includes its children's
---@field is_scenario boolean? its members are the scenarios that its query compared
---@field top integer? the member that its query showed a tree from
---@field is_signed boolean? `parts` has multiplied some of its rows by a weight other than 1

---It never changes.
---@class cuboid.Rows
---@field engine core.Engine
---@field cube cuboid.Cube?
---@field frame core.Frame
---@field fields cuboid.DataField[]
---@field columns string[]
---@field has_repeats boolean? several rows may have the same members
---@field is_cut boolean? it may have lost some of its query's rows

---A column may have a field's name, so the frame knows it by another.
---@param name string
---@return string
function M.stored(name) return "\1" .. name end

---@param rows cuboid.Rows
---@param name any
---@return string stored
function M.column(rows, name)
  if not (type(name) == "string" and rows.frame:has(M.stored(name))) then
    check.unknown("the dataset", "column", name, rows.columns)
  end
  return M.stored(name)
end

---@param rows cuboid.Rows
---@param name any
---@return cuboid.DataField
function M.field(rows, name)
  return rows.fields[check.index_of(rows.fields, name)]
    or check.unknown("the dataset", "field", name, check.names(rows.fields))
end

---@param rows cuboid.Rows
---@param names string|string[]|nil
---@return cuboid.DataField[]
function M.fields(rows, names)
  local fields = {}
  for _, name in ipairs(check.list(names, "the fields of a dataset")) do
    fields[#fields + 1] = not check.index_of(fields, name) and M.field(rows, name) or nil
  end
  return fields
end

---@param rows cuboid.Rows
---@param frame core.Frame it may have more columns than are kept
---@param changes table? to the other fields of the rows
---@return cuboid.Rows
function M.with(rows, frame, changes)
  local changed = data.merged(rows, changes)
  local kept = check.names(changed.fields)
  for _, name in ipairs(changed.columns) do
    kept[#kept + 1] = M.stored(name)
  end
  changed.frame, changed.is_cut = frame:project(kept), rows.is_cut or #frame < #rows.frame
  return changed
end

---@param rows cuboid.Rows
---@param frame core.Frame
---@param ... string columns that it has added or replaced
---@return cuboid.Rows
function M.with_columns(rows, frame, ...)
  local columns = table.move(rows.columns, 1, #rows.columns, 1, {})
  for _, name in ipairs { ... } do
    columns[#columns + 1] = not rows.frame:has(M.stored(name)) and name or nil
  end
  return M.with(rows, frame, { columns = columns })
end

---@param rows cuboid.Rows
---@param tree cuboid.Tree
---@param constants table<string, number>?
---@return core.Expression
local function compiled(rows, tree, constants)
  check.type(constants, "nil|table", "the constants of a dataset's formula")
  local function resolve(node)
    if node.op ~= "name" then return nil end
    local constant = constants and constants[node.name]
    if constant == nil then return trees.name(M.column(rows, node.name)) end
    return { op = "number", text = core.number_text(numbers.finite(constant, check.quote(node.name))) }
  end
  return formula.compile(rows.engine, trees.rewrite(tree, resolve), "a dataset's formula")
end

---@param rows cuboid.Rows
---@param text string
---@param constants table<string, number>?
---@return core.Expression
function M.expression(rows, text, constants)
  return compiled(rows, formula.parse(text, "a dataset's formula"), constants)
end

---@param rows cuboid.Rows
---@param frame core.Frame
---@param name string
---@param tree cuboid.Tree of the frame's own names
---@return core.Frame
function M.computed(rows, frame, name, tree)
  local expression = formula.compile(rows.engine, tree, "a dataset")
  return frame:compute(name, expression)
end

---@param rows cuboid.Rows
---@param frame core.Frame
---@param fields cuboid.DataField[]
---@param values core.GroupValue[] it gains one
---@return core.Frame groups with the number of each one's first row, as FIRST
local function groups_of(rows, frame, fields, values)
  local keys = {}
  for i, field in ipairs(fields) do
    keys[i] = { column = field.name }
  end
  values[#values + 1] = { name = FIRST, column = ROW, reduce = "min" }
  return core.group(rows.engine, frame:numbered(ROW), keys, values)
end

---@param rows cuboid.Rows
---@param field cuboid.DataField
---@return cuboid.Virtual? one of the groups and calculated members that its rows have
---@return boolean? is_beside_real
function M.virtual_in(rows, field)
  local virtual = field.source and not field.attribute and field.source.axis.dimension.virtual or {}
  if not next(virtual) then return nil end
  local held, found, count = rows.frame:members(field.name, field.outline), nil, 0
  for _, name in ipairs(check.sorted_keys(virtual)) do
    if virtual[name].id < #field.outline and held:has(virtual[name].id) then
      found, count = found or virtual[name], count + 1
    end
  end
  return found, count < #held
end

---@param rows cuboid.Rows
---@param field cuboid.DataField whose rows are about to be brought together
---@param reduction string
local function check_counts_once(rows, field, reduction)
  if field.is_scenario and reduction == "sum" and #rows.frame:members(field.name, field.outline) > 1 then
    check.fail 'the rows are of several scenarios, which do not add up; group by "scenario" too, or keep one with named'
  end
  if field.has_parents then
    local advice = "call leaves or parts first"
    check.fail("%s has parents beside their children, which would count twice; %s", check.quote(field.name), advice)
  end
  local virtual, is_beside_real = M.virtual_in(rows, field)
  if virtual and is_beside_real then
    check.fail("%s is beside real members, which could count twice; keep only one kind, with named", virtual.title)
  end
end

---@param rows cuboid.Rows
---@param fields cuboid.DataField[]
---@param definitions table<string, string>
---@param constants table<string, number>?
---@return cuboid.Rows
function M.grouped(rows, fields, definitions, constants)
  local frame, columns, values, averages = rows.frame, check.sorted_keys(definitions), {}, {}
  for _, name in ipairs(columns) do
    local call = formula.parse(definitions[name], "the column " .. check.quote(check.name(name, "a column")))
    if not (call.op == "call" and REDUCTIONS[call.name] and #call == 1) then
      local known = table.concat(check.sorted_keys(REDUCTIONS), ", ")
      check.fail('the column %s must be one of %s, as in "sum(x * y)"', check.quote(name), known)
    end
    for _, field in ipairs(call.name ~= "min" and call.name ~= "max" and rows.fields or {}) do
      if not check.index_of(fields, field.name) then check_counts_once(rows, field, call.name) end
    end
    local input, stored = "\2input " .. name, M.stored(name)
    frame = frame:compute(input, compiled(rows, call[1], constants))
    values[#values + 1] = { name = stored, column = input, reduce = REDUCTIONS[call.name], fraction = 0.5 }
    if call.name == "avg" then
      values[#values + 1], averages[#averages + 1] =
        { name = COUNT .. stored, column = input, reduce = "count" }, stored
    end
  end
  frame = groups_of(rows, frame, fields, values):sort { { column = FIRST } }
  for _, stored in ipairs(averages) do
    frame = M.computed(rows, frame, stored, trees.of("/", stored, COUNT .. stored))
  end
  return M.with(rows, frame, { fields = fields, columns = columns, has_repeats = false })
end

---Brings together the rows that share some fields' members, in the order of their first rows.
---@param rows cuboid.Rows
---@param frame core.Frame
---@param fields cuboid.DataField[]
---@param within core.OrderKey? orders each run, which otherwise keeps its order
---@return core.Frame frame
---@return string[] keys that tell its runs apart
function M.in_runs(rows, frame, fields, within)
  local joined = frame:join(groups_of(rows, frame, fields, {}), check.names(fields), "left")
  return joined:sort { { column = FIRST }, within }, { FIRST }
end

---@param rows cuboid.Rows
---@param column string as it is stored
---@param fields cuboid.DataField[]
---@param ties "average"|"first"
---@return core.Frame frame the same rows, with the ranks in place of that column
function M.ranked(rows, column, fields, ties)
  local PLACE = "\2place"
  local all, kept = rows.frame:numbered(PLACE), { PLACE, column, table.unpack(check.names(fields)) }
  local frame, keys =
    M.in_runs(rows, all:project(kept):filled { column }, fields, { column = column, descending = true })
  if ties == "average" then
    frame = frame:standing(keys, column, "average")
  else
    frame = frame:numbered(ROW)
    local starts = core.group(
      rows.engine,
      frame,
      { { column = FIRST } },
      { { name = COUNT, column = ROW, reduce = "min" } }
    )
    frame = M.computed(rows, frame:join(starts, keys, "left"), column, trees.of("+", trees.of("-", ROW, COUNT), 1))
  end
  return all:project({ PLACE }):join(frame:project { PLACE, column }, { PLACE }, "left")
end

---@param rows cuboid.Rows
---@param order string|string[]
---@return core.OrderKey[]
function M.order_keys(rows, order)
  local keys = {}
  for i, item in ipairs(check.list(order, "the order of a dataset")) do
    check.type(item, "string", "a column to sort by")
    local name = rows.frame:has(M.stored(item)) and item or item:match "^%-?(.*)"
    keys[i] = { column = M.column(rows, name), descending = name ~= item }
  end
  return keys
end

return M
