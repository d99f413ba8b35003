---Writing leaf cells: one, or all those of a slice.
local cell_sets = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local history = require "cuboid.write.history"
local layers = require "cuboid.plan.layer"
local live = require "cuboid.plan.live"
local measures = require "cuboid.schema.measure"
local members = require "cuboid.plan.member"
local trees = require "cuboid.formula.tree"
local values = require "cuboid.plan.values"
local where = require "cuboid.plan.where"

local M = {}

local VALUE, UNDER = layers.VALUE, layers.UNDER

---@param cube cuboid.Cube
---@param name string
---@return cuboid.Measure
function M.writable(cube, name)
  local measure = measures.named(cube, name)
  if measure.formula then
    check.fail("%s is calculated, so it cannot be written; write one of its inputs", measure.title)
  end
  if measure.counts then check.fail("%s counts facts, so it cannot be written; load rows instead", measure.title) end
  return measure
end

---@param number any
---@param what string
function M.check_number(number, what)
  if type(number) ~= "number" or number ~= number or math.abs(number) == math.huge then
    check.fail("%s must be a finite number, not %s", what, check.quote(number))
  end
end

---@param number number
---@return cuboid.Tree
function M.constant(number) return { op = "number", text = core.number_text(number) } end

---@param cube cuboid.Cube
---@param slice table?
---@return cuboid.Scopes
function M.scopes(cube, slice)
  if slice == nil then check.fail 'a write needs "where": the cells to write, or {} for all of them' end
  local scopes = where.resolve(cube, slice, {})
  for _, scope in ipairs(scopes) do
    if scope.virtual then
      check.fail("%s is calculated, so it cannot be written; name real members", scope.virtual[1].title)
    end
  end
  return scopes
end

---The leaves that a write to a scope may fill. A parent's own leaf that is named needs no facts.
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param scope cuboid.Scope?
---@return core.Selection
function M.leaves(cube, axis, scope)
  local _, own = where.coordinate(cube, scope)
  return own and scope and scope.selection or where.leaves(cube, axis, scope)
end

---The usual single write names one leaf of every dimension, and needs no selection.
---@param cube cuboid.Cube
---@param slice any
---@return integer[]? ids
function M.named_leaf(cube, slice)
  if type(slice) ~= "table" or getmetatable(slice) then return nil end
  local ids, named = {}, 0
  for _ in pairs(slice) do
    named = named + 1
  end
  for i, axis in ipairs(cube.axes) do
    local dimension, name = axis.dimension, slice[axis.name]
    named = named - (name ~= nil and 1 or 0)
    if name == nil then name = dimension.definition.default end
    if not members.is_name(name) or dimension.virtual[name] then return nil end
    ids[i] = members.find(dimension, name)
    if not derived.leaves_at(dimension, axis.grain):has(ids[i]) then return nil end
  end
  return named == 0 and ids or nil
end

---@param cube cuboid.Cube
---@param scopes cuboid.Scopes
---@return integer[]? ids nil unless the scopes select one leaf of every dimension
function M.selected_leaf(cube, scopes)
  local ids = {}
  for i, axis in ipairs(cube.axes) do
    local scope, leaves = scopes[axis], derived.leaves_at(axis.dimension, axis.grain)
    local id, own = where.coordinate(cube, scope)
    if not (id and (own or leaves:has(id)) and assert(scope).selection:has(id)) then
      if #(scope and leaves & scope.selection or leaves) > 1 then return nil end
      local selected = where.leaves(cube, axis, scope)
      if #selected ~= 1 then return nil end
      id = selected:frame(axis.name):value(axis.name, 1)
    end
    ids[i] = id
  end
  return ids
end

---@param cube cuboid.Cube
---@param measure cuboid.Measure
---@param ids integer[]
---@param value number?
---@return integer written
function M.set_leaf(cube, measure, ids, value)
  history.before_write(cube)
  local write = ids --[[@as cuboid.Pending]]
  write.measure, write.value, write.older = measure, value, cube.layer.pending
  if live.is_attached(cube) then -- what lies under the cell may be another value by the time that it is next read
    local cell = core.cells(cube.engine, layers.columns(cube), VALUE, { write })
    return M.write(cube, measure, layers.with_under(cube, measure, cell))
  end
  history.write(cube, { changes = cube.layer.changes, pending = write })
  return 1
end

---The leaves under some scopes that have a value, as both VALUE and UNDER.
---@param cube cuboid.Cube
---@param measure cuboid.Measure
---@param scopes cuboid.Scopes
---@return core.Frame cells
---@return cuboid.Extent? extent
function M.current(cube, measure, scopes)
  layers.keep_few(cube)
  local frame, extent = layers.values(cube, measure, scopes)
  return frame:with(UNDER, frame, VALUE), extent
end

---@param cube cuboid.Cube
---@param old core.Frame from `current`
---@param new core.Frame with VALUE
---@return core.Frame frame the new cells, and a tombstone for each old one that is not among them
function M.replacing(cube, old, new)
  local keys, under = layers.columns(cube), old:project(layers.columns(cube, UNDER))
  new = new:project(layers.columns(cube, VALUE))
  if new:shares(old, keys) then return new:with(UNDER, old, UNDER) end
  return core.concat(cube.engine, { new:join(under, keys, "left"), under:join(new, keys, "anti") })
end

---@param cube cuboid.Cube
---@param measure cuboid.Measure
---@param cells core.Frame with the new VALUE, and the present one as UNDER
---@param extent cuboid.Extent? theirs
---@return integer written
function M.write(cube, measure, cells, extent)
  if not cube.parent and live.is_attached(cube) then
    require("cuboid.write.live.slices").check_writable(cube, measure, cells)
  end
  history.before_write(cube)
  layers.changes(cube)
  if cube.layer.changes[measure] then layers.keep_few(cube, #cells) end
  local layer = #cells > 0 and layers.with_cells(cube, cube.layer, measure, cells) or cube.layer
  if #cells > 0 and not cube.layer.changes[measure] then layer.changes[measure].extent = extent end
  history.write(cube, layer)
  return #cells
end

---@param cube cuboid.Cube
---@param measure cuboid.Measure
---@param scopes cuboid.Scopes
---@return integer written
function M.clear(cube, measure, scopes)
  local cells, extent = M.current(cube, measure, scopes)
  return M.write(cube, measure, layers.compute(cube, cells, VALUE, { op = "nil" }), extent)
end

---@param cube cuboid.Cube
---@param name string
---@param slice table
---@param factor number
---@return integer written
function M.scale(cube, name, slice, factor)
  local measure = M.writable(cube, name)
  M.check_number(factor, "the factor")
  local scopes = M.scopes(cube, slice)
  local cells, extent = M.current(cube, measure, scopes)
  local keeps_order = factor >= 0 and (measure.aggregate == "min" or measure.aggregate == "max")
  if measure.aggregate ~= "sum" and not keeps_order then
    local rows = cell_sets.with_live_rows(cube, cell_sets.of_facts(cube, scopes), { measure }, "scale must count them")
    local facts = core.group(cube.engine, rows.frame, nil, { { name = name, column = name, reduce = "count" } }, scopes)
    if (facts:value(name, 1) or 0) > #cells then
      check.fail(
        "%s has several facts in one leaf, and one scaled value would change its %s; load scaled facts instead",
        measure.title,
        measure.aggregate
      )
    end
  end
  return M.write(cube, measure, layers.compute(cube, cells, VALUE, trees.of("*", VALUE, M.constant(factor))), extent)
end

---@param cube cuboid.Cube
---@param scopes cuboid.Scopes
---@param text string
---@param what string
---@return core.Frame frame a formula's VALUE at each leaf where it has one
function M.evaluate(cube, scopes, text, what)
  local tree = require("cuboid.formula.resolve").for_measure(cube, require("cuboid.formula").parse(text, what), what)
  local query = { cube = cube, scopes = scopes, fields = cube.leaves }
  local roots = { { name = VALUE, tree = tree, title = what } }
  return require("cuboid.plan.calc.evaluate").frame(values.read, query, roots, true)
end

---@param cube cuboid.Cube
---@param name string
---@param slice table
---@param text string
---@return integer written
function M.copy(cube, name, slice, text)
  local measure, scopes = M.writable(cube, name), M.scopes(cube, slice)
  local new = M.evaluate(cube, scopes, text, "the formula to copy")
  local old, extent = M.current(cube, measure, scopes)
  return M.write(cube, measure, M.replacing(cube, old, new), extent)
end

return M
