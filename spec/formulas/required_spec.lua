local cuboid = require "cuboid"

-- January has both rates; February has an amount and no rate at all.
local function ledger(required)
  local ws = cuboid.open()
  ws:calendar("time", { from = "2024-01-01", to = "2024-02-29", grain = "month" })
  ws:dimension("currency", { members = { "GBP", "EUR" } })
  ws:dimension("firm", { source = { { firm = "UK", currency = "GBP" } }, levels = "firm", attributes = "currency" })
  local rates =
    ws:cube("rates", { dimensions = { "time", "currency" }, measures = { { "rate", required = required } } })
  rates:load { { time = "2024-01", currency = "GBP", rate = 2 }, { time = "2024-01", currency = "EUR", rate = 4 } }
  rates:calc("inverse", "1 / rate")
  local cube = ws:cube("ledger", { dimensions = { "time", "firm" }, measures = "amount" })
  cube:load { { time = "2024-01", firm = "UK", amount = 10 }, { time = "2024-02", firm = "UK", amount = 100 } }
  cube:calc("fx", "rates.rate[currency = firm.currency]", { at = "leaves" })
  return cube
end

describe("a required rate", function()
  for way, case in pairs {
    ["directly"] = { 20, "amount * rates.rate[currency = firm.currency]" },
    ["in a cross rate"] = { 5, 'amount * rates.rate[currency = firm.currency] / rates.rate[currency = "EUR"]' },
    ["through another formula"] = { 20, "amount * fx" },
    ["through a formula of its own cube"] = { 5, "amount * rates.inverse[currency = firm.currency]" },
    ["through a window"] = { 20, 'amount * moving(fx, 1, "avg")' },
    ["by a Lua function"] = { 20, function(amount, fx) return amount and fx and amount * fx end },
  } do
    it("is missed where it is read " .. way, function()
      local cube = ledger(true)
      cube:calc("home", case[2], { at = "leaves" })
      assert.equal(case[1], cube:get("home", { time = "2024-01" }))
      assert.matches('required but has no value at time.* = "2024%-02"', select(2, pcall(cube.get, cube, "home", {})))
    end)
  end

  it("is not missed where the result does not depend on it", function()
    local cube = ledger(true)
    cube:calc("home", "if amount > 50 then amount else amount * fx", { at = "leaves" })
    assert.equal(120, cube:get("home", {}))
  end)

  it("is the one named, and not another in a branch that the cell does not take", function()
    local cube = ledger(true)
    cube:calc("other", "fx * 1", { at = "leaves", required = true })
    cube:calc("spare", "fx * 2", { at = "leaves", required = true })
    cube:calc("home", "if amount < 0 then amount * spare else amount * other", { at = "leaves" })
    assert.matches('needs measure "other"', select(2, pcall(cube.get, cube, "home", {})))
  end)
end)

describe("convert", function()
  local RATE = "rates.rate[currency = firm.currency]"

  for way, case in pairs {
    ["another cube's"] = { 20, "convert(amount, RATE)" },
    ["a cross rate"] = { 5, 'convert(amount, RATE / rates.rate[currency = "EUR"])' },
    ["a sum of rates"] = { 60, 'convert(amount, RATE + rates.rate[currency = "EUR"])' },
    ["a measure"] = { 20, "convert(amount, fx)" },
    ["an average"] = { 20, 'convert(amount, moving(fx, 1, "avg"))' },
    ["one of two"] = { 10, "convert(convert(amount, 0.5), RATE)" },
    ["beside the bare product"] = { 40, "amount * RATE + convert(amount, RATE)" },
    ["in a function"] = { 20, "at_rate(amount, RATE)" },
    ["under a window"] = { 20, "moving(convert(amount, fx), 1)" },
  } do
    it("fails for want of a rate that is " .. way, function()
      local cube = ledger()
      cube.workspace.handle:func("at_rate", { "x", "r", formula = "convert(x, r)" })
      cube:calc("home", (case[2]:gsub("RATE", RATE)), { at = "leaves" })
      assert.equal(case[1], cube:get("home", { time = "2024-01" }))
      assert.error_matches(function() cube:get("home", {}) end, 'needs the rate.* no value at time.* = "2024%-02"')
    end)
  end

  it("takes a rate's fallback, and needs none where there is no amount", function()
    local cube = ledger()
    cube:calc("home", ("convert(amount, %s or 3)"):format(RATE), { at = "leaves" })
    assert.equal(320, cube:get("home", {}))
    cube:calc("home", ("convert(amount, %s)"):format(RATE), { at = "leaves" })
    cube:set("amount", { time = "2024-02", firm = "UK" }, nil)
    assert.equal(20, cube:get("home", {}))
  end)

  it("must say where it is calculated, and takes two arguments", function()
    local cube = ledger()
    assert.error_matches(function() cube:calc("home", "convert(amount, fx)") end, 'at = "leaves"')
    assert.error_matches(function() cube:calc("home", "convert(amount)") end, "an amount and a rate")
  end)
end)
