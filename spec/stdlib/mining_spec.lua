local cuboid = require "cuboid"
local lists = require "spec.plain.lists"
local rows = require("spec.fixtures.tables").rows
local showroom = require "spec.fixtures.showroom"

local function cube_of(facts, dimensions, measures)
  local ws = cuboid.open()
  for _, name in ipairs(dimensions) do
    if name == "time" then
      ws:calendar(name, { from = "2021-01-01", to = "2024-12-31", grain = "month" })
    else
      ws:dimension(name, {})
    end
  end
  local cube = ws:cube("c", { dimensions = dimensions, measures = measures })
  cube:load(facts)
  return cube, ws
end

local function normal() return math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random()) end

---Four years of six shops, with a trend, a December peak and 3% of noise. `change` may alter or drop a value.
local function shops(seed, change)
  math.randomseed(seed)
  local facts = {}
  for month = 0, 47 do
    for shop = 1, 6 do
      local time = ("%d-%02d"):format(2021 + month // 12, month % 12 + 1)
      local value = 100 * shop * (1 + month / 100) * (month % 12 == 11 and 1.8 or 1) * (1 + 0.03 * normal())
      value = (change or function(v) return v end)(value, "s" .. shop, time)
      facts[#facts + 1] = value and { time = time, shop = "s" .. shop, v = value }
    end
  end
  return cube_of(facts, { "time", "shop" }, "v")
end

local function unusual(cube, options)
  options.cube, options.measure, options.by, options.time = cube, "v", "shop", "time.month"
  return lists.map(cuboid.anomalies(options):records(), function(r) return r.shop .. " " .. r["time.month"] end)
end

describe("unusual cells", function()
  it("are spikes and dips, not trends or seasons", function()
    local planted = { ["s2 2022-05"] = 1.6, ["s5 2023-12"] = 0.7 }
    local cube = shops(1, function(v, shop, time) return v * (planted[shop .. " " .. time] or 1) end)
    assert.same({ "s2 2022-05", "s5 2023-12" }, unusual(cube, {}))
    local first = cuboid.anomalies({ cube = cube, measure = "v", where = { shop = "s2" }, time = "time.month" })[1]
    assert.near(232, first.expected, 15)
  end)

  it("allow for what all siblings did, unless only the history counts", function()
    local cube = shops(2, function(v, _, time) return time == "2023-04" and v / 2 or v end)
    assert.same({}, unusual(cube, {}))
    assert.equal(6, #unusual(cube, { against = "history" }))
  end)

  it("take no measure from siblings that are at zero", function()
    local opening = { s1 = 0, s2 = 0, s3 = 0.001 }
    local cube = shops(2, function(v, shop, time) return time == "2021-01" and opening[shop] or v end)
    local found = unusual(cube, {})
    table.sort(found)
    assert.same({ "s1 2021-01", "s2 2021-01", "s3 2021-01" }, found)
  end)

  it("include a missing value on request", function()
    local cube = shops(3, function(v, shop, time) return (shop ~= "s3" or time ~= "2022-09") and v or nil end)
    assert.same({}, unusual(cube, {}))
    assert.equal("s3 2022-09", unusual(cube, { zeros = true })[1])
    local by = { "time.year", "shop" }
    local first =
      cuboid.anomalies({ cube = cube, measure = "v", by = by, time = "time.month", zeros = true }):records()[1]
    assert.same({ "s3", "2022-09", 0 }, { first.shop, first["time.month"], first.value })
  end)

  it("do not make the peaks of a growing season unusual too", function()
    for _, factor in ipairs { 0, 0.5 } do
      local cube = shops(5, function(v, shop, time) return shop == "s3" and time == "2023-04" and v * factor or v end)
      assert.same({ "s3 2023-04" }, unusual(cube, { against = "history" }))
    end
  end)

  it("of a series that is mostly zero are judged by its other values", function()
    local function sporadic(v, shop, time) return shop ~= "s1" and v or time:find "%-0[37]$" and v or 0 end
    assert.same({}, unusual(shops(4, sporadic), {}))
    local function with_spike(v, shop, time)
      return sporadic(shop == "s1" and time == "2023-03" and 9 * v or v, shop, time)
    end
    assert.same({ "s1 2023-03" }, unusual(shops(4, with_spike), {}))
  end)

  it("are rare in noise", function()
    local alarms = 0
    for seed = 10, 29 do
      alarms = alarms + #unusual(shops(seed), {})
    end
    assert.is_true(alarms <= 4, alarms)
  end)

  it("stand out among siblings", function()
    local cube = showroom.keyed({ "a", "b", "c", "d", "e", "f", "g" }, { 10, 11, 9, 10, 95, 12, 8 })
    local found = cuboid.anomalies { cube = cube, measure = "v", by = "k" }
    assert.same({ 1, "e", 95 }, { #found, found[1].k, found[1].value })
    assert.near(10, found[1].expected, 0.2)
    cube = showroom.keyed { "a", "b" }
    assert.error_matches(function() cuboid.anomalies { cube = cube, measure = "v", by = "k" } end, "at least 6")
  end)
end)

describe("a change", function()
  local Q1, Q2 = { time = "2024-Q1" }, { time = "2024-Q2" }

  it("is shared among members, largest first", function()
    local options = { cube = showroom.sales(), measure = "cost", from = Q1, to = Q2, by = "shop.city", top = 1 }
    local found = cuboid.drivers(options)
    assert.same({ before = 2550, after = 150, change = -2400, share = 1 }, found[1])
    assert.same({ "Bern", -1300, "(2 others)", -1100 }, {
      found[2]["shop.city"],
      found[2].change,
      found[3]["shop.city"],
      found[3].change,
    })
    options.measure = "margin"
    assert.error_matches(function() cuboid.drivers(options) end, "not the sum of its parts")
  end)

  it("follows a tree's signs, and its parents' own facts", function()
    local options = { cube = showroom.ledger(), measure = "amount", by = "account" }
    options.from, options.to = { year = 2023 }, { year = 2024 }
    local changes = {}
    for _, record in ipairs(cuboid.drivers(options):records()) do
      changes[record.account or "all"] = record.change
    end
    assert.same({ all = 45, Web = 50, Pay = -20, Shop = 10, Rent = 10, Costs = -5 }, changes)
  end)

  it("is traced to its field, also between scenarios", function()
    local cube, ws = shops(4)
    local plan = ws:scenario("plan").cubes.c
    plan:scale("v", { shop = "s4" }, 1.5)
    local first = cuboid.drivers({ cube = cube, measure = "v", from = cube, to = plan })[1]
    assert.equal("s4", first.member)
    assert.near(cube:get("v", { shop = "s4" }) / 2, first.change, 1e-6)
  end)

  it("splits into price, volume and mix", function()
    local facts = rows [[
      time    item units cash
      2024-01 a    10    100
      2024-01 b    10    300
      2024-01 old  5     50
      2024-04 a    10    120
      2024-04 b    30    900
      2024-04 new  1     7 ]]
    local cube = cube_of(facts, { "time", "item" }, { "units", "cash" })
    local found =
      cuboid.price_volume_mix { cube = cube, revenue = "cash", units = "units", by = "item", from = Q1, to = Q2 }
    assert.same({ before = 450, volume = 400, mix = 200, price = 20, new = 7, lost = -50, after = 1027 }, found[1])
    assert.matches("mix: %+200.*lost: %-50.*after: 1,027", found:render("svg", { chart = "waterfall" }))
  end)

  it("is explained in full on random facts", function()
    for seed = 1, 30 do
      math.randomseed(seed)
      local facts, sums = {}, { ["2024-01"] = 0, ["2024-04"] = 0 }
      for i = 1, 20 do
        local time, cash = i % 2 == 0 and "2024-01" or "2024-04", math.random(-500, 9000) / 100
        facts[i], sums[time] =
          { time = time, item = math.random(8), units = math.random(-1, 5), cash = cash }, sums[time] + cash
      end
      local cube = cube_of(facts, { "time", "item" }, { "units", "cash" })
      local options = { cube = cube, revenue = "cash", units = "units", by = "item", from = Q1, to = Q2 }
      local found = cuboid.price_volume_mix(options)
      for _, r in ipairs(found:records()) do
        local effects = (r.volume or 0) + (r.mix or 0) + (r.price or 0) + (r.new or 0) + (r.lost or 0)
        assert.near((r.after or 0) - (r.before or 0), effects, 1e-9)
      end
      local total = cuboid.drivers({ cube = cube, measure = "cash", by = "item", from = Q1, to = Q2, top = 3 })[1]
      assert.near(sums["2024-04"] - sums["2024-01"], total.change, 1e-9)
      assert.near(sums["2024-01"], found[1].before, 1e-9)
    end
  end)
end)

describe("association", function()
  it("has the tails that closed forms give", function()
    for _, x in ipairs { 0.01, 0.7, 3, 40 } do
      assert.near(1 - 2 / math.pi * math.atan(x), cuboid.p_value("t", x, 1), 1e-12)
      assert.near(1 - x / math.sqrt(2 + x * x), cuboid.p_value("t", -x, 2), 1e-12)
      assert.near(1, cuboid.p_value("chi_square", x, 4) / (math.exp(-x / 2) * (1 + x / 2)), 1e-11)
    end
    assert.near(0.05, cuboid.p_value("t", 1.959964, 10000000), 1e-6)
  end)

  it("correlates Anscombe's first set, however large its offset", function()
    local xs = { 10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5 }
    local ys = { 8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68 }
    local facts = { { k = "lone", x = 99 } }
    for i, x in ipairs(xs) do
      facts[i + 1] = { k = i, x = x + 1000000000, y = ys[i], cubed = -x ^ 3, same = 1 }
    end
    local cube = cube_of(facts, { "k" }, { "x", "y", "cubed", "same" })
    local found = cuboid.correlation({ cube = cube, measures = { "x", "y" }, by = "k" })[1]
    assert.near(0.81642, found.correlation, 1e-5)
    assert.near(0.00217, found.p_value, 1e-5)
    assert.equal(11, found.cells)
    found = cuboid.correlation { cube = cube, by = "k", method = "spearman" }
    assert.same({ "x", "cubed", -1 }, { found[1].measure, found[1].with, found[1].correlation })
    assert.is_nil(found[6].correlation)
    assert.equal(9, #cuboid.correlation { cube = cube, measures = { "x", "y", "cubed" }, by = "k", matrix = true })
  end)

  it("correlates a tree's leaves, and not their parent", function()
    local ws = cuboid.open()
    local source = { { id = "all" }, { id = "a", up = "all" }, { id = "b", up = "all" }, { id = "c", up = "all" } }
    ws:dimension("part", { source = source, key = "id", parent = "up" })
    local cube = ws:cube("parts", { dimensions = "part", measures = { "x", "y" } })
    cube:load { { id = "a", x = 1, y = 3 }, { id = "b", x = 2, y = 2 }, { id = "c", x = 3, y = 1 } }
    local found = cuboid.correlation({ cube = cube, by = "part" })[1]
    assert.same({ -1, 3 }, { found.correlation, found.cells })
  end)

  it("tests a table of counts", function()
    local facts = rows [[
      a b n
      p x 30
      p y 10
      q x 20
      q y 20
      r y 20 ]]
    local options = { cube = cube_of(facts, { "a", "b" }, "n"), measure = "n", by = { "a", "b" } }
    local found = cuboid.chi_square(options)[1]
    assert.same({ 30, 2, 0 }, { found.chi_square, found.freedom, found.sparse })
    assert.near(math.exp(-15), found.p_value, 1e-16)
    assert.near(math.sqrt(0.3), found.cramers_v, 1e-12)
    options.cells = true
    assert.same({ a = "r", b = "x", observed = 0, expected = 10, residual = -5 }, cuboid.chi_square(options)[5])
    local ws = cuboid.open()
    ws:dimension("d", { levels = { "a", "b" } })
    options = { cube = ws:cube("nested", { dimensions = "d", measures = "n" }), measure = "n", by = { "d.a", "d.b" } }
    options.cube:load { { a = "p", b = "x", n = 30 }, { a = "q", b = "y", n = 10 } }
    assert.near(1, cuboid.chi_square(options)[1].cramers_v, 1e-12)
    options = { cube = showroom.sales(), measure = "revenue", by = { "shop", "time" } }
    assert.error_matches(function() cuboid.chi_square(options) end, "needs counts")
  end)
end)
