---Measures whose subtotals say nothing of their total, such as medians. Each total is worked out from the values.
local ascent = require "cuboid.plan.ascent"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local portions = require "cuboid.plan.portions"
local recipes = require "cuboid.plan.recipe"
local segments = require "cuboid.plan.segments"
local sources = require "cuboid.plan.source"

local M = {}

---@param query cuboid.Query
---@param rows cuboid.Cells values at the cube's leaves
---@param measure cuboid.Measure
---@param wanted cuboid.Field[]
---@return cuboid.Cells rows once for each cell that they count in, with its fields
local function positioned(query, rows, measure, wanted)
  for _, axis in ipairs(select(2, ascent.before(query.cube, wanted))) do
    rows = ascent.carry(query, rows, axis, wanted, measure.aggregate == "sum" and { measure.name } or {})
  end
  local held = cells.essential(wanted)
  return { frame = cells.renamed(cells.frame_with(rows, held), held, measure.name, measure.name), fields = held }
end

---@param query cuboid.Query
---@param facts core.Frame[]
---@param measure cuboid.Measure
---@param wanted cuboid.Field[]
---@return cuboid.Cells rows with the leaves that `wanted` needs
local function collected(query, facts, measure, wanted)
  local leaves = {}
  for i, field in ipairs((ascent.before(query.cube, wanted))) do
    leaves[i] = field.axis.leaf
  end
  leaves = cells.essential(leaves)
  local columns = check.names(leaves)
  columns[#columns + 1] = measure.name
  return { frame = core.collect(query.cube.engine, facts, columns, query.scopes), fields = leaves }
end

---@param query cuboid.Query
---@param measure cuboid.Measure
---@param rows cuboid.Cells? calculated leaves, in place of the facts
---@param wanted cuboid.Field[]
---@return cuboid.Cells
local function reduced(query, measure, rows, wanted)
  local cube, reduce = query.cube, measure.aggregator.reduce
  if not rows then
    local facts = cells.with_live_rows(cube, sources.facts(query), { measure }, measure.title .. " needs every fact")
    local reduction = { name = measure.name, column = measure.name, reduce = reduce, fraction = measure.fraction }
    local grouped = reduce and ascent.group(query, facts, wanted, reduction)
    if grouped then return grouped end
    rows = collected(query, facts.frame --[[@as core.Frame[] ]], measure, wanted)
  end
  rows = positioned(query, rows, measure, wanted)
  local frame =
    recipes.reduce(cube.engine, rows.frame --[[@as core.Frame]], cells.keys(rows.fields), measure.name, measure)
  return { frame = frame, fields = rows.fields }
end

---@param query cuboid.Query
---@param measure cuboid.Measure
---@param most integer
---@return core.Frame[][]? batches of the segments; nil where few enough values are selected
local function batches_of(query, measure, most)
  local facts, count = sources.facts(query), { { name = measure.name, column = measure.name, reduce = "count" } }
  local selected = cells.group(query.cube.engine, facts, {}, count).frame:value(measure.name, 1) or 0
  if selected <= most then return nil end
  local all = facts.frame --[[@as core.Frame[] ]]
  return segments.batches(all, most // 2 * (derived.size_of(all).rows // selected))
end

---@param query cuboid.Query
---@param measure cuboid.Measure a percentile
---@param leaves cuboid.Leaves?
---@param most integer
---@return (fun(wanted: cuboid.Field[]): cuboid.Cells)? nil where the values fit
local function in_passes(query, measure, leaves, most)
  local parts = leaves and leaves.portions() or not leaves and batches_of(query, measure, most)
  return parts
      and function(wanted)
        return require("cuboid.plan.percentiles").of(
          query.cube,
          measure,
          parts,
          function(part)
            return positioned(
              query,
              leaves and leaves.cells_of(part) or collected(query, part, measure, wanted),
              measure,
              wanted
            )
          end
        )
      end
    or nil
end

---@param query cuboid.Query
---@param measure cuboid.Measure
---@param leaves cuboid.Leaves? in place of the facts
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
function M.prepare(query, measure, leaves)
  if not leaves then sources.pass_over_all(query, measure) end
  local reduce = measure.aggregator.reduce
  local most = leaves and portions.cells_allowed(query.cube, 1)
    or not leaves and reduce ~= "stddev" and portions.allowed(query.cube, portions.VALUE_BYTES)
  local passes = most and reduce == "percentile" and in_passes(query, measure, leaves, most)
  if passes then return passes end
  local function portions_for(wanted)
    return most and portions.of(query, most, portions.apart_from(leaves, { shown = wanted })) or nil
  end
  return portions.prepare(query, measure, portions_for, function(part, portion)
    return function(wanted) return reduced(part, measure, leaves and leaves.cells_of(portion), wanted) end
  end)
end

return M
