---Distinct counts. Subtotals say nothing of their total, so each is counted anew, from the facts or from a
---summary that still tells apart what is counted.
local ascent = require "cuboid.plan.ascent"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local derived = require "cuboid.plan.derived"
local portions = require "cuboid.plan.portions"
local sources = require "cuboid.plan.source"

local M = {}

---@param query cuboid.Query
---@param measure cuboid.Measure
---@param counted cuboid.Field
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
local function prepare(query, measure, counted)
  local cube, engine = query.cube, query.cube.engine
  return function(wanted)
    local needed, axes = ascent.before(cube, wanted)
    needed[#needed + 1] = counted
    local facts = sources.choose(query, needed, { measure })
    local count = { name = measure.name, column = measure.name, reduce = "distinct", of = cells.key(facts, counted) }
    local counts = ascent.group(query, facts, wanted, count)
    if counts then return counts end

    -- What is counted rides up the trees as the measure's value.
    local pairs_found =
      cells.group(engine, facts, needed, { { name = measure.name, column = measure.name, reduce = "max" } })
    local columns, names = check.names(pairs_found.fields), check.names(pairs_found.fields)
    columns[#columns + 1], names[#names + 1] = counted.name, measure.name
    pairs_found.frame = cells.frame_with(pairs_found, { counted }):project(columns, names)
    for _, axis in ipairs(axes) do
      pairs_found = ascent.carry(query, pairs_found, axis, wanted, {})
    end
    count.of = { column = measure.name }
    return cells.group(engine, pairs_found, wanted, { count })
  end
end

---Where a bitmap for each cell would take more than the facts that a budget allows, portions are cut between the cells
---or between what is counted.
---@param query cuboid.Query
---@param measure cuboid.Measure
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
function M.prepare(query, measure)
  local counted = measure.of.is_tree and measure.of.axis.leaf or measure.of --[[@as cuboid.Field]]
  local rows = portions.allowed(query.cube, portions.VALUE_BYTES)
  local function portions_for(wanted)
    if not rows then return nil end
    local shown, words = { counted, table.unpack(cells.essential(wanted)) }, 1 / 64
    for _, field in ipairs(shown) do
      words = words * #derived.grouping(field)
    end
    return words > rows and portions.of(query, rows, { shown = shown }) or nil
  end
  return portions.prepare(query, measure, portions_for, function(part) return prepare(part, measure, counted) end)
end

return M
