local chain = require "spec.fixtures.chain"
local cuboid = require "cuboid"
local refusals = require "spec.fixtures.refusals"

local function reasons(explanation)
  local found = {}
  for _, other in ipairs(explanation.passed_over) do
    found[chain.name(other)] = other.reason
  end
  return found
end

describe("explain", function()
  it("counts the records, and what each step read and made", function()
    local explanation = chain.sales():explain { rows = "store.state", totals = true }
    local scan, total = table.unpack(explanation.steps)
    assert.same({ 5, 2 }, { explanation.rows, #explanation.steps })
    assert.same({ chain.FACTS, 4, 1 }, { scan.rows_read, scan.rows, total.rows })
    assert.same({ scan.segments, scan.blocks }, { scan.segments_read, scan.blocks_read })
    assert.is_nil(explanation.summary)
  end)

  it("shows the partitions and blocks that a selection skips", function()
    local cube = chain.sales(nil, { block_rows = 8 })
    local by_time = cube:explain({ where = { time = "2024-Q1" } }).steps[1]
    assert.is_true(by_time.segments_read < by_time.segments)
    local by_store = cube:explain({ where = { store = "S1" } }).steps[1]
    assert.is_true(by_store.blocks_read < by_store.blocks / 2)
    assert.is_true(by_store.rows_read >= chain.FACTS / 4)
  end)

  it("says why each other summary was passed over", function()
    local cube = chain.sales { "v", { "middle", aggregate = "median" } }
    cube:summarize { { "store.state" }, { "store.city" }, { "store.store" } }
    local explanation = cube:explain { rows = "store.city", measures = "v" }
    assert.equal(12, explanation.steps[1].rows_read)
    assert.same(
      { ["store.state"] = 'it is too coarse for "store.city"', ["store.store"] = "it is no smaller" },
      reasons(explanation)
    )
    explanation = cube:explain { measures = "v", where = { item = "i1" } }
    assert.equal('it is too coarse for "item"', reasons(explanation)["store.store"])
    explanation = cube:explain { measures = "middle" }
    assert.is_nil(explanation.summary)
    assert.equal('"middle" needs every fact', reasons(explanation)["store.store"])
  end)

  it("prints as a report", function()
    local cube = chain.sales()
    cube:summarize { { "time.year" }, { "store.city" } }
    local text = tostring(cube:explain { rows = "store.state" })
    assert.matches(
      "^1%. .*a summary.*: 4 cells in [%d.]+ ms\n   read 1 of 1 partitions, 1 of 1 blocks, 12 rows\n",
      text
    )
    assert.matches('\nsummary: store.city\n   not time.year: it is too coarse for "store.state"\n4 records in', text)
  end)

  it("runs a request that the cache holds", function()
    local cube = chain.sales(nil, {})
    cube:query {}
    assert.equal(chain.FACTS, cube:explain({}).steps[1].rows_read)
  end)

  it("refuses what a query refuses", function()
    local cube, ws = chain.sales()
    refusals.of_call(ws, function() cube:explain { rows = "store.stat" } end, '"store.state"')
  end)
end)

describe("advise", function()
  it("gives the density of each dimension and pair, and builds nothing", function()
    local cube = require("spec.fixtures.shops").sales(cuboid.open())
    local advice = cube:advise()
    assert.equal(6, advice.facts.rows)
    assert.same({ dimensions = { "store" }, filled = 4, possible = 5, density = 0.8 }, advice.dimensions[2])
    assert.same({ { dimensions = { "time", "store" }, filled = 6, possible = 30, density = 0.2 } }, advice.pairs)
    assert.matches("20%%  time x store: 6 of 30", tostring(advice))
    assert.same({}, cube:summaries())
  end)

  it("says what each summary would cost and save", function()
    local cube, saved, bytes = chain.sales(), 0, 0
    for _, summary in ipairs(cube:advise({ budget = 5000 }).summaries) do
      saved, bytes = saved + summary.saves, bytes + summary.bytes
    end
    assert.is_true(saved > 0.5 and saved <= 1)
    assert.is_true(bytes <= 5000)
    assert.matches("No further summary", tostring(cube:advise { budget = 0 }))
  end)
end)

describe("an index", function()
  local CUSTOMERS, FACTS = 2000, 20000

  ---Each of a customer's facts is in another shop, so the order of the facts cannot bring them together.
  local function visits()
    local ws, n = cuboid.open(nil, { cache = false }), 0
    ws:dimension("shop", {})
    ws:dimension("customer", {})
    local cube = ws:cube("visits", { dimensions = { "shop", "customer" }, measures = "v" })
    cube:load(function()
      n = n + 1
      return n <= FACTS and { shop = n % 61, customer = n % CUSTOMERS, v = n } or nil
    end)
    return cube, ws
  end

  local function scan(cube, customer) return cube:explain({ where = { customer = customer } }).steps[1] end
  local function sum_for(customer) return 10 * customer + 45 * CUSTOMERS end

  it("reads fewer rows for the same answer", function()
    local cube = visits()
    local before = scan(cube, "700")
    assert.is_true(cube:index "customer" > 0)
    local after = scan(cube, "700")
    assert.same({ 0, 1 }, { before.indexed, after.indexed })
    assert.is_true(after.rows_read < before.rows_read / 10)
    assert.equal(sum_for(700), cube:get("v", { customer = "700" }))
    assert.matches("through an index", tostring(cube:explain { where = { customer = "700" } }))
  end)

  it("is built once it pays, and not before", function()
    local cube = visits()
    for customer = 701, 800 do
      assert.equal(sum_for(customer), cube:get("v", { customer = tostring(customer) }))
      if customer == 710 then assert.equal(0, scan(cube, "700").indexed) end
    end
    assert.equal(1, scan(cube, "700").indexed)
  end)

  it("is not built for broad selections", function()
    local cube = visits()
    for _ = 1, 100 do
      cube:get("v", { customer = { except = "700" } })
    end
    assert.equal(0, scan(cube, "700").indexed)
  end)

  it("follows loads", function()
    local cube, more = visits(), {}
    cube:index "customer"
    for n = 1, FACTS do
      more[n] = { shop = n % 61, customer = n % CUSTOMERS, v = 1 }
    end
    cube:load(more, { mode = "add" })
    assert.equal(2, scan(cube, "700").indexed)
    assert.equal(sum_for(700) + 10, cube:get("v", { customer = "700" }))
    cube:load({ { shop = 700 % 61, customer = 700, v = 0 } }, { mode = "update" })
    assert.is_true(scan(cube, "700").indexed >= 2)
    assert.equal(sum_for(700) + 10 - 701, cube:get("v", { customer = "700" }))
  end)

  it("is refused for what is no dimension", function()
    local cube, ws = chain.sales()
    refusals.of_call(ws, function() cube:index "stor" end, '"store"')
  end)
end)
