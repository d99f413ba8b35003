local cuboid = require "cuboid"
local distributions = require "cuboid.stdlib.distributions"
local refusals = require "spec.fixtures.refusals"

local PRICE, UNITS = { measure = "price" }, { measure = "units" }

local ws, shop

-- Revenue is 100 * 2 + 200 * 4 = 1000, and profit 400.
local function open_shop()
  ws = cuboid.open()
  ws:dimension("item", { members = { "tea", "rice" } })
  shop = ws:cube("shop", { dimensions = "item", measures = { "units", "price", "rent" } })
  shop:load { { item = "tea", units = 100, price = 2, rent = 600 }, { item = "rice", units = 200, price = 4 } }
  shop:model "revenue = units * price\nprofit = revenue - rent"
end

local function on_profit(options)
  options.cube, options.measure = options.cube or shop, options.measure or "profit"
  return options
end

local function refused(name, options, ...)
  refusals.of_call(ws, function() cuboid[name](on_profit(options)) end, ...)
end

describe("goal_seek", function()
  before_each(open_shop)

  local function seek(options) return cuboid.goal_seek(on_profit(options)) end

  it("finds a factor or a value, and writes nothing", function()
    local before = shop:facts({}):records()
    assert.near(0.6, seek { target = 0, scale = PRICE }, 1e-9)
    assert.near(1001, seek { target = 200400, scale = { measure = "price", where = { item = "tea" } } }, 1e-6)
    assert.near(-3, seek { target = -100, set = { measure = "price", where = { item = "tea" } } }, 1e-9)
    assert.equal(1, seek { target = 400, scale = PRICE })
    assert.same(before, shop:facts({}):records())
  end)

  it("works in a scenario, and on an input in another cube", function()
    local taxes = ws:cube("taxes", { dimensions = "item", measures = "rate" })
    taxes:load { { item = "tea", rate = 0.1 }, { item = "rice", rate = 0.1 } }
    shop:calc("tax", "revenue * taxes.rate", { at = "leaves" })
    local cubes = ws:scenario("busy").cubes
    cubes.shop:scale("units", {}, 2)
    assert.near(0.3, seek { cube = cubes.shop, target = 0, scale = PRICE }, 1e-9)
    local rate = { cube = cubes.taxes, measure = "rate" }
    assert.near(1.5, seek { cube = cubes.shop, measure = "tax", target = 300, scale = rate }, 1e-9)
    assert.same({ 200, 100 }, { cubes.shop:get("tax", {}), shop:get("tax", {}) })
  end)

  it("solves a curve, within `between` if given", function()
    shop:calc("hump", "price * (20 - price)", { at = "totals" })
    assert.near(7 / 6, seek { measure = "hump", target = 91, scale = PRICE }, 1e-8)
    assert.near(13 / 6, seek { measure = "hump", target = 91, scale = PRICE, between = { 2, 5 } }, 1e-8)
  end)

  it("says when there is no solution, and takes no jump or pole for one", function()
    shop:calc("step", "if price > 7 then 10 else 0")
    shop:calc("pole", "1 / (price - 7)")
    shop:calc("never", "if price < 0 then 1")
    refused("goal_seek", { target = -700, scale = PRICE }, "no solution", "closest was -600, at 0")
    refused("goal_seek", { target = 0, scale = PRICE, between = { 1, 2 } }, "no factor from 1 to 2")
    refused("goal_seek", { measure = "step", target = 5, scale = PRICE }, "no solution")
    refused("goal_seek", { measure = "pole", target = 0, scale = PRICE, between = { 0, 3 } }, "no solution")
    refused("goal_seek", { measure = "never", target = 1, scale = PRICE }, "always empty")
  end)

  it("refuses bad input", function()
    refused("goal_seek", { scale = PRICE }, '"target"')
    refused("goal_seek", { target = 1 }, '"scale" or "set"')
    refused("goal_seek", { target = 1, scale = PRICE, cube = "shop" }, 'needs a "cube"')
    refused("goal_seek", { target = 1, scale = { measure = "prize" } }, 'did you mean "price"')
    refused("goal_seek", { target = 1, scale = { measure = "revenue" } }, "revenue")
    refused("goal_seek", { target = 1, scale = PRICE, between = { 2, 1 } }, "lower first")
  end)
end)

describe("sensitivity", function()
  before_each(open_shop)

  it("varies one input, in the order given", function()
    local grid = cuboid.sensitivity(on_profit { rows = { scale = PRICE, values = { 1.1, 0.5 } } })
    assert.equal("price factor,profit\n1.1,500\n0.5,-100\n", grid:csv())
  end)

  it("crosses two, and writes nothing", function()
    local grid = cuboid.sensitivity(on_profit {
      rows = { scale = UNITS, values = { 1, 2 } },
      columns = { set = { measure = "price", where = { item = "tea" } }, values = { 3, 5 }, name = "tea" },
    })
    assert.equal("units factor,tea,profit\n1,3,500\n1,5,700\n2,3,1600\n2,5,2000\n", grid:csv())
    assert.equal(400, shop:get("profit", {}))
  end)

  it("keeps an empty result in its place", function()
    shop:calc("cover", "rent / revenue")
    local grid = cuboid.sensitivity(on_profit { measure = "cover", rows = { scale = PRICE, values = { 0, 1 } } })
    assert.equal("price factor,cover\n0,\n1,0.6\n", grid:csv())
  end)

  it("refuses bad input", function()
    local side = { scale = PRICE, values = { 1 } }
    refused("sensitivity", {}, '"rows"')
    refused("sensitivity", { rows = { scale = PRICE } }, '"values"')
    refused("sensitivity", { rows = { scale = PRICE, values = { 1, 1.0 } } }, "twice")
    refused("sensitivity", { rows = side, columns = side }, '"name"')
  end)
end)

describe("monte_carlo", function()
  before_each(open_shop)

  local function simulate(input, trials, seed)
    input.scale = PRICE
    return cuboid.monte_carlo(on_profit { inputs = { input }, trials = trials, seed = seed })
  end

  it("draws SplitMix64's reference stream", function()
    local uniform = distributions.generator(1234567)
    assert.near(6457827717110365317 / 2 ^ 64, uniform(), 1e-15)
    assert.near(3203168211198807973 / 2 ^ 64, uniform(), 1e-15)
  end)

  it("draws each distribution with its own mean and variance", function()
    for _, case in ipairs {
      { { normal = { 3, 2 } }, 3, 4 },
      { { lognormal = { 0, 0.5 } }, math.exp(0.125), (math.exp(0.25) - 1) * math.exp(0.25) },
      { { uniform = { 2, 8 } }, 5, 3 },
      { { triangular = { 0, 3, 9 } }, 4, 3.5 },
      { { choice = { 1, 2, 6 } }, 3, 14 / 3 },
    } do
      local draw, uniform, sum, squares = distributions.sampler(case[1], "a test"), distributions.generator(7), 0, 0
      for _ = 1, 40000 do
        local value = draw(uniform)
        sum, squares = sum + value, squares + (value - case[2]) ^ 2
      end
      assert.near(case[2], sum / 40000, 0.02 * math.sqrt(case[3]))
      assert.near(case[3], squares / 40000, 0.05 * case[3])
    end
  end)

  it("describes the results, and writes nothing", function()
    local result = simulate({ normal = { 1, 0.1 } }, 2000)
    assert.near(400, result.mean, 8)
    assert.near(100, result.stddev, 6)
    assert.near(400 - 164.5, result:percentile(0.05), 16)
    assert.near(0.1587, result:chance_below(300), 0.03)
    assert.equal(400, shop:get("profit", {}))
  end)

  it("interpolates percentiles", function()
    local result = simulate({ uniform = { 0, 1 } }, 3)
    local low, middle, high = table.unpack(result.values)
    assert.same({ low, middle, high }, { result:percentile(0), result:percentile(0.5), result:percentile(1) })
    assert.near((middle + high) / 2, result:percentile(0.75), 1e-9)
  end)

  it("repeats for a seed, and leaves math.random alone", function()
    math.randomseed(5)
    local expected = math.random(0)
    math.randomseed(5)
    local first = simulate({ uniform = { 0, 1 } }, 5, 42).values
    assert.equal(expected, math.random(0))
    assert.same(first, simulate({ uniform = { 0, 1 } }, 5, 42).values)
    assert.are_not.same(first, simulate({ uniform = { 0, 1 } }, 5, 43).values)
  end)

  it("refuses bad input", function()
    shop:calc("cover", "rent / revenue")
    refused("monte_carlo", {}, '"inputs"')
    refused("monte_carlo", { inputs = { { scale = PRICE } } }, "input 1", "one distribution")
    refused("monte_carlo", { inputs = { { scale = PRICE, normal = { 1, -1 } } } }, "stddev")
    refused("monte_carlo", { inputs = { { scale = PRICE, triangular = { 1, 3, 2 } } } }, "in that order")
    refused("monte_carlo", { inputs = { { scale = PRICE, choice = { 1 } } }, trials = 1 }, '"trials"')
    refused("monte_carlo", { measure = "cover", inputs = { { scale = PRICE, choice = { 0 } } } }, "empty in trial 1")
    local result = simulate({ choice = { 1 } }, 2)
    refusals.of_call(ws, function() result:percentile(95) end, "from 0 to 1")
  end)
end)
