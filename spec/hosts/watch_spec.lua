-- Interrupts and limits stop Lua and C alike, change nothing, and leave the workspace usable.
local core = require "cuboid.core"
local cuboid = require "cuboid"

local MEBIBYTE = 1 << 20

local function counting(last, at_each)
  local n = 0
  return function()
    n = n + 1
    if at_each then at_each(n) end
    return n <= last and { item = n % 5000, v = 1 } or nil
  end
end

local function stocked()
  local ws = cuboid.open(nil, { cache = false, block_rows = 16 })
  ws:dimension("item", {})
  local cube = ws:cube("stock", { dimensions = "item", measures = "v" })
  cube:load(counting(5000))
  return cube, ws
end

local function stops(message, ...)
  local finished, problem = pcall(core.watched, ...)
  core.interrupt(false)
  assert.is_false(finished)
  assert.matches(message, problem)
end

describe("a time limit stops", function()
  local function forever()
    while true do
    end
  end

  it(
    "a loop, at the user's line",
    function() stops("watch_spec.lua:%d+: the time limit is spent", 0.01, nil, forever) end
  )

  it("a loop that catches errors", function()
    stops("time limit", 0.01, nil, function()
      while true do
        pcall(forever)
      end
    end)
  end)

  it("a coroutine", function()
    stops("time limit", 0.01, nil, function() coroutine.wrap(forever)() end)
  end)

  it("a loop of answers from the cache", function()
    local ws = cuboid.open()
    ws:dimension("item", {})
    local cube = ws:cube("stock", { dimensions = "item", measures = "v" })
    for _, call in ipairs { pcall, core.unhooked } do
      stops("time limit", 0.01, nil, function()
        while true do
          call(cube.get, cube, "v")
        end
      end)
    end
  end)

  it("a load without end", function()
    local cube = stocked()
    stops("time limit", 0.02, nil, cube.load, cube, counting(math.huge), { mode = "add" })
    assert.equal(5000, cube:get "v")
  end)

  it(
    "whatever longer limit is set inside it",
    function() stops("time limit", 0.01, nil, core.watched, 1e6, nil, forever) end
  )
end)

describe("an interrupt", function()
  after_each(function() core.interrupt(false) end)

  it("stops a query until it is cleared", function()
    local cube = stocked()
    core.interrupt(true)
    local finished, problem = pcall(cube.query, cube, { rows = "item" })
    assert.is_true(core.interrupt(false))
    assert.is_false(finished)
    assert.matches("interrupted; nothing was changed", problem)
    assert.equal(5000, #cube:query { rows = "item" })
  end)

  it("rolls a transaction back", function()
    local cube, ws = stocked()
    stops("interrupted", nil, nil, ws.transaction, ws, function()
      cube:scale("v", {}, 2)
      cube:load(counting(20000, function(n) core.interrupt(n >= 10000) end), { mode = "add" })
    end)
    assert.equal(5000, cube:get "v")
  end)

  it("spares what is shielded", function()
    local cube = stocked()
    core.interrupt(true)
    local total = core.shielded(cube.get, cube, "v")
    assert.is_true(core.interrupt(false))
    assert.equal(5000, total)
  end)
end)

describe("a memory limit", function()
  before_each(function() collectgarbage() end)

  it("stops Lua, by small steps or by one large one", function()
    stops("not enough memory", nil, MEBIBYTE, function()
      local list
      while true do
        list = { list }
      end
    end)
    stops("not enough memory", nil, MEBIBYTE, string.rep, "x", 100 * MEBIBYTE)
  end)

  it("stops C", function()
    local cube = stocked()
    stops("not enough memory", nil, MEBIBYTE, cube.load, cube, counting(math.huge), { mode = "add" })
    assert.equal(5000, cube:get "v")
  end)

  it("counts both together", function()
    local cube = stocked()
    collectgarbage()
    core.watched(nil, 64 * MEBIBYTE, function()
      assert.equal(5000, #cube:query { rows = "item" })
      collectgarbage()
      local quarter = ("x"):rep(core.memory_left() // 4)
      local held = { quarter .. 1, quarter .. 2, quarter:sub(10000) }
      local answered, problem = pcall(cube.query, cube, { rows = "item" })
      table.remove(held, 1)
      assert.is_false(answered)
      assert.matches("not enough memory within the limit", problem)
      assert.equal(5000, #cube:query { rows = "item" })
    end)
  end)

  it("does not count garbage", function()
    local cube = stocked()
    core.watched(nil, 4 * MEBIBYTE, function()
      for _ = 1, 30 do
        assert.equal(5000, #cube:query({ rows = "item" }):records())
      end
    end)
  end)
end)

describe("the nth allocation", function()
  it("fails in Lua too", function()
    local function make() return { {}, {} } end
    local failures = 0
    repeat
      core.fail_any_allocation(failures + 1)
      local made = pcall(make)
      local left = core.fail_any_allocation(0)
      assert.equal(left > 0, made)
      failures = failures + (made and 0 or 1)
    until made
    assert.is_true(failures >= 4)
  end)
end)
