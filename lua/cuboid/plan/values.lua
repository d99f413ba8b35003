---Gives a query's measures at any of its totals, whichever way each is aggregated or calculated.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local data = require "cuboid.schema.data"
local mergeable = require "cuboid.plan.mergeable"
local portions = require "cuboid.plan.portions"

local M = {}

---@class cuboid.Query
---@field cube cuboid.Cube
---@field scopes cuboid.Scopes
---@field fields cuboid.Field[] all that any of its totals may keep
---@field depth integer? how many measures are being read for the sake of another
---@field memo table? what its formulas have read
---@field lent_leaves table<string, core.Selection>? by dimension, the own leaves of the formula that it is read for

---@class cuboid.ValueSource
---@field measures cuboid.Measure[]
---@field cells_at fun(wanted: cuboid.Field[]): cuboid.Cells

---@type cuboid.Read
local function read(query, measures) return M.prepare(query, measures)(query.fields) end
M.read = read

---@param query cuboid.Query
---@param measure cuboid.Measure
---@param leaves cuboid.Leaves? in place of the facts
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
local function prepare_alone(query, measure, leaves)
  if measure.of then return require("cuboid.plan.distinct").prepare(query, measure) end
  if measure.plan then return require("cuboid.plan.planned").prepare(query, measure, leaves, read) end
  return require("cuboid.plan.holistic").prepare(query, measure, leaves)
end

---@param measure cuboid.Measure
---@return boolean
local function is_mergeable(measure) return measure.aggregator.parts ~= nil and not measure.plan end

---@param sources cuboid.ValueSource[] to add to
---@param query cuboid.Query
---@param measures cuboid.Measure[]
---@param leaves cuboid.Leaves?
local function add_sources(sources, query, measures, leaves)
  local merged = {}
  for _, measure in ipairs(measures) do
    if is_mergeable(measure) then
      merged[#merged + 1] = measure
    else
      table.insert(sources, { measures = { measure }, cells_at = prepare_alone(query, measure, leaves) })
    end
  end
  if #merged == 0 then return end
  -- The other measures need the whole, unless a budget has them take portions too.
  local may_cut = leaves and (#merged == #measures or portions.cells_allowed(query.cube, 1))
  local parts = leaves and may_cut and leaves.portions()
  local cells_at = leaves and parts and mergeable.in_portions(query, merged, parts, leaves.cells_of)
    or mergeable.prepare(query, merged, leaves and leaves.cells_of())
  table.insert(sources, { measures = merged, cells_at = cells_at })
end

---@param sources cuboid.ValueSource[] to add to
---@param query cuboid.Query
---@param measures cuboid.Measure[] calculated at the leaves
local function add_calculated(sources, query, measures)
  local reach, totalled = require "cuboid.plan.calc.reach", query
  if reach.changes_signs(query, measures) then
    for i = 2, #measures do
      add_calculated(sources, query, { measures[i] })
    end
    measures, totalled = { measures[1] }, data.merged(query, { scopes = data.merged(query.scopes) })
    function totalled.scopes.leaves_in(axis) return reach.leaves(query, axis, { measures[1].formula }) end
  end
  add_sources(sources, totalled, measures, require("cuboid.plan.calc.leaves").prepare(read, query, measures))
end

---@param found cuboid.Cells
---@param wanted cuboid.Field[]
---@param measures cuboid.Measure[]
---@return core.Frame frame with just those columns
local function frame_of(found, wanted, measures)
  local columns = check.names(wanted)
  for i = 1, #measures do
    columns[#wanted + i] = measures[i].name
  end
  return cells.frame_with(found, wanted):project(columns)
end

---@param query cuboid.Query
---@param measures cuboid.Measure[] none of them calculated at totals
---@return fun(wanted: cuboid.Field[]): core.Frame
local function prepare_aggregated(query, measures)
  if #measures == 1 and not measures[1].formula and is_mergeable(measures[1]) then
    local cells_at = mergeable.prepare(query, measures)
    return function(wanted) return frame_of(cells_at(wanted), wanted, measures):filled { measures[1].name } end
  end
  local sources, stored, calculated = {}, {}, {}
  for _, measure in ipairs(measures) do
    table.insert(measure.formula and calculated or stored, measure)
  end
  add_sources(sources, query, stored)
  if #calculated > 0 then add_calculated(sources, query, calculated) end
  local names = check.names(measures)
  return function(wanted)
    local frames = {}
    for i, source in ipairs(sources) do
      frames[i] = frame_of(source.cells_at(wanted), wanted, source.measures)
    end
    return #frames == 1 and frames[1]:filled(names) or cells.align(query.cube.engine, frames, wanted, names)
  end
end

---@param query cuboid.Query
---@param wanted cuboid.Field[]
---@return cuboid.Query
local function total_of(query, wanted)
  return { cube = query.cube, scopes = query.scopes, fields = wanted, memo = query.memo, depth = query.depth }
end

---Every total of the query reads its inputs from one scan.
---@param query cuboid.Query
---@param measures cuboid.Measure[]
---@return fun(wanted: cuboid.Field[]): core.Frame
local function prepare_calculated(query, measures)
  local roots, prepared = {}, {}
  for i, measure in ipairs(measures) do
    roots[i] = { name = measure.name, tree = { op = "measure", name = measure.name }, title = measure.title }
  end
  local function read_shared(total, inputs)
    if total.scopes ~= query.scopes or not cells.can_give(query.fields, total.fields) then
      return read(total, inputs)
    end
    local key = table.concat(check.names(inputs), "\0")
    prepared[key] = prepared[key] or M.prepare(query, inputs)
    return prepared[key](total.fields)
  end
  query.memo = query.memo or {}
  return function(wanted)
    local evaluate = require "cuboid.plan.calc.evaluate"
    return evaluate.frame(read_shared, total_of(query, wanted), roots)
  end
end

---@param query cuboid.Query
---@param measures cuboid.Measure[]
---@return fun(wanted: cuboid.Field[]): core.Frame frame_at a column for each field and measure, and no empty cell
function M.prepare(query, measures)
  for _, scope in ipairs(query.scopes) do
    if scope.virtual then
      return function(wanted)
        return require("cuboid.plan.calc.virtual").frame(read, total_of(query, wanted), measures, query.fields)
      end
    end
  end
  for _, measure in ipairs(measures) do
    if measure.at == "totals" then return prepare_calculated(query, measures) end
  end
  return prepare_aggregated(query, measures)
end

return M
