---`cuboid.monte_carlo`: the distribution of a cell when its inputs are drawn at random.
local check = require "cuboid.schema.check"
local distributions = require "cuboid.stdlib.distributions"
local experiment = require "cuboid.stdlib.experiment"
local numbers = require "cuboid.schema.numbers"

local M = {}

local DEFAULT_TRIALS, MOST_TRIALS = 1000, 10000000

local OPTIONS =
  { cube = "any", measure = "string", where = "table", inputs = "table", trials = "integer", seed = "integer" }

local INPUT = { scale = "table", set = "table" }
for _, name in ipairs(distributions.NAMES) do
  INPUT[name] = "table"
end

---@class cuboid.Simulation
---@field measure string
---@field values number[] each trial's result, ascending
---@field mean number
---@field stddev number of the sample
local Simulation = {}

local metatable = { __name = "cuboid.simulation", __index = Simulation }

---@param simulation any
---@param method string
---@return number[]
local function values_of(simulation, method)
  if getmetatable(simulation) ~= metatable then check.fail("call it with a colon, as simulation:%s(...)", method) end
  return simulation.values
end

---Interpolates between the two nearest results.
---@param fraction number from 0 to 1
---@return number
function Simulation:percentile(fraction)
  local values = values_of(self, "percentile")
  local place = 1 + numbers.within(fraction, 0, 1, "the fraction of a percentile") * (#values - 1)
  local below, above = values[math.floor(place)], values[math.ceil(place)]
  return below + (above - below) * (place % 1)
end

---@param limit number
---@return number share of the trials
function Simulation:chance_below(limit)
  local values, count = values_of(self, "chance_below"), 0
  numbers.finite(limit, "the limit of chance_below")
  while count < #values and values[count + 1] < limit do
    count = count + 1
  end
  return count / #values
end

---@param simulation cuboid.Simulation
---@return string
function metatable.__tostring(simulation)
  return ("%s in %d trials: mean %.6g, stddev %.6g; 5%% %.6g, median %.6g, 95%% %.6g"):format(
    simulation.measure,
    #simulation.values,
    simulation.mean,
    simulation.stddev,
    simulation:percentile(0.05),
    simulation:percentile(0.5),
    simulation:percentile(0.95)
  )
end

---@param measure string
---@param values number[]
---@return cuboid.Simulation
local function summarize(measure, values)
  table.sort(values)
  local sum, squares = 0.0, 0.0
  for _, value in ipairs(values) do
    sum = sum + value
  end
  local mean = sum / #values
  for _, value in ipairs(values) do
    squares = squares + (value - mean) ^ 2
  end
  local stddev = math.sqrt(squares / (#values - 1))
  return setmetatable({ measure = measure, values = values, mean = mean, stddev = stddev }, metatable)
end

---Writes nothing.
---@param options table
---@return cuboid.Simulation
function M.monte_carlo(options)
  options = check.options(options, OPTIONS, "monte_carlo")
  local output = experiment.cell(options, "monte_carlo")
  local trials = numbers.whole(options.trials or DEFAULT_TRIALS, 2, MOST_TRIALS, '"trials" of monte_carlo')
  local inputs, samplers = {}, {}
  for i, given in ipairs(check.list(options.inputs, '"inputs" of monte_carlo')) do
    local owner = ("input %d of monte_carlo"):format(i)
    inputs[i] = experiment.input(check.options(given, INPUT, owner), output, owner)
    samplers[i] = distributions.sampler(given, owner)
  end
  if #inputs == 0 then
    check.fail 'monte_carlo needs "inputs", such as { { scale = { measure = "price" }, normal = { 1, 0.1 } } }'
  end

  local uniform, values, amounts = distributions.generator(math.floor(options.seed or 1)), {}, {}
  for trial = 1, trials do
    for i, draw in ipairs(samplers) do
      amounts[i] = draw(uniform)
    end
    values[trial] = experiment.run(output, inputs, amounts)
    if not values[trial] then
      local message = "%s is empty in trial %d of monte_carlo, which drew %s; give its formula a value there"
      check.fail(message, check.quote(output.measure), trial, table.concat(amounts, ", "))
    end
  end
  return summarize(output.measure, values)
end

return M
