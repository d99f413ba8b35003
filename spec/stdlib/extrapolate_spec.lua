local cuboid = require "cuboid"
local holt_winters = require "spec.plain.smoothing"
local refusals = require "spec.fixtures.refusals"

-- Quarterly sales from the NIST/SEMATECH e-Handbook of Statistical Methods, 6.4.3.6.
-- stylua: ignore
local SALES = {
  362, 385, 432, 341, 382, 409, 498, 387, 473, 513, 582, 474,
  544, 582, 681, 557, 628, 707, 773, 592, 627, 725, 854, 661,
}

local function refused(action, ...) refusals.of_call(cuboid.open(), action, ...) end

local function all_near(expected, actual, tolerance)
  assert.equal(#expected, #actual)
  for i, value in ipairs(expected) do
    assert.near(value, actual[i], tolerance)
  end
end

local function sampled(first, last, value_in)
  local values = {}
  for period = first, last do
    values[#values + 1] = value_in(period)
  end
  return values
end

describe("extrapolate", function()
  -- The worked examples of Microsoft's Excel documentation, as the tests of open spreadsheet libraries quote them.
  it("gives the published figures for TREND and GROWTH", function()
    local costs = { 133890, 135000, 135790, 137300, 138130, 139100, 139900, 141120, 141890, 143230, 144000, 145290 }
    local line = cuboid.extrapolate(costs, 5, { method = "trend" })
    all_near({ 146171.52, 147189.70, 148207.88, 149226.06, 150244.24 }, line, 0.005)
    local curve = cuboid.extrapolate({ 33100, 47300, 69000, 102000, 150000, 220000 }, 2, { method = "growth" })
    all_near({ 320196.7184, 468536.0542 }, curve, 0.0001)
  end)

  -- Telecom Italia's JEMMA publishes these forecasts, a year ahead, in its class TripleExponentialSmoothing. It starts
  -- from the handbook's trend and indices, and smooths the first year's last two quarters without a season.
  it("smooths as a plain model does, which gives published Holt-Winters figures for NIST's data", function()
    local smoothing = { level = 0.5, trend = 0.6, season = 0.4 }
    local level, trend, indices = SALES[1], (382 + 409 + 498 + 387 - 362 - 385 - 432 - 341) / 16, { 0, 0, 0, 0 }
    for quarter = 3, 4 do
      local next_level = 0.5 * SALES[quarter] + 0.5 * (level + trend)
      level, trend = next_level, 0.6 * (next_level - level) + 0.4 * trend
    end
    for before = 0, 20, 4 do
      local mean = (SALES[before + 1] + SALES[before + 2] + SALES[before + 3] + SALES[before + 4]) / 4
      for quarter = 1, 4 do
        indices[quarter] = indices[quarter] + SALES[before + quarter] / mean / 6
      end
    end
    local start = { level = level, trend = trend, indices = indices, multiplies = true }
    local forecasts = sampled(
      21,
      24,
      function(last) return holt_winters.smooth(start, table.move(SALES, 5, last, 1, {}), smoothing, 4)[4] end
    )
    all_near({ 599.1184450128665, 733.227872348479, 949.0708357438998, 748.6618488792186 }, forecasts, 1e-9)
    for _, shift in ipairs { 0, -500 } do
      local values = sampled(1, #SALES - 1, function(period) return SALES[period] + shift end)
      local expected = holt_winters.smooth(holt_winters.start(values, 4, shift == 0), values, smoothing, 6)
      local options = { method = "holt_winters", season = 4, smoothing = smoothing }
      all_near(expected, cuboid.extrapolate(values, 6, options), 1e-9)
    end
  end)

  it("continues a line plus a season exactly, through zero and from the middle of a season", function()
    local function value_in(period) return 3 * period - 20 + ({ 5, -1, -6, 2 })[period % 4 + 1] end
    local forecasts, method = cuboid.extrapolate(sampled(1, 14, value_in), 6, { season = 4 })
    assert.equal("holt_winters", method)
    all_near(sampled(15, 20, value_in), forecasts, 1e-9)
  end)

  it("fits weights that follow a change of level, unless it is given them", function()
    local values, options = { 10, 20, 10, 20, 30, 60, 30, 60, 30, 60, 30, 60 }, { method = "holt_winters", season = 2 }
    all_near({ 30, 60 }, cuboid.extrapolate(values, 2, options), 1)
    options.smoothing = { level = 0, trend = 0, season = 0 }
    all_near({ 10, 20 }, cuboid.extrapolate(values, 2, options), 1e-9)
  end)

  it("chooses by back-test, and the simplest in a tie", function()
    local function chosen(values) return (select(2, cuboid.extrapolate(values, 4, { season = 4 }))) end
    assert.equal("holt_winters", chosen(SALES))
    assert.equal("growth", chosen(sampled(1, 12, function(period) return 1.3 ^ period end)))
    assert.equal("trend", chosen(sampled(1, 12, function() return 0.7 end)))
    assert.same({ { 7, 7 }, "trend", {} }, { cuboid.extrapolate({ 7 }, 2) })
    assert.equal(6, select(3, cuboid.extrapolate({ 1, 2, 3, 10 }, 1)).trend)
  end)

  it(
    "passes over a method that the held-back values rule out",
    function() assert.equal("drift", (select(2, cuboid.extrapolate({ 64, 16, 4, 1, 0 }, 1)))) end
  )

  it("refuses bad input", function()
    refused(function() cuboid.extrapolate({}, 1) end, "one or more numbers")
    refused(function() cuboid.extrapolate { 1, 2 } end, "the count")
    refused(function() cuboid.extrapolate({ 1, 0 }, 1, { method = "growth" }) end, "above zero")
    refused(function() cuboid.extrapolate({ 1, 10 }, 400, { method = "growth" }) end, "finite")
    refused(function() cuboid.extrapolate(SALES, 1, { method = "holt_winters" }) end, '"season"')
    refused(function() cuboid.extrapolate(SALES, 1, { method = "holt_winters", season = 13 }) end, "26 values")
    refused(function() cuboid.extrapolate(SALES, 1, { smoothing = { level = 2 } }) end, '"level"', "from 0 to 1")
  end)

  it("goes on from the last value where a line through them all would jump back", function()
    local values, method =
      cuboid.extrapolate({ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 115, 116, 117, 118, 119, 120 }, 1)
    assert.same({ "drift", 126 }, { method, values[1] })
  end)
end)
