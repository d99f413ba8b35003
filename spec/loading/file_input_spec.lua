local core = require "cuboid.core"
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local ledger = require "spec.fixtures.ledger"
local process = require "spec.bench.process"

local file, by_city = ledger.file, ledger.by_city

local function refused(source, ...) return ledger.refuses(nil, source, ...) end

local function utf16(text)
  return "\255\254"
    .. text:gsub(utf8.charpattern, function(letter) return string.pack("<I2", utf8.codepoint(letter)) end)
end

local function packed(text) return process.output("zstd -qc " .. files.holding(text)) end

describe("a file's bytes", function()
  after_each(files.remove_all)

  local LONG = "city,amount\n" .. ("Z\u{FC}rich,1\n"):rep(30000)

  it("are in the encoding that is named", function()
    assert.equal("Z\u{FC}rich=5", by_city(file("city,amount\nZ\252rich,\1285\n", { encoding = "windows-1252" })))
    local cube = ledger.new { setup = { block_rows = 1 } }
    cube:load(file(utf16(LONG), { encoding = "utf-16" }))
    assert.equal("Z\u{FC}rich=30000", ledger.show(cube, "city"))
  end)

  it("are refused in any other, by line and option", function()
    refused(file "city,amount\nBern,1\nZ\252rich,1\n", ":3:", "encoding")
    refused(file(utf16 "city,amount\r\nBern,1\r\n"), "encoding")
    refused(file("city,amount\nBern,1\n\129,1\n", { encoding = "windows-1252" }), ":3:", "encoding")
    refused(file(utf16 "city,amount\nBern,1\n" .. "x", { encoding = "utf-16" }), ":3:", "encoding")
    refused(file("city,amount\n", { encoding = "klingon" }), "klingon")
  end)

  it("may be packed with zstd, in any number of frames", function()
    assert.equal("Z\u{FC}rich=30000 Bern=2", by_city(files.holding(packed(LONG) .. packed "Bern,2\n", ".csv.zst")))
    local path = files.holding(packed(utf16(LONG)), ".zst")
    assert.equal("Z\u{FC}rich=30000", by_city(cuboid.csv(path, { encoding = "utf-16" })))
  end)

  it("are refused if the packing is damaged", function()
    refused(files.holding(packed(LONG):sub(1, -6), ".zst"), "cut short")
    refused(files.holding(LONG, ".zst"), "cannot read")
  end)

  it("are refused if they were packed with a window over 128 MiB", function()
    local wide = process.output("zstd -qc --long=28 < " .. files.holding(LONG))
    refused(files.holding(wide, ".zst"), "128 MiB")
  end)

  it("may come from standard input", function()
    local script = files.holding [[
      local ws = require("cuboid").open()
      ws:dimension("city", {})
      local cube = ws:cube("c", { dimensions = "city", measures = "amount" })
      local ok, problem = pcall(cube.load, cube, "-")
      print(ok and cube:get("amount", {}) or problem)
    ]]
    local function piped(text)
      return process.output(("cat %s | %s"):format(files.holding(text), process.cuboid(script)))
    end
    assert.equal("1200.5\n", piped "city;amount\nBern;1.200\nChur;0,5\n")
    assert.matches("stdin:2:", piped "city,amount\nBern,x\n")
  end)
end)

describe("several files", function()
  after_each(files.remove_all)

  local DATED = { dimensions = { "date", "city" } }
  local AMERICAN = "date,city,amount,note\n01/02/2024,Bern,1.200,x\n01/13/2024,Bern,1,y\n"
  local EUROPEAN = "Export\nAmount;City;Date\n1.200;Chur;01/02/2024\n0,5;Chur;13/02/2024\n"

  it("are one load, each with its own layout and conventions", function()
    local cube = ledger.new(DATED)
    local paths = { files.holding(AMERICAN), files.holding "date,city,amount\n", files.holding(EUROPEAN) }
    assert.equal(4, cube:load(paths).read)
    assert.equal("2024-01/Bern=2.2 2024-02/Chur=1200.5", ledger.show(cube, "date.month", "city"))
  end)

  it("may share options, have their own, or match a pattern", function()
    local stem = files.path()
    local second, first = files.holding("Chur,2\n", "-2.csv", stem), files.holding("Bern,1\n", "-1.csv", stem)
    local options = { columns = { "city", "amount" } }
    assert.equal("Chur=2 Bern=1", by_city(cuboid.csv({ second, first }, options)))
    assert.equal("Bern=1 Chur=2", by_city(cuboid.csv(stem .. "-*.csv", options)))
    assert.equal("Bern=1 Sion=3", by_city { cuboid.csv(first, options), file "amount,city\n3,Sion\n" })
    refused(stem .. "-*.tsv", "cannot read", "*.tsv")
  end)

  it("serve dimensions and cuboid.rows", function()
    local paths, cities = { files.holding(AMERICAN), files.holding "note,city\nz,Chur\n" }, {}
    assert.equal(2, #cuboid.open():dimension("city", { source = paths, levels = "city" }):members())
    for row in cuboid.rows(paths) do
      table.insert(cities, row.city)
    end
    assert.same({ "Bern", "Bern", "Chur" }, cities)
  end)

  it("are all refused for a fault in one, which is named", function()
    local good, bad = files.holding(AMERICAN), files.holding "city,amount\nChur,x\n"
    refused({ good, bad }, bad .. ":2:")
    ledger.refuses(DATED, { good, bad }, bad, 'no column "date"')
    refused({ good, good .. ".absent" }, "cannot read")
    local rejects = files.path()
    assert.equal("Bern=2.2", by_city({ good, bad }, { rejects = rejects }))
    assert.is_truthy(files.read(rejects):find(bad, 1, true))
    assert.error_matches(function() by_city({ good, rejects }, { rejects = rejects }) end, "being loaded")
  end)

  it("change nothing, whichever allocation fails", function()
    local wide = utf16 "city;01/02/2024;13/02/2024\nBERN;1.200;0,5\n"
    local options = { encoding = "utf-16", unpivot = { keep = "city", key = "date", value = "amount" } }
    local source = { files.holding(AMERICAN), cuboid.csv(files.holding(packed(wide), ".zst"), options) }
    local cube = ledger.new(DATED)
    for n = 1, math.huge do
      core.fail_allocation(n)
      local ok, problem = pcall(cube.load, cube, source, { case = "merge" })
      local unused = core.fail_allocation(0)
      if ok then
        assert.is_true(unused > 0, "a failed allocation went unnoticed")
        break
      end
      assert.matches("not enough memory", problem)
      assert.is_nil(cube:get("amount", {}))
    end
    assert.equal("Bern=1202.7", ledger.show(cube, "city"))
  end)
end)

describe("a file of a kind that is not read", function()
  after_each(files.remove_all)

  it("is refused with what to do, unless it is declared to be text", function()
    for suffix, advice in pairs { [".csv.gz"] = "unpack it", [".XLS"] = "save it as .xlsx", [".parquet"] = "Arrow" } do
      local path = files.holding("city,amount\nBern,1\n", suffix)
      refused(path, "files are not read", advice)
      assert.equal("Bern=1", by_city(cuboid.csv(path)))
    end
  end)
end)
