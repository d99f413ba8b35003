-- Unless a case says otherwise, the figures are the worked examples of Microsoft's Excel documentation for NPV, IRR,
-- SLN, SYD and DDB, as the test suites of open spreadsheet libraries quote them.
local cuboid = require "cuboid"
local refusals = require "spec.fixtures.refusals"

local function refused(action, ...) refusals.of_call(cuboid.open(), action, ...) end

describe("npv", function()
  it("gives the published figures", function()
    assert.near(1188.44, cuboid.npv(0.1, { -10000, 3000, 4200, 6800 }), 0.005)
    assert.near(1922.06, cuboid.npv(0.08, { 8000, 9200, 10000, 12000, 14500 }) - 40000, 0.005)
  end)

  it("refuses bad input", function()
    refused(function() cuboid.npv(-1, { 1 }) end, "above -1")
    refused(function() cuboid.npv({ 1 }, 0.1) end, "the rate of npv", "a table")
    refused(function() cuboid.npv(0.1, { 1, nil, 3 }) end, "no gaps")
    refused(function() cuboid.npv(0.1, { 1, 0 / 0 }) end, "item 2", "finite")
  end)
end)

describe("irr", function()
  it("gives the published figures", function()
    assert.near(0.086630948, cuboid.irr { -70000, 12000, 15000, 18000, 21000, 26000 }, 1e-9)
    assert.near(-0.021244848, cuboid.irr { -70000, 12000, 15000, 18000, 21000 }, 1e-9)
    assert.near(-0.443506941, cuboid.irr { -70000, 12000, 15000 }, 1e-9)
  end)

  it("gives the figure on numpy-financial's front page", function()
    local flows = { -250000, 100000, 150000, 200000, 250000, 300000 }
    assert.near(0.5672303344358536, cuboid.irr(flows), 1e-12)
  end)

  it("finds a rate of zero, and that of a long loan that starts late", function()
    assert.equal(0, cuboid.irr { -100, 40, 60 })
    local flows = {}
    for month = 1, 460 do
      flows[month] = month < 100 and 0 or month == 100 and -1000 or 5 / (1 - 1.005 ^ -360)
    end
    assert.near(0.005, cuboid.irr(flows), 1e-12)
  end)

  it("needs a guess to choose among several rates", function()
    local flows = { -100, 230, -132 }
    refused(function() cuboid.irr(flows) end, "2 rates", "0.1 to 0.2", "guess")
    assert.near(0.1, cuboid.irr(flows, 0), 1e-12)
    assert.near(0.2, cuboid.irr(flows, 0.3), 1e-12)
  end)

  it("says when there is no rate", function()
    refused(function() cuboid.irr { 1, 2 } end, "no rate")
    refused(function() cuboid.irr { 0, 0 } end, "no rate")
    refused(function() cuboid.irr { -100, 100, -100 } end, "no rate")
  end)
end)

describe("depreciation", function()
  it("gives the published figures", function()
    assert.equal(2250, cuboid.depreciation({ cost = 30000, salvage = 7500, life = 10 })[4])
    local digits = cuboid.depreciation { cost = 30000, salvage = 7500, life = 10, method = "sum_of_years" }
    assert.near(4090.91, digits[1], 0.005)
    assert.near(digits[1] / 10, digits[10], 1e-9)

    local function declining(life, factor)
      return cuboid.depreciation { cost = 2400, salvage = 300, life = life, method = "declining", factor = factor }
    end
    assert.near(1.3150685, declining(3650)[1], 1e-7)
    assert.equal(40, declining(120)[1])
    assert.equal(480, declining(10)[1])
    assert.equal(306, declining(10, 1.5)[2])
    assert.near(22.1225472, declining(10)[10], 1e-7)
  end)

  it(
    "stops at the salvage value",
    function()
      assert.same(
        { 500, 100, 0, 0 },
        cuboid.depreciation { cost = 1000, salvage = 400, life = 4, method = "declining" }
      )
    end
  )

  it("refuses bad input", function()
    refused(function() cuboid.depreciation { life = 5 } end, '"cost"')
    refused(function() cuboid.depreciation { cost = 5, life = 0 } end, '"life"', "from 1")
    refused(function() cuboid.depreciation { cost = 5, life = 2.5 } end, "whole number")
    refused(function() cuboid.depreciation { cost = 5, salvage = 6, life = 2 } end, '"salvage"', "from 0 to 5")
    refused(function() cuboid.depreciation { cost = 5, life = 2, method = "declinig" } end, 'mean "declining"')
    refused(function() cuboid.depreciation { cost = 5, life = 2, factor = 3 } end, "only with")
  end)
end)
