local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local refusals = require "spec.fixtures.refusals"
local shops = require "spec.fixtures.shops"
local tables = require "spec.fixtures.tables"

local by, rows = tables.by, tables.rows

describe("a load", function()
  local ws
  before_each(function() ws = cuboid.open() end)
  after_each(files.remove_all)

  local function total_of(values)
    return shops.over(cuboid.open(), {}, "d v; a " .. table.concat(values, "; a ")):get("v", {})
  end

  it("spells a number as a key in the way that a look-up does", function()
    ws:dimension("k", {})
    local cube = ws:cube("c", { dimensions = "k", measures = "v" })
    for i, key in ipairs { 1e14, 1e15, -1e16, 2 ^ 53, 2 ^ 63, 0.1 + 0.2, 0.00001 } do
      cube:load({ { k = key, v = i } }, { mode = "add" })
      assert.equal(i, cube:get("v", { k = key }))
    end
  end)

  it("keeps decimals exact, and gives whole results as integers", function()
    assert.equal(0.3, total_of { "0.1", "0.2" })
    assert.equal("integer", math.type(total_of { "0.25", "0.75" }))
    assert.equal(999999999999999998, total_of { "999999999999999999", "-1" })
    assert.equal(1e-18, total_of { "999999999999999999", "0.000000000000000001", "-999999999999999999" })
    assert.near(2e30, total_of { "1e30", "1e30", "0.5" }, 1e18)
  end)

  it("tells zero from empty", function()
    local cube = shops.over(ws, {}, "d v; a 0; b _")
    assert.equal("a=0", by(cube, "d"))
    assert.is_nil(cube:get("v", { d = "b" }))
  end)

  it("feeds every aggregate with rows, not with cells", function()
    local cube = shops.over(ws, { levels = { "kind", "item" } }, nil, {
      { "low", aggregate = "min" },
      { "high", aggregate = "max" },
      { "mean", aggregate = "avg" },
      { "lines", aggregate = "count" },
      { "filled", aggregate = "count" },
      { "items", aggregate = "distinct", of = "d" },
      { "kinds", aggregate = "distinct", of = "d.kind" },
    })
    local map = { low = "v", high = "v", mean = "v", filled = "v" }
    cube:load(rows "kind item v; x a 10; x a 20; x b _; y c 60", { map = map })
    local expected = { low = 10, high = 60, mean = 30, lines = 4, filled = 3, items = 3, kinds = 2 }
    assert.same({ expected }, cube:query({}):records())
  end)

  it("maps columns, formulas and constants", function()
    local cube = shops.over(ws, { members = { "Actual", "Budget" } }, nil, { "v", "w" })
    cube:load({ { price = 1.1, qty = 3, ["a - b"] = 7 } }, { map = { d = '"Budget"', v = "price * qty", w = "a - b" } })
    assert.same({ { d = "Budget", v = 3.3, w = 7 } }, cube:facts({}):records())
  end)

  it("settles a repeated key by the levels above", function()
    shops.sales(ws)
    local cube = ws:cube("rent", { dimensions = { { "store", level = "city" } }, measures = "v" })
    refusals.of_data(ws, function() cube:load(rows "store v; Richmond 1") end, "Richmond")
    cube:load(rows "state store v; VA Richmond 1; CA Richmond 2; CA s3 4")
    assert.equal("CA=6 VA=1", by(cube, "store.state"))
  end)

  it("settles a repeated key where one of the namesakes skips a level", function()
    local source = rows "country state city shop; US VA Richmond s1; US _ Richmond s2; UK _ Richmond s3"
    ws:dimension("place", { source = source, levels = { "country", "state", "city", "shop" } })
    local cube = ws:cube("rent", { dimensions = { { "place", level = "city" } }, measures = "v" })
    refusals.of_data(ws, function() cube:load(rows "country city v; US Richmond 1") end, "fits several")
    refusals.of_data(ws, function() cube:load(rows "country state city v; US TX Richmond 1") end, "under the parents")
    cube:load(rows "country state city v; US VA Richmond 1; US _ Richmond 2; UK _ Richmond 4; US Richmond Richmond 8")
    assert.equal("VA=1 Richmond=10 Richmond=4", by(cube, "place.state"))
  end)

  describe("into a cube that holds facts", function()
    local cube
    before_each(function()
      local definition = { members = { "a", "b", "c" } }
      cube = shops.over(ws, definition, "d v w; a 1 10; a 2 20; b 4 40", { "v", "w" })
    end)

    it("needs a mode, and a slice to replace", function()
      refusals.of_call(ws, function() cube:load(rows "d v w; c 1 1") end, "mode", "add", "update", "replace")
      refusals.of_call(ws, function() cube:load(rows "d v w; c 1 1", { mode = "replace" }) end, "where")
      refusals.of_call(ws, function() cube:load(rows "d v w; c 1 1", { mode = "updat" }) end, "update")
    end)

    it("adds", function()
      cube:load(rows "d v w; a 8 0", { mode = "add" })
      assert.equal("a=11 b=4", by(cube, "d"))
    end)

    it("updates the cells that it names, even to empty, and only the measures that it supplies", function()
      cube:load(rows "d v; a 8; a 16; b _", { mode = "update", measures = "v" })
      assert.equal("a=24", by(cube, "d"))
      assert.equal(70, cube:get("w", {}))
    end)

    it("replaces a slice, and stays inside it", function()
      local options = { mode = "replace", where = { d = { "a", "c" } } }
      refusals.of_data(ws, function() cube:load(rows "d v w; c 8 0; b 1 0", options) end, '"b"')
      cube:load(rows "d v w; c 8 0", options)
      assert.equal("b=4 c=8", by(cube, "d"))
    end)

    it("drops rows of zeros on request", function()
      local report = cube:load(rows "d v w; c 0 _; c 0.00 0; b 0 1", { mode = "add", drop_zeros = true })
      assert.same({ read = 3, loaded = 1, rejected = 0, dropped = 2 }, report)
      assert.is_nil(cube:get("v", { d = "c" }))
    end)

    it("refuses a missing column", function()
      refusals.of_data(ws, function() cube:load(rows "d v; c 1", { mode = "add" }) end, '"w"')
    end)

    it("names the file, line, column and value of a bad row", function()
      local path = files.holding("d,v,w\n" .. ("a,1,1\n"):rep(5000) .. "a,1,12x\n")
      refusals.of_data(ws, function() cube:load(path, { mode = "update" }) end, path .. ":5002:", '"w"', "12x")
      path = files.holding 'd,v,w,note\na,1,1,"two\nlines"\nzebra,1,1,\n'
      refusals.of_data(ws, function() cube:load(path, { mode = "add" }) end, path .. ":4:", "zebra", "rejects")
    end)

    it("collects bad rows with their lines and reasons", function()
      local rejects = files.path()
      local report = cube:load(files.holding "d,v,w\nzebra,1,1\nc,8,1\nc,12x,1\n", { mode = "add", rejects = rejects })
      assert.same({ read = 3, loaded = 1, rejected = 2, dropped = 0 }, report)
      assert.equal(15, cube:get("v", {}))
      assert.matches("\n[^\n]*zebra[^\n]*\n[^\n]*12x", files.read(rejects))
      assert.matches("%f[%d]4%f[%D]", files.read(rejects):match "[^\n]*12x[^\n]*")
    end)

    it("overwrites earlier rejects, and no other file", function()
      local rejects, precious = files.path(), files.holding "d,v,w\na,1,1\n"
      cube:load(rows "d v w; zebra 1 1", { mode = "add", rejects = rejects })
      cube:load(rows "d v w; yak 1 1", { mode = "add", rejects = rejects })
      assert.matches("yak", files.read(rejects))
      assert.not_matches("zebra", files.read(rejects))
      refusals.of_data(
        ws,
        function() cube:load(rows "d v w; yak 1 1", { mode = "add", rejects = precious }) end,
        precious
      )
      assert.equal("d,v,w\na,1,1\n", files.read(precious))
    end)
  end)

  it("replaces more than the default member", function()
    local cube = shops.over(ws, { members = { "a", "b" }, default = "a" }, "d v; a 1; b 2")
    cube:load(rows "d v; a 4", { mode = "replace", where = {} })
    assert.equal("a=4", by(cube, "d"))
  end)

  it("needs no mode for a measure that holds nothing yet", function()
    local cube = shops.over(ws, {}, nil, { "v", "w" })
    cube:load(rows "d v; a 1", { measures = "v" })
    cube:load(rows "d w; a 2", { measures = "w" })
    assert.same({ { v = 1, w = 2 } }, cube:query({}):records())
  end)

  it("tells keys of about eight digits apart, once it knows them", function()
    local keys = { "1234567", "01234567", "99999999", "099999999", "100000000", "134217745", "017" }
    local cube = shops.over(cuboid.open(nil, { block_rows = 4 }), { members = keys })
    local facts, expected = {}, {}
    for i, key in ipairs(keys) do
      expected[i] = ("%s=%d"):format(key, 100 * i)
      for round = 0, 99 do
        facts[round * #keys + i] = { d = key, v = i }
      end
    end
    cube:load(facts)
    assert.equal(table.concat(expected, " "), by(cube, "d"))
  end)

  it("that fails adds no member", function()
    local cube, calls = shops.over(ws, {}, "d v; a 1"), 0
    refusals.of_data(ws, function() cube:load(rows "d v; new 1; newer 12x", { mode = "add" }) end, "12x")
    local function breaks_down()
      calls = calls + 1
      return calls < 5000 and { d = "new" .. calls, v = 1 } or error "the source broke"
    end
    refusals.of_data(ws, function() cube:load(breaks_down, { mode = "add" }) end, "the source broke")
  end)

  it("takes a totals row for a bad row, unless told that there are none", function()
    local cube, path = shops.over(ws, {}), files.holding "d,v\nShell,1\nTotal,2\n"
    refusals.of_data(ws, function() cube:load(path) end, "Total")
    cube:load(cuboid.csv(path, { totals = false }))
    assert.equal("Shell=1 Total=2", by(cube, "d"))
  end)
end)
