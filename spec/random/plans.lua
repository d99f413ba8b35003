-- Random aggregation plans, and the aggregates beyond SQL's five.
local features = require "spec.random.features"
local lists = require "spec.plain.lists"
local selections = require "spec.random.selections"

local M = {}

---Lua source, because a function has to appear in a script that reproduces a failure.
M.AGGREGATORS = {
  { name = "rms", source = '"sqrt(sum(x * x) / count(x))"' },
  { name = "midrange", source = '"(min(x) + max(x)) / 2"' },
  { name = "mean_size", source = '"avg(abs(x))"' },
  { name = "runner_up", source = "function(values) table.sort(values) return values[#values - 1] end" },
}

local NAMES = lists.join({ "median", "percentile", "mode", "stddev", "any", "all" }, lists.pluck(M.AGGREGATORS, "name"))

local function fraction_for(dice, name) return name == "percentile" and dice:pick { 0, 0.25, 0.9, 1 } or nil end

function M.aggregate(dice, measure_name)
  local name = dice:pick(NAMES)
  return { measure_name, aggregate = name, fraction = fraction_for(dice, name) }
end

local function weight_for(dice, view, measure_names)
  local sizes = lists.filter(lists.pluck(view.fields, "name"), function(name) return name == view.name .. ".size" end)
  return dice:pick(lists.join(measure_names, sizes))
end

local function new_step(dice, view, measure_names)
  local operator = dice:pick { "sum", "scaled_sum", "avg", "avg", "avg", "first", "last", "last", "min", "max", "none" }
  if features.aggregators and dice:chance(20) then
    local name = dice:pick(NAMES)
    return { view.name, name, fraction = fraction_for(dice, name) }
  end
  local step, sees_order = { view.name, operator }, operator == "avg" or operator == "first" or operator == "last"
  if operator == "scaled_sum" or (sees_order or operator == "sum") and dice:chance(35) then
    step.weight = weight_for(dice, view, measure_names)
  end
  step[2] = operator == "scaled_sum" and not step.weight and "sum" or operator
  step.hierarchical = sees_order and dice:chance(30) or nil
  step.stepwise = sees_order and not step.weight and dice:chance(25) or nil
  return step
end

---A step's `where` names dimensions that roll up later, by names that stay good when members move.
local function step_where(dice, later_views)
  local view = dice:pick(later_views)
  local member = view and dice:pick(view.members)
  local field = member and dice:pick(view.fields)
  if field and field.attribute then return { [field.name] = selections.value(dice, field) } end
  return member and #view.dimension.by_key[member.key] == 1 and { [view.name] = member.key } or nil
end

function M.new(dice, cube_views, measure_names)
  local order = dice:shuffled(cube_views)
  local count = dice:between(1, math.min(#order, 3))
  local star_before, steps = dice:chance(30) and dice:between(1, count + 1) or math.huge, {}
  for i = 1, count do
    steps[#steps + 1] = i == star_before and { "*", "sum" } or nil
    local later = table.move(order, i + 1, i >= star_before and count or #order, 1, {})
    for _ = 1, 2 do
      local step = new_step(dice, order[i], measure_names)
      step.where = dice:chance(25) and step_where(dice, later)
      steps[#steps + 1] = step
      if not (step.where and dice:chance(50)) then break end
    end
  end
  steps[#steps + 1] = star_before == count + 1 and { "*", "sum" } or nil
  if #steps == 1 and dice:chance(30) then
    return { [steps[1][1]] = dice:pick { "avg", "first", "last", "min", "max" } }
  end
  return steps
end

---A weight is always an earlier measure, so that none leads back to itself.
function M.add_to(dice, definition, cube_views)
  definition.plan = dice:chance(15) and M.new(dice, cube_views, {})
  local earlier = {}
  for i, measure in ipairs(definition.measures) do
    if (measure.aggregate or "sum") == "sum" and dice:chance(60) then
      measure.plan = definition.plan and dice:chance(30) and {} or M.new(dice, cube_views, earlier)
    end
    earlier[i] = measure[1]
  end
end

return M
