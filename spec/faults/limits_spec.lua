-- Each limit is met, and then passed by one, wherever that is cheap enough to do.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local refusals = require "spec.fixtures.refusals"
local shops = require "spec.fixtures.shops"

local function numbered(prefix, count)
  local names = {}
  for i = 1, count do
    names[i] = prefix .. i
  end
  return names
end

local function row_of(columns)
  local row = {}
  for i, column in ipairs(columns) do
    row[column] = i
  end
  return row
end

describe("the limit on", function()
  local ws
  before_each(function() ws = cuboid.open() end)
  after_each(files.remove_all)

  ---The message must give the limit, with or without thousands separators.
  local function refused_at(limit, action)
    assert.matches(tostring(limit), (refusals.of_data(ws, action):gsub(",", "")), 1, true)
  end

  it("dimensions in a cube and fields in a request is 64", function()
    local names = numbered("d", 64)
    for _, name in ipairs(numbered("d", 65)) do
      ws:dimension(name, { levels = { "group", name } })
    end
    local cube, facts = ws:cube("c", { dimensions = names, measures = "v" }), {}
    for i = 1, 100 do
      facts[i] = { v = i, group = "all" }
      for d, name in ipairs(names) do
        facts[i][name] = (i + d) % 100
      end
    end
    cube:load(facts)
    assert.equal(100, #cube:query { rows = names })
    refused_at(64, function() cube:query { rows = names, columns = "d1.group" } end)
    refused_at(64, function() ws:cube("wider", { dimensions = numbered("d", 65), measures = "v" }) end)
  end)

  it("measures is 1,000", function()
    local fact = row_of(numbered("m", 1000))
    fact.d = "a"
    assert.equal(1000, shops.over(ws, {}, { fact }, numbered("m", 1000)):get("m1000", {}))
    refused_at(1000, function() ws:cube("wider", { dimensions = "d", measures = numbered("m", 1001) }) end)
  end)

  it("levels is 64", function()
    local source = { row_of(numbered("l", 65)) }
    assert.equal(64, #ws:dimension("d", { source = source, levels = numbered("l", 64) }):member(64).path)
    refused_at(64, function() ws:dimension("deeper", { source = source, levels = numbered("l", 65) }) end)
  end)

  it("hierarchies is 16", function()
    local function with_hierarchies(count)
      local definition = { source = { row_of(numbered("l", 20)) }, levels = "l20", hierarchies = {} }
      for _, level in ipairs(numbered("l", count - 1)) do
        definition.hierarchies["by_" .. level] = { level, "l20" }
      end
      return definition
    end
    assert.equal("15", ws:dimension("d", with_hierarchies(16)):members("l15")[1].key)
    refused_at(16, function() ws:dimension("more", with_hierarchies(17)) end)
  end)

  it("attributes is 256", function()
    local function with_attributes(count)
      return { source = { row_of(numbered("a", 300)) }, levels = "a300", attributes = numbered("a", count) }
    end
    assert.equal("256", tostring(ws:dimension("d", with_attributes(256)):member(300).attributes.a256))
    refused_at(256, function() ws:dimension("more", with_attributes(257)) end)
  end)

  it("the depth of a parent-child hierarchy is 1,000", function()
    local chain = {}
    for i = 1, 1000 do
      chain[i] = { id = i, up = i - 1 }
    end
    local cube = shops.over(ws, { source = chain, key = "id", parent = "up" }, "id v; 1000 7")
    assert.equal(1000, #cube:query { rows = "d" })
    refused_at(1000, function() ws.dimensions.d:load { { id = 1001, up = 1000 } } end)
  end)

  it("leaves in a calendar is 2,000,000", function()
    refused_at(2000000, function() ws:calendar("t", { from = "1800-01-01", to = "2100-01-01", grain = "hour" }) end)
  end)

  it("the length of a row is 16 MiB", function()
    local cube = shops.over(ws, {})
    refused_at(16, function() cube:load(files.holding("d,v,note\na,1," .. ("x"):rep(17 << 20) .. "\n")) end)
    assert.equal(1, cube:load(files.holding("d,v,note\na,1," .. ("x"):rep(15 << 20) .. "\n")).loaded)
  end)

  it("columns in a file is 16,384", function()
    local function file_of(count)
      return files.holding("d,v," .. table.concat(numbered("c", count - 2), ",") .. "\na" .. (",1"):rep(count - 1))
    end
    local cube = shops.over(ws, {})
    refused_at(16384, function() cube:load(file_of(16385)) end)
    assert.equal(1, cube:load(file_of(16384)).loaded)
  end)

  it("nesting is 100", function()
    local cube = shops.over(ws, {}, "d v; a 1")
    local function selection(depth) return depth == 0 and "a" or { except = selection(depth - 1) } end
    local function formula(depth) return ("abs("):rep(depth) .. "v" .. (")"):rep(depth) end
    assert.equal(1, #cube:query { rows = "d", where = { d = selection(90) }, having = formula(90) .. " > 0" })
    refused_at(100, function() cube:get("v", { d = selection(102) }) end)
    refused_at(100, function() cube:query { rows = "d", having = formula(102) .. " > 0" } end)
    local endless = {}
    endless[1] = endless
    refused_at(100, function() cube:get("v", { d = endless }) end)
  end)

  it("the length of a formula is 65,536 bytes", function()
    local cube = shops.over(ws, {}, "d v; a 1")
    assert.equal(1, #cube:query { rows = "d", having = "v >" .. (" "):rep(65532) .. "0" })
    refused_at(65536, function() cube:query { rows = "d", having = "v >" .. (" "):rep(65533) .. "0" } end)
  end)

  it("the periods that a time function counts is 2,000,000", function()
    ws:calendar("t", { from = "2024-01-01", to = "2024-01-31" })
    local cube = ws:cube("c", { dimensions = "t", measures = "v" })
    cube:calc("far", "lag(v, 2000000)")
    refused_at(2000000, function() cube:calc("further", "lag(v, 2000001)") end)
  end)

  it("groups and calculated members is 10,000", function()
    local dimension, equations = ws:dimension("d", { members = { "a" } }), numbered("g", 10001)
    refused_at(10000, function() dimension:model(table.concat(equations, " = a\n") .. " = a") end)
  end)

  it("measures is not reached more slowly by keeping every former definition", function()
    local cube = shops.over(ws, {}, nil, "v")
    for _, name in ipairs(numbered("m", 20)) do
      cube:add_measure(name)
    end
    assert.is_true(#cube.formers < 10)
    assert.equal(cube, ws:cube(cube.name, { dimensions = "d", measures = "v" }))
  end)

  it("empty positions is 50,000,000", function()
    local names = numbered("d", 4)
    for _, name in ipairs(names) do
      ws:dimension(name, { members = numbered("k", 100) })
    end
    local cube = ws:cube("c", { dimensions = names, measures = "v" })
    refused_at(50000000, function() cube:query { rows = names, empty = true } end)
  end)
end)
