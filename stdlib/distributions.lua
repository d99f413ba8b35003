---Seeded random numbers, apart from `math.random` and its state.
local check = require "cuboid.schema.check"
local numbers = require "cuboid.schema.numbers"

local M = {}

---@alias cuboid.Uniform fun(): number between 0 and 1, and never either

---SplitMix64, by Steele, Lea and Flood.
---@param seed integer
---@return cuboid.Uniform
function M.generator(seed)
  local state = seed
  return function()
    state = state + 0x9e3779b97f4a7c15
    local bits = (state ~ state >> 30) * 0xbf58476d1ce4e5b9
    bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
    return (((bits ~ bits >> 31) >> 12) + 0.5) / 2 ^ 52
  end
end

---The Box-Muller transform.
---@param uniform cuboid.Uniform
---@param mean number
---@param stddev number
---@return number
local function normal(uniform, mean, stddev)
  local radius = math.sqrt(-2 * math.log(uniform()))
  return mean + stddev * radius * math.cos(2 * math.pi * uniform())
end

---@param uniform cuboid.Uniform
---@param low number
---@param likeliest number
---@param high number
---@return number
local function triangular(uniform, low, likeliest, high)
  local share, width = uniform(), high - low
  if share * width < likeliest - low then return low + math.sqrt(share * width * (likeliest - low)) end
  return high - math.sqrt((1 - share) * width * (high - likeliest))
end

---@param parameters number[]
---@return boolean
local function has_spread(parameters) return #parameters == 2 and parameters[2] >= 0 end

---@type table<string, { takes: string, accepts: (fun(given: number[]): boolean), draw: function }>
local KINDS = {
  normal = {
    takes = "{ mean, stddev }, with no negative stddev",
    accepts = has_spread,
    draw = function(uniform, given) return normal(uniform, given[1], given[2]) end,
  },
  lognormal = {
    takes = "{ mean, stddev } of the logarithm, with no negative stddev",
    accepts = has_spread,
    draw = function(uniform, given) return math.exp(normal(uniform, given[1], given[2])) end,
  },
  uniform = {
    takes = "{ low, high }, in that order",
    accepts = function(given) return #given == 2 and given[1] <= given[2] end,
    draw = function(uniform, given) return given[1] + uniform() * (given[2] - given[1]) end,
  },
  triangular = {
    takes = "{ low, likeliest, high }, in that order",
    accepts = function(given) return #given == 3 and given[1] <= given[2] and given[2] <= given[3] end,
    draw = function(uniform, given) return triangular(uniform, given[1], given[2], given[3]) end,
  },
  choice = {
    takes = "a list of values",
    accepts = function(given) return #given > 0 end,
    draw = function(uniform, given) return given[math.ceil(uniform() * #given)] end,
  },
}

M.NAMES = check.sorted_keys(KINDS)

---@param options table that names one distribution, with its parameters
---@param owner string
---@return fun(uniform: cuboid.Uniform): number draw
function M.sampler(options, owner)
  local named = {}
  for _, name in ipairs(M.NAMES) do
    if options[name] then table.insert(named, name) end
  end
  if #named ~= 1 then check.fail("%s needs exactly one distribution; %s", owner, check.suggest(nil, M.NAMES)) end
  local kind, what = KINDS[named[1]], ('"%s" in %s'):format(named[1], owner)
  local given = numbers.list(options[named[1]], what)
  if not kind.accepts(given) then check.fail("%s must be %s", what, kind.takes) end
  return function(uniform) return kind.draw(uniform, given) end
end

return M
