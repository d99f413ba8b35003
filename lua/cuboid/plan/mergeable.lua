---Measures whose totals follow from their subtotals. One scan serves every total: each comes from the smallest set of
---cells that is fine enough.
local aggregators = require "cuboid.formula.aggregator"
local ascent = require "cuboid.plan.ascent"
local cells = require "cuboid.plan.cells"
local portions = require "cuboid.plan.portions"
local recipes = require "cuboid.plan.recipe"
local sources = require "cuboid.plan.source"

local M = {}

-- Totals are asked for from the finest up, so a small parent is nearly always among the latest.
local MOST_CANDIDATES = 32

---@param cube cuboid.Cube
---@param measures cuboid.Measure[]
---@param part "from_values"|"from_cells"|"signed"
---@return any[]
local function gathered(cube, measures, part)
  if #measures == 1 then return recipes.of_measure(cube, measures[1])[part] end
  local all = {}
  for _, measure in ipairs(measures) do
    local own = recipes.of_measure(cube, measure)[part]
    table.move(own, 1, #own, #all + 1, all)
  end
  return all
end

---@param query cuboid.Query
---@param measures cuboid.Measure[]
---@param finest cuboid.Cells
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
local function totals_of(query, measures, finest)
  local cube, engine = query.cube, query.cube.engine
  local known, from_cells = { finest }, gathered(cube, measures, "from_cells")

  local function rolled_up(wanted)
    local smallest = known[1]
    for i = math.max(2, #known - MOST_CANDIDATES), #known do
      local candidate = known[i]
      if #candidate.frame <= #smallest.frame and cells.can_give(candidate.fields, wanted) then smallest = candidate end
    end
    if cells.can_give(wanted, smallest.fields) then return smallest end
    known[#known + 1] = cells.group(engine, smallest, wanted, from_cells)
    return known[#known]
  end

  return function(wanted)
    local needed, axes = ascent.before(cube, wanted)
    local result = rolled_up(needed)
    for _, axis in ipairs(axes) do
      result = ascent.carry(query, result, axis, wanted, gathered(cube, measures, "signed"))
      result = cells.group(engine, result, result.fields, from_cells)
    end
    local frame = result.frame --[[@as core.Frame]]
    for _, measure in ipairs(measures) do
      local finish = recipes.of_measure(cube, measure).finish
      frame = finish and frame:compute(measure.name, finish) or frame
    end
    return { frame = frame, fields = result.fields }
  end
end

---@param query cuboid.Query
---@param source cuboid.Cells
---@param values cuboid.Reduction[]
---@return cuboid.Cells cells from which every total of the query follows
local function finest_of(query, source, values)
  local finest, axes = ascent.before(query.cube, query.fields)
  return cells.group(query.cube.engine, axes[1] and ascent.by_weights(query, source, axes) or source, finest, values)
end

---@param query cuboid.Query
---@param measures cuboid.Measure[]
---@param rows cuboid.Cells calculated leaves
---@return cuboid.Cells
local function grouped(query, measures, rows)
  local cube, frame = query.cube, rows.frame --[[@as core.Frame]]
  for _, measure in ipairs(measures) do
    frame = aggregators.with_inputs(assert(recipes.of_measure(cube, measure)), frame)
  end
  return finest_of(query, { frame = frame, fields = rows.fields }, gathered(cube, measures, "from_values"))
end

---Plans are not followed here: a measure that has one is summed.
---@param query cuboid.Query
---@param measures cuboid.Measure[]
---@param rows cuboid.Cells? calculated leaves, in place of the facts
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
function M.prepare(query, measures, rows)
  if rows then return totals_of(query, measures, grouped(query, measures, rows)) end
  local source, is_summary = sources.choose(query, (ascent.before(query.cube, query.fields)), measures)
  local values = gathered(query.cube, measures, is_summary and "from_cells" or "from_values")
  return totals_of(query, measures, finest_of(query, source, values))
end

---@param query cuboid.Query
---@param measures cuboid.Measure[]
---@param parts cuboid.Scopes[]
---@param leaves_of fun(scopes: cuboid.Scopes): cuboid.Cells calculated leaves
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
function M.in_portions(query, measures, parts, leaves_of)
  local function cells_of(scopes) return grouped(query, measures, leaves_of(scopes)) end
  local values = gathered(query.cube, measures, "from_cells")
  return totals_of(query, measures, portions.merged(query.cube.engine, parts, values, cells_of))
end

return M
