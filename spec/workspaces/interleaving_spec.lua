-- Calls on a workspace that stop half way: in coroutines, by an interrupt, or by a rollback.
local core = require "cuboid.core"
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local shops = require "spec.fixtures.shops"

describe("a call that stops half way", function()
  local filed = require "spec.fixtures.filed"(before_each, after_each)

  local function committed() return filed.open().cubes.sales:get("v", {}) end

  local function suspended()
    local thread = coroutine.create(filed.ws.transaction)
    assert(coroutine.resume(thread, filed.ws, function()
      filed.sales:scale("v", {}, 2)
      coroutine.yield()
    end))
    return thread
  end

  it("ends with the coroutine that it fails in", function()
    for _, ws in ipairs { filed.ws, cuboid.open() } do
      local sales = ws.cubes.sales or shops.sales(ws)
      local function spoil() error(sales:scale("v", {}, 2)) end
      assert.is_false(coroutine.resume(coroutine.create(ws.transaction), ws, spoil))
      assert.is_false(coroutine.resume(coroutine.create(sales.get), sales, "no such measure", {}))
      sales:scale("v", {}, 10)
      assert.equal(630, sales:get("v", {}))
    end
    assert.equal(630, committed())
  end)

  it("lets no other call join it while it is suspended", function()
    local thread = suspended()
    assert.error_matches(function() filed.sales:scale("v", {}, 10) end, "a coroutine has yielded")
    assert.error_matches(function() filed.sales:get("v", {}) end, "a coroutine has yielded")
    assert.equal(63, committed())
    assert(coroutine.resume(thread))
    assert(coroutine.close(suspended()))
    assert.same({ 126, 126 }, { committed(), filed.sales:get("v", {}) })
  end)

  it("takes in no other call in memory either, and ends with the transaction around it", function()
    local ws = cuboid.open()
    local sales = shops.sales(ws)
    local function suspend()
      local thread = coroutine.create(ws.transaction)
      assert(coroutine.resume(thread, ws, function() coroutine.yield(sales:scale("v", {}, 2)) end))
      return thread
    end
    local thread = suspend()
    assert.error_matches(function() sales:scale("v", {}, 10) end, "a coroutine has yielded")
    assert.error_matches(function() ws:snapshot() end, "a coroutine has yielded")
    assert(coroutine.close(thread))
    assert.error_matches(function()
      ws:transaction(function() thread = suspend() end)
    end, "a coroutine has yielded")
    sales:scale("v", {}, 10)
    assert.matches("was given up", select(2, coroutine.resume(thread)))
    assert.equal(630, sales:get("v", {}))
  end)

  it("is given up when the workspace closes", function()
    local thread = suspended()
    filed.ws:close()
    filed.open({ timeout = 0 }).cubes.sales:scale("v", {}, 10)
    assert.matches("is closed", select(2, coroutine.resume(thread)))
    assert.equal(630, committed())
  end)

  it("is not committed by the transaction around it", function()
    local thread
    assert.error_matches(function()
      filed.ws:transaction(function()
        filed.sales:scale("v", {}, 5)
        thread = suspended()
      end)
    end, "a coroutine has yielded")
    filed.sales:scale("v", {}, 10)
    coroutine.close(thread)
    assert.same({ 630, 630 }, { filed.sales:get("v", {}), committed() })
  end)

  it("is whole and acknowledged, or nothing, wherever an interrupt lands", function()
    local total, at, stops = 63, 1, 0
    repeat
      local is_due = false
      debug.sethook(function()
        is_due = true
        debug.sethook()
        core.interrupt(true)
      end, "", at)
      local is_done = pcall(filed.sales.load, filed.sales, { { time = "2024-01", id = "s1", v = 1 } }, { mode = "add" })
      debug.sethook()
      core.interrupt(false)
      total, stops, at = total + (is_done and 1 or 0), stops + (is_done and 0 or 1), at + 97
      assert.same({ total, total }, { filed.sales:get("v", {}), committed() })
    until not is_due
    assert.is_true(stops > 5 and total > 68)
  end)

  it("leaves a stored script to run again, if it was interrupted there", function()
    local reader, stored = filed.open().cubes.sales, require "cuboid.sandbox.stored"
    filed.ws:script(files.holding('(...).cubes.sales:calc("twice", function(v) return 2 * v end)', ".lua"))
    local run = stored.run_stored
    function stored.run_stored(...)
      stored.run_stored = run
      core.interrupt(true)
      return run(...)
    end
    local _, problem = pcall(reader.get, reader, "v", {})
    core.interrupt(false)
    assert.matches("interrupted", problem)
    assert.equal(126, reader:get("twice", {}))
  end)

  it("leaves no partition under the member that it had moved facts to", function()
    local ws, sales, store = filed.ws, filed.sales, filed.ws.dimensions.store
    sales:partition "store.state"
    sales:load({ { time = "2024-01", id = "s2", v = 1000 } }, { mode = "add" })
    assert.has_error(function()
      ws:transaction(function()
        store:load { { state = "VA", city = "Bend", id = "s1" } }
        sales:load({}, { mode = "add" })
        error "no"
      end)
    end)
    store:load { { state = "CA", city = "Bend", id = "s1" } }
    assert.equal(1047, sales:get("v", { store = "CA" }))
  end)

  it("lists each cube once, though a call in the loop finds more", function()
    local other, seen = filed.open(), {}
    other:scenario "plan"
    for name, cube in pairs(filed.ws.cubes) do
      for i = 1, 9 do
        other:cube(name .. i, { dimensions = "store", measures = "v" })
      end
      seen[#seen + 1] = cube:get("v", {})
    end
    local cubes, count = filed.ws.scenarios.plan.cubes, 0
    other:cube("last", { dimensions = "store", measures = "v" })
    for _ in pairs(cubes) do
      count = count + 1
    end
    assert.same({ { 63 }, 11 }, { seen, count })
  end)
end)
