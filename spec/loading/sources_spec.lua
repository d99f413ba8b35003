local core = require "cuboid.core"
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local refusals = require "spec.fixtures.refusals"
local tables = require "spec.fixtures.tables"

local by = tables.by

local function read(text, options)
  local rows = {}
  for row in cuboid.rows(cuboid.csv(files.holding(text), options)) do
    rows[#rows + 1] = row
  end
  return rows
end

local function new_cube(setup, definition, measures)
  local ws = cuboid.open(nil, setup)
  ws:dimension("d", definition or {})
  return ws:cube("c", { dimensions = "d", measures = measures or "v" }), ws
end

local function loaded(source, options)
  local cube = new_cube()
  cube:load(source, options)
  return by(cube, "d")
end

local function file(text, options) return cuboid.csv(files.holding(text), options) end

local function refused(source, ...)
  local cube, ws = new_cube()
  return refusals.of_data(ws, function() cube:load(source) end, ...)
end

local function iterator(count, make_row)
  local made = 0
  return function()
    made = made + 1
    return made <= count and make_row(made) or nil
  end
end

describe("a file", function()
  after_each(files.remove_all)

  it("is quoted as in RFC 4180", function()
    assert.same({ { a = "x,y", b = 'say "hi"' } }, read 'a,b\n"x,y","say ""hi"""\n')
    assert.same({ { a = "1\n2", b = "3\r\n4" } }, read 'a,b\r\n"1\n2","3\r\n4"')
    assert.same({ { a = "", b = '"' } }, read '"a","b"\n"",""""\n')
    assert.same({ { ["a\nb"] = "1", ["c;d;e"] = "2" } }, read '"a\nb","c;d;e"\n1,2\n')
    assert.same({ { a = '12" pipe', b = "x" } }, read 'a,b\n12" pipe, "x" \n')
  end)

  for name, text in pairs {
    ["no last line end"] = "a,b\n1,2\n3,4",
    CRLF = "a,b\r\n1,2\r\n3,4\r\n",
    CR = "a,b\r1,2\r3,4\r",
    ["mixed line ends"] = "a,b\n1,2\r3,4\r\n",
    ["a byte-order mark"] = '\u{FEFF}"a",b\n1,2\n3,4\n',
    semicolons = "a;b\n1;2\n3;4\n",
    tabs = "a\tb\n1\t2\n3\t4\n",
    pipes = "a|b\n1|2\n3|4\n",
    padding = " a , b\n1\t, 2\n\u{A0}3,4 \n",
    ["blank rows"] = "\n,\na,b\n\n1,2\n,\n  \n3,4\n,,,\n",
    ["trailing separators"] = "a,b,\r\n1,2,\r\n3,4,\r\n",
  } do
    it("may have " .. name, function() assert.same({ { a = "1", b = "2" }, { a = "3", b = "4" } }, read(text)) end)
  end

  it("matches names in any case, and normalises cells", function()
    local text = "D,PR\u{C9}IS\nZu\u{308}rich,1\nZ\u{FC}rich,2\n"
    assert.equal("Z\u{FC}rich=3", loaded(file(text), { map = { v = "pre\u{301}is" } }))
  end)

  it("takes the options separator, columns, skip and missing", function()
    assert.same({ { a = "1,5", b = "2" } }, read("a:b\n1,5:2\n", { separator = ":" }))
    assert.same({ { a = "1,5,6", b = "2" } }, read("1,5,6;2\n", { columns = { "a", "b" } }))
    assert.same({}, read("", { columns = "a" }))
    assert.same({ { a = "1" } }, read('"Title\r\n\na\n1\n', { skip = 2 }))
    assert.same({ { NA = "", b = "NAN" } }, read("NA,b\nNA,NAN\n", { missing = { "NA", "-" } }))
    refused(file("Title\nd,v\na,x\n", { skip = 1 }), ":3:")
  end)

  it("reads numbers of every plain form exactly", function()
    local text = "d,v\na,+5\nb,-.5\nc,1e3\nd,007\ne,123456789.25\nf,2.\ng,0.000000000000000001\n"
    assert.equal("a=5 b=-0.5 c=1000 d=7 e=123456789.25 f=2 g=1e-18", loaded(file(text)))
  end)

  it("groups thousands only once the decimal mark is known", function()
    assert.equal("a=1200.5 b=-1234567", loaded(file('d,v\na,"1,200.50"\nb,"-12,34,567"\n', { decimal = "." })))
    assert.equal("a=1200.5 b=1200", loaded(file("d;v\na;1.200,50\nb;1.200\n", { decimal = "," })))
    refused(file("d;v\na;1.5\n", { decimal = "," }), "1.5")
    refused(file("d;v\na;0,125\n", { decimal = "." }), "0,125")
    refused(file "d;v\na;1,200\n", "1,200", "decimal")
    refused(file "d;v\na;7\nb;1.200\n", ":3:", "1.200", "decimal")
    assert.equal("a=1.2 b=0.5", loaded(file "d;v\na;1.200\nb;0.5\n"))
  end)

  it("is refused where it cannot be read for certain", function()
    refused(file "", "empty")
    refused("spec", "cannot read")
    refused(file 'd,v\na,1\n"b,2\nc,3\n', ":3:", "never closed")
    refused(file 'd,v\n"a"b,1\n', ":2:", "closing quote")
    refused(file "d,v\na,1,200\n", ":2:", "3 cells")
    refused(file "d,v,note\na,1,200,\n", ":2:", "4 cells")
    refused(file "d,v\na,1\nb\n", ":3:", "1 cell")
    refused(file "d,v\nZ\252rich,1\n", ":2:", "UTF-8")
    refused(file "d\0,\0v\0\n\0", ":1:", "UTF-8")
    refused(file "d;v,x\na;1\n", "separator")
    refused(file "d,v,v\na,1,2\n", "both named")
    refused(file "a,1\nb,2\n", "columns")
    refused(file "d,v\na,NaN\n", "NaN")
    refused(file "d,v\na,true\n", "true")
    refused(file "d,v\na,1\nGRAND TOTAL,1\n", ":3:", "totals")
    refused(file "id,d,v\n1,a,1\nTotal,,1\n", ":3:", "totals")
  end)

  it("has its options checked", function()
    local ws = cuboid.open()
    refusals.of_call(ws, function() cuboid.csv("x", { seperator = ";" }) end, "separator")
    refusals.of_call(ws, function() cuboid.csv("x", { separator = "ab" }) end, "one ASCII character")
    refusals.of_call(ws, function() cuboid.csv("x", { decimal = ";" }) end, "decimal")
    refusals.of_call(ws, function() cuboid.csv("x", { skip = -1 }) end, "skip")
    refusals.of_call(ws, function() cuboid.csv("x", { columns = {} }) end, "columns")
    refusals.of_call(ws, function() cuboid.rows(42) end, "source")
  end)
end)

describe("row tables", function()
  it("give keys as text, and booleans as 1 and 0", function()
    local rows = { { d = 1.0, v = true }, { D = "1", v = 0.1 }, { [" d "] = 2.5, v = false }, { v = "3" } }
    assert.equal("1=1.1 2.5=0 =3", loaded(rows))
    rows = { { d = "a", sold = true }, { d = "b", sold = false } }
    assert.equal("a=5 b=7", loaded(rows, { map = { v = "if sold then 5 else 7" } }))
  end)

  it("refuse what no cell can hold, in the columns that are read", function()
    refused({ { d = "a", v = 1 }, { d = "a", v = 0 / 0 } }, "rows:2:", "NaN")
    refused({ { d = "a", v = math.huge } }, "inf")
    refused({ { d = {}, v = 1 } }, "table")
    refused({ { d = false, v = 1 } }, "false")
    refused({ { d = "a", D = "b", v = 1 } }, "two fields")
    refused({ { d = "a", v = 1 }, "b" }, "rows:2:", "string")
    refused({ { d = "a", v = 1 }, nil, { d = "a", v = 1 } }, "gap")
    assert.equal("a=1", loaded { { d = "a", v = 1, extra = print } })
  end)

  it("may come from an iterator that reuses one table, or shows a column late", function()
    local row = {}
    local rows = iterator(10000, function(i)
      row.d, row.v = i % 2, i > 9000 and 1 or nil
      return row
    end)
    assert.equal("1=500 0=500", loaded(rows))
  end)

  it("may not change a dimension that they are being loaded into", function()
    local cube, ws = new_cube(nil, { members = { "a" } })
    local rows = iterator(5000, function(i)
      if i == 5000 then ws.dimensions.d:load { { d = "b" } } end
      return { d = "a", v = 1 }
    end)
    assert.error_matches(function() cube:load(rows) end, "changed")
  end)

  it("may not load the cube that they are being loaded into", function()
    for _, at in ipairs { 1, 5000 } do
      local cube = new_cube(nil, { members = { "a" } })
      local rows = iterator(5000, function(i)
        if i == at then cube:load { { d = "a", v = 7 } } end
        return { d = "a", v = 1 }
      end)
      assert.error_matches(function() cube:load(rows) end, "workspace changed")
      assert.equal(7, cube:get("v", {}))
    end
  end)
end)

describe("a cube at a coarser level", function()
  local function monthly(definition, rows)
    local ws = cuboid.open()
    definition.levels = { "year", "month", "day" }
    ws:dimension("d", definition)
    local cube = ws:cube("c", { dimensions = { { "d", level = "month" } }, measures = "v" })
    cube:load(tables.rows(rows))
    return tables.show(cube:query { rows = { "d.year", "d.month" } }, "v", "d.year", "d.month")
  end
  local days = tables.rows "year month day; 2023 1 2; 2023 2 3; 2024 1 1"

  it(
    "does not take a leaf's key for one of its own level",
    function() assert.equal("2023/1=5", monthly({ source = days }, "day v; 2 5")) end
  )

  it("holds its key to the columns above", function()
    assert.equal("2024/1=5", monthly({ source = days }, "year month v; 2024 1 5"))
    assert.error_matches(function() monthly({ source = days }, "year month v; 2024 2 5") end, "rows:1:")
  end)

  it("needs no finer column for a dimension from the facts", function()
    assert.equal("2024/1=5", monthly({}, "year month v; 2024 1 5"))
    assert.equal("2024/1=7", monthly({}, "year month day v; 2024 1 1 5; 2024 1 2 2"))
  end)
end)

describe("a file of rejects", function()
  after_each(files.remove_all)

  it("holds each bad row whole, with formulas made harmless", function()
    local cube, ws = new_cube()
    local rejects = files.path()
    cube:load(file "d,v\n=1+1,x\na,1\nb,-2,3\n", { rejects = rejects })
    local rows = read(files.read(rejects))
    assert.same({ "2", "'=1+1", "x" }, { rows[1].line, rows[1].d, rows[1].v })
    assert.same({ "4", "b", "'-2,3" }, { rows[2].line, rows[2].d, rows[2].v })
    assert.equal("a", tables.keys(ws.dimensions.d:members()))
  end)

  it("is never the source, and outlives a failed load", function()
    local cube, ws = new_cube()
    local earlier = "line,reason,d,v\n2,why,a,1\n"
    local rejects = files.holding(earlier)
    refusals.of_data(ws, function() cube:load(rejects, { rejects = rejects }) end, "being loaded")
    refusals.of_data(ws, function() cube:load(file 'd,v\na,x\n"', { rejects = rejects }) end, "never closed")
    assert.equal(earlier, files.read(rejects))
  end)
end)

describe("a long file", function()
  after_each(files.remove_all)

  local PIECES = { "a", "bc", "0", "17", "\u{E9}", '"', ",", ";", "\n", "\r\n", "\r", " ", ("x"):rep(70) }
  local LINE_ENDS = { "\n", "\r\n", "\r" }

  local function pick(list) return list[math.random(#list)] end

  local function random_key(is_plain)
    if is_plain then return tostring(math.random(10 ^ math.random(13) // 1)) end
    local parts = {}
    for i = 1, math.random(math.random(100) == 1 and 600 or 4) do
      parts[i] = pick(PIECES)
    end
    return "<" .. table.concat(parts) .. ">"
  end

  local function count_lines(text) return select(2, text:gsub("\r\n", "\n"):gsub("[\r\n]", "")) end

  ---Stretches of plain rows alternate with quoted ones, so that both ways of scanning meet at the chunks' borders.
  local function random_file(seed)
    math.randomseed(seed)
    local separator, line_end = pick { ",", ";", "\t", "|" }, pick(LINE_ENDS)
    local lines, line = { "d" .. separator .. "v" .. line_end }, 2
    local keys, sums, bad_lines = {}, {}, {}
    for row = 1, 3000 do
      local is_plain, is_bad = row // 500 % 2 == 0, math.random(400) == 1
      local key, value = random_key(is_plain), math.random(-999, 999)
      local cell = is_plain and key or '"' .. key:gsub('"', '""') .. '"'
      lines[#lines + 1] = cell .. separator .. (is_bad and "oops" or value) .. line_end
      if is_bad then
        bad_lines[#bad_lines + 1] = tostring(line)
      else
        keys[#keys + 1] = not sums[key] and key or nil
        sums[key] = (sums[key] or 0) + value
      end
      line = line + count_lines(lines[#lines])
    end
    local records = {}
    for i, key in ipairs(keys) do
      records[i] = { d = key, v = sums[key] }
    end
    return files.holding(table.concat(lines)), records, bad_lines
  end

  for seed = 1, 12 do
    local setup = { simd = seed % 2 == 0, threads = seed % 4 < 2 and 1 or 3, block_rows = seed <= 8 and 4 or nil }
    it(("reads back as it was written, seed %d"):format(seed), function()
      local path, records, bad_lines = random_file(seed)
      local cube, ws = new_cube(setup)
      refusals.of_data(ws, function() cube:load(path) end, ("%s:%s:"):format(path, bad_lines[1]))
      local rejects, rejected_lines = files.path(), {}
      cube:load(path, { rejects = rejects })
      assert.same(records, cube:query({ rows = "d", measures = "v" }):records())
      assert.equal(#records, #ws.dimensions.d:members())
      for row in cuboid.rows(rejects) do
        rejected_lines[#rejected_lines + 1] = row.line
      end
      assert.same(bad_lines, rejected_lines)
    end)
  end
end)

describe("a load that runs out of memory", function()
  after_each(function()
    core.fail_allocation(0)
    files.remove_all()
  end)

  local function sweep(source)
    local ws = cuboid.open(nil, { threads = 3, block_rows = 4 })
    ws:dimension("d", { levels = { "group", "d" } })
    ws:dimension("e", { members = { "x", "y" } })
    local cube = ws:cube("c", { dimensions = { "d", "e" }, measures = { "v", "w" } })
    local options = { map = { w = "v * 2" }, rejects = files.path() }
    for n = 1, math.huge do
      core.fail_allocation(n)
      local ok, result = pcall(cube.load, cube, source, options)
      local unused = core.fail_allocation(0)
      if ok then
        assert.is_true(unused > 0, "a failed allocation went unnoticed")
        return result, cube
      end
      assert.matches("not enough memory", result)
      assert.same({ 0, "" }, { #ws.dimensions.d:members(), files.read(options.rejects) })
      assert.is_nil(cube:get("v", {}))
    end
  end

  it("changes nothing, whichever allocation fails", function()
    local path =
      files.holding("group,d,e,v\n" .. ('g,"a ""long"" key, e\u{301}",x,1.5\ng,7,y,2\n'):rep(35) .. "g,8,z,1\n")
    for _, source in ipairs { path, read(files.read(path)) } do
      local report, cube = sweep(source)
      assert.same({ read = 71, loaded = 70, rejected = 1, dropped = 0 }, report)
      assert.equal(245, cube:get("w", {}))
    end
  end)
end)
