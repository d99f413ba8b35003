---Measures whose subtotals say nothing of their total, such as medians. Each total is worked out from the values.
local ascent = require "cuboid.plan.ascent"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local recipes = require "cuboid.plan.recipe"
local sources = require "cuboid.plan.source"

local M = {}

---Reduces rows of values that are at the cube's leaves.
---@param query cuboid.Query
---@param rows cuboid.Cells
---@param measure cuboid.Measure
---@param wanted cuboid.Field[]
---@return cuboid.Cells
function M.reduce(query, rows, measure, wanted)
  for _, axis in ipairs(select(2, ascent.before(query.cube, wanted))) do
    rows = ascent.carry(query, rows, axis, wanted, measure.aggregate == "sum" and { measure.name } or {})
  end
  local held = cells.essential(wanted)
  local frame = cells.frame_with(rows, held)
  return { frame = recipes.reduce(query.cube.engine, frame, cells.keys(held), measure.name, measure), fields = held }
end

---@param query cuboid.Query
---@param measure cuboid.Measure
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
function M.prepare(query, measure)
  local cube, reduce = query.cube, measure.aggregator.reduce
  sources.pass_over_all(query, measure)
  return function(wanted)
    local facts = cells.with_live_rows(cube, sources.facts(query), { measure }, measure.title .. " needs every fact")
    local reduction = { name = measure.name, column = measure.name, reduce = reduce, fraction = measure.fraction }
    local reduced = reduce and ascent.group(query, facts, wanted, reduction)
    if reduced then return reduced end
    local leaves = {}
    for i, field in ipairs((ascent.before(cube, wanted))) do
      leaves[i] = field.axis.leaf
    end
    leaves = cells.essential(leaves)
    local columns = check.names(leaves)
    columns[#columns + 1] = measure.name
    return M.reduce(
      query,
      { frame = core.collect(cube.engine, facts.frame, columns, query.scopes), fields = leaves },
      measure,
      wanted
    )
  end
end

return M
