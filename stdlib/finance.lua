---Net present value, internal rate of return and depreciation, with a spreadsheet's conventions.
local check = require "cuboid.schema.check"
local numbers = require "cuboid.schema.numbers"
local root = require "cuboid.stdlib.root"

local M = {}

-- Rates are searched at log(1 + rate) = sinh(step / STEPS_PER_UNIT): finely near zero, and out to a millionfold.
local STEPS_PER_UNIT, LAST_STEP = 200, 665

local LONGEST_LIFE = 1000000

---@param rate any
---@param what string
---@return number
local function rate_of(rate, what)
  if numbers.finite(rate, what) <= -1 then check.fail("%s must be above -1, not %s; 0.08 is 8%%", what, rate) end
  return rate
end

---@param rate number
---@param flows number[]
---@return number
local function present_value(rate, flows)
  local value = 0.0
  for period = #flows, 1, -1 do
    value = (value + flows[period]) / (1 + rate)
  end
  return value
end

---@param rate number
---@param flows number[]
---@return number
local function future_value(rate, flows)
  local value = 0.0
  for _, flow in ipairs(flows) do
    value = value * (1 + rate) + flow
  end
  return value
end

---@param rate number for one period
---@param flows number[] the first is one period away
---@return number
function M.npv(rate, flows)
  return present_value(rate_of(rate, "the rate of npv"), numbers.list(flows, "the cash flows of npv"))
end

---@param flows number[]
---@return number[] rates ascending
local function break_even_rates(flows)
  -- The two values have the same sign, and each would overflow on the other's side of zero.
  local function value(rate) return (rate < 0 and future_value or present_value)(rate, flows) end
  local rates, low, low_value = {}, nil, 0.0
  for step = -LAST_STEP, LAST_STEP do
    local stretch = math.exp(step / STEPS_PER_UNIT)
    local high = math.exp((stretch - 1 / stretch) / 2) - 1
    local high_value = value(high)
    local found = low and root.between(value, low, low_value, high, high_value, 0)
    if found and found ~= rates[#rates] then table.insert(rates, found) end
    low, low_value = high, high_value
  end
  return rates
end

---Zeros at either end move no root, but many of them would round the value itself to zero.
---@param flows number[]
---@return number[]
local function trimmed(flows)
  local first, last = 1, #flows
  while flows[first] == 0 do
    first = first + 1
  end
  while flows[last] == 0 do
    last = last - 1
  end
  return table.move(flows, first, last, 1, {})
end

---@param flows number[]
---@param guess number? chooses among several rates
---@return number rate for one period
function M.irr(flows, guess)
  flows = trimmed(numbers.list(flows, "the cash flows of irr"))
  if guess ~= nil then rate_of(guess, "the guess of irr") end
  local rates = #flows > 0 and break_even_rates(flows) or {}
  if #rates == 0 then
    check.fail "irr found no rate at which the cash flows are worth zero; payments must be negative, receipts positive"
  end
  if #rates > 1 and not guess then
    local message = "the cash flows of irr have %d rates of return, from %.6g to %.6g; pass a guess to take the nearest"
    check.fail(message, #rates, rates[1], rates[#rates])
  end
  table.sort(rates, function(a, b) return math.abs(a - (guess or 0)) < math.abs(b - (guess or 0)) end)
  return rates[1]
end

---@class cuboid.Asset
---@field cost number
---@field salvage number
---@field life integer
---@field factor number

---@type table<string, fun(asset: cuboid.Asset, period: integer, book_value: number): number>
local CHARGES = {
  straight_line = function(asset) return (asset.cost - asset.salvage) / asset.life end,
  sum_of_years = function(asset, period)
    return (asset.cost - asset.salvage) / (asset.life * (asset.life + 1) / 2) * (asset.life - period + 1)
  end,
  declining = function(asset, _, book_value)
    return math.max(math.min(book_value * asset.factor / asset.life, book_value - asset.salvage), 0.0)
  end,
}

local DEPRECIATION = { cost = "number", salvage = "number", life = "integer", method = "string", factor = "number" }

---@param options table
---@return number[] charges one for each period of the life
function M.depreciation(options)
  options = check.options(options, DEPRECIATION, "depreciation")
  local method = check.choice(options.method or "straight_line", check.sorted_keys(CHARGES), '"method" of depreciation')
  if options.factor and method ~= "declining" then check.fail 'depreciation takes a "factor" only with "declining"' end
  local cost = numbers.within(options.cost, 0, math.huge, '"cost" of depreciation')
  local asset = {
    cost = cost,
    salvage = numbers.within(options.salvage or 0, 0, cost, '"salvage" of depreciation'),
    life = numbers.whole(options.life, 1, LONGEST_LIFE, '"life" of depreciation'),
    factor = numbers.within(options.factor or 2, 0, math.huge, '"factor" of depreciation'),
  }
  local charges, book_value = {}, cost + 0.0
  for period = 1, asset.life do
    charges[period] = CHARGES[method](asset, period, book_value)
    book_value = book_value - charges[period]
  end
  return charges
end

return M
