local sample = require "cuboid.shell.sample"
local shell = require "spec.fixtures.shell"

local SALES = [[
Order Date,Region,City,Net Sales
2024-01-15,West,Bern,10.50
2024-02-20,West,"Biel, Bienne",20
2024-04-25,East,Chur,40
2025-01-30,East,Chur,80
]]

local MODEL = [[
local ws = require("cuboid").open()
print "chatter"; io.write "more\n"; io.stdout:write "yet more\n"
ws:dimension("d", {})
ws:cube("a", { dimensions = "d", measures = "m" }):load { { d = "x", m = 1 } }
ws:cube("b", { dimensions = "d", measures = "m" }):load { { d = "x", m = 2 } }
ws:scenario("up").cubes.b:scale("m", {}, 3)
]]

describe("cuboid query", function()
  local folder

  before_each(function()
    folder = shell.folder()
    folder:write("sales.csv", SALES)
    folder:write("model.lua", MODEL)
  end)

  after_each(function() folder:remove() end)

  it("names the ends of a range as a condition does, where keys repeat", function()
    folder:write("months.csv", "year,month,x\n2023,1,1\n2023,2,1\n2024,1,2\n2024,2,3\n2024,3,9\n")
    local command = "cuboid query months.csv --measures x --format csv --where year=2024 --where month="
    assert.matches("name one: 2023/1, 2024/1; write each end", folder:run(command .. "1..2").err)
    assert.equal("x\n5\n", folder:run(command .. "2024/1..2024/2").out)
  end)

  for options, expected in pairs {
    ["--rows year --totals"] = "Total,150.5 2024,70.5 2025,80",
    ["--rows region --columns year"] = "West,2024,30.5 East,2024,40 East,2025,80",
    ["--rows region,year --order -net_sales --top 2"] = "East,2025,80 East,2024,40",
    ["--rows region --having 'net_sales < 100'"] = "West,30.5",
    ["--where city=Bern,Chur --where year=2024"] = "50.5",
    ["--where 'city=Biel, Bienne'"] = "20",
    ["--where 'city=\"Biel, Bienne\",Bern'"] = "30.5",
    ["--where 'City != Chur'"] = "30.5",
    ["--where month=2024-02..2024-04"] = "60",
    ["--where 'order date>=2024-02-20' --where 'order date<=2024-12'"] = "60",
    ["--calc 'half = net_sales / 2' --measures half"] = "150.5,75.25",
  } do
    it("answers " .. options, function()
      local result = folder:run("cuboid query sales.csv --measures 'Net Sales' --format csv " .. options)
      assert.same({ 0, "" }, { result.status, result.err })
      assert.equal(expected, (result.out:match("\n(.*)\n$"):gsub("\n", " ")))
    end)
  end

  it("reads standard input, prints every row, and writes files", function()
    folder:write("long.csv", sample.csv())
    local result = folder:run "cat long.csv | cuboid query - --rows month,city,product"
    assert.equal(288 + 2, select(2, result.out:gsub("\n", "")))
    assert.same({ status = 0, out = "", err = "" }, folder:run "cuboid query sales.csv --rows region --output out.md")
    assert.matches("| West +| +30.5", folder:read "out.md")
    assert.matches("^PK", folder:run("cuboid query sales.csv --format xlsx").out)
  end)

  it("knows a field by the name of its column", function()
    folder:write("ids.csv", "StoreID,Amount ($)\n101,1\n102,2\n101,4\n")
    local result = folder:run "cuboid query ids.csv --rows StoreID --measures 'Amount ($)' --format csv"
    assert.equal("store,amount\n101,5\n102,2\n", result.out)
  end)

  it("keeps what a script prints out of the answer", function()
    local result = folder:run "cuboid query model.lua --cube b --scenario base --scenario up --format csv"
    assert.same({ status = 0, out = "scenario,m\nbase,2\nup,6\n", err = "chatter\nmore\nyet more\n" }, result)
    assert.same(result, folder:run "cuboid query model.lua --cube b --scenario base,up --format csv")
  end)

  it("refuses a bad row, unless it has a file for rejects", function()
    folder:write("bad.csv", SALES .. "2025-02-13,East,Chur,lots\n")
    local refused = folder:run "cuboid query bad.csv"
    assert.same({ 1, "" }, { refused.status, refused.out })
    assert.matches("^cuboid: bad.csv:6: .*%-%-rejects FILE", refused.err)
    local result = folder:run "cuboid query bad.csv --rejects r.csv --measures net_sales --format csv"
    assert.equal("net_sales\n150.5\n", result.out)
    assert.matches("1 bad row %(see r.csv%)", result.err)
  end)

  it("takes the options of a file", function()
    folder:write("bare.csv", "Bern;1,250\nChur;2,500\n")
    local line = "cuboid query bare.csv --header city,amount --separator ';' --measures amount --format csv"
    assert.matches("%-%-decimal MARK", folder:run(line).err)
    assert.equal("amount\n3.75\n", folder:run(line .. " --decimal ,").out)
    folder:write("oil.csv", "firm,amount\nShell,1\nTotal,2\n")
    line = "cuboid query oil.csv --measures amount --format csv"
    assert.matches("%-%-option totals=false", folder:run(line).err)
    assert.equal("amount\n3\n", folder:run(line .. " --option totals=false").out)
  end)

  for line, problem in pairs {
    ["query absent.csv"] = "absent.csv",
    ["query sales.csv --rows regoin"] = 'did you mean "region"',
    ["query sales.csv --where city=Basel"] = '"Basel"',
    ["query sales.csv --where city"] = "is no selection",
    ["query sales.csv --where city=Bern --where city=Chur"] = "selected twice",
    ["query sales.csv --format jsn"] = 'did you mean "json"',
    ["query sales.csv --output sales.csv"] = "the file that was opened",
    ["query model.lua"] = "name one with %-%-cube",
    ["profile model.lua"] = "not a table",
    ["absent.csv"] = "absent.csv",
  } do
    it("fails for " .. line, function()
      local result = folder:run("cuboid " .. line)
      assert.same({ 1, "" }, { result.status, result.out })
      assert.matches("cuboid: [^\n]*" .. problem, result.err)
    end)
  end

  it("describes and checks a workspace file, and fails for a damaged one", function()
    assert.equal(0, folder:run("echo .save w.cuboid | cuboid sales.csv").status)
    assert.matches('cube "sales"\n.*4 facts', folder:run("cuboid info w.cuboid").out)
    assert.matches("^w.cuboid is sound", folder:run("cuboid check w.cuboid").out)
    folder:write("cut.cuboid", folder:read("w.cuboid"):sub(1, 5000))
    for _, line in ipairs { "check cut.cuboid", "check sales.csv", "check absent.cuboid", "info absent.cuboid" } do
      local result = folder:run("cuboid " .. line)
      assert.same({ 1, "" }, { result.status, result.out })
      assert.matches(line:match " (.*)", result.err)
    end
  end)

  it("has profile, infer and info beside it", function()
    assert.matches("4 rows, 4 columns.*Net Sales +decimal +measure", folder:run("cuboid profile sales.csv").out)
    assert.equal(0, folder:run("cuboid infer sales.csv >m.lua && cuboid run m.lua").status)
    assert.matches('cube "sales"\n.*net_sales +sum', folder:run("cuboid info m.lua").out)
  end)
end)
