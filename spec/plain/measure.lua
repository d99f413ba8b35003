-- The value of a measure in a cell: { groups = one for each dimension, facts = the rows under them }.
local aggregators = require "spec.plain.aggregators"
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local outline = require "spec.plain.outline"
local places = require "spec.plain.places"
local plans = require "spec.plain.plans"
local views = require "spec.plain.view"

local M = {}

local function signed_sum(cube, measure, cell, facts)
  local sum
  for _, fact in ipairs(facts) do
    local value = fact.values[measure]
    for _, view in ipairs(cube.views) do
      local weight = cell.groups[view].weights[fact.members[view]]
      value = weight == number.ONE and value or number.multiply(value, weight)
    end
    sum = number.add(sum, value)
  end
  return sum
end

local function count_distinct(cube, measure, facts)
  local field, seen, count = views.field(cube, measure.of), {}, 0
  for _, fact in ipairs(facts) do
    local position = views.position(field, fact.members[field.view])
    count = count + (seen[position.rank] and 0 or 1)
    seen[position.rank] = true
  end
  return number.whole(count)
end

---Whether the signs above some fact take it past the places that a decimal has. That makes doubles of the others too.
local function outgrows_by_signs(cube, measure)
  for _, fact in ipairs(cube.stored) do
    local value = fact.values[measure]
    local scale = value and value.scale or 0
    for _, view in ipairs(value and cube.views or {}) do
      local path = view.dimension.is_parent_child and outline.path(view.hierarchy, fact.members[view]) or {}
      for _, member in ipairs(path) do
        scale = scale + member.sign.scale
      end
    end
    if scale > number.MOST_DIGITS then return true end
  end
  return false
end

local function aggregated(cube, measure, cell)
  local facts = lists.filter(cell.facts, function(fact) return fact.values[measure] end)
  if #facts == 0 then
    return nil
  elseif measure.plan then
    return plans.value(cube, measure, cell, M.value)
  elseif measure.aggregate == "sum" then
    return signed_sum(cube, measure, cell, facts)
  elseif measure.aggregate == "distinct" then
    return count_distinct(cube, measure, facts)
  end
  local values = lists.pluck(lists.pluck(facts, "values"), measure)
  return aggregators.apply(cube.workspace, measure.aggregate, values, measure)
end

local function with_double(fact, measure)
  local value = fact.values[measure]
  return value and lists.with(fact, "values", lists.with(fact.values, measure, number.to_double(value))) or fact
end

function M.value(cube, measure, cell)
  local function outgrows() return measure.aggregate == "sum" and outgrows_by_signs(cube, measure) end
  if places.remembered(cube, measure, "outgrows", outgrows) then
    cell = { groups = cell.groups, facts = lists.map(cell.facts, function(fact) return with_double(fact, measure) end) }
  end
  return aggregated(cube, measure, cell)
end

return M
