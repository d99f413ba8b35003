-- Everything that reduces a list of values to one, as a measure's `aggregate` or as a step's operator.
local formula = require "spec.plain.formula"
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local syntax = require "spec.plain.syntax"

local M = {}

local BUILT_IN = {}

function BUILT_IN.sum(values) return number.fold(number.add, values) end

function BUILT_IN.min(values) return number.fold(number.min, values) end

function BUILT_IN.max(values) return number.fold(number.max, values) end

function BUILT_IN.count(values) return number.whole(#values) end

function BUILT_IN.avg(values) return number.divide(BUILT_IN.sum(values), number.whole(#values)) end

function BUILT_IN.any(values) return formula.to_number(#lists.filter(values, number.is_zero) < #values) end

function BUILT_IN.all(values) return formula.to_number(#lists.filter(values, number.is_zero) == 0) end

local function floats_of(values)
  return lists.map(values, function(value) return number.to_double(value).float end)
end

local function magnitude_of(values) return BUILT_IN.sum(lists.map(values, number.to_double)).magnitude end

function BUILT_IN.percentile(values, options)
  local sorted = floats_of(values)
  table.sort(sorted)
  local place = 1 + options.fraction * (#sorted - 1)
  local below, above = sorted[math.floor(place)], sorted[math.ceil(place)]
  return number.inexact(below + (above - below) * (place % 1), magnitude_of(values))
end

function BUILT_IN.median(values) return BUILT_IN.percentile(values, { fraction = 0.5 }) end

function BUILT_IN.mode(values)
  local best, most
  for i, value in ipairs(values) do
    local count = 0
    for j, other in ipairs(values) do
      count = count + ((i == j or number.compare(value, other) == 0) and 1 or 0)
    end
    if not best or count > most or count == most and number.less(value, best) then
      best, most = value, count
    end
  end
  return number.to_double(best)
end

function BUILT_IN.stddev(values)
  local mean, squares = BUILT_IN.avg(values).float, 0
  for _, value in ipairs(floats_of(values)) do
    squares = squares + (value - mean) ^ 2
  end
  return number.inexact(math.sqrt(squares / (#values - 1)), magnitude_of(values))
end

local function by_formula(text, values)
  local function reduce(name, argument)
    local results = {}
    for _, x in ipairs(values) do
      results[#results + 1] = formula.to_number(formula.evaluate(argument, {
        read = function() return x end,
      }))
    end
    return BUILT_IN[name](results)
  end
  local result = formula.to_number(formula.evaluate(syntax.parse(text), { reduce = reduce }))
  return result and number.to_double(result)
end

---@param values table[] at least one
---@param options { fraction: number? }
function M.apply(workspace, name, values, options)
  local definition = workspace.aggregators[name]
  if not definition then
    return BUILT_IN[name](values, options)
  elseif type(definition) == "string" then
    return by_formula(definition, values)
  end
  local result = definition(floats_of(values))
  return result and number.inexact(result + 0.0, magnitude_of(values))
end

return M
