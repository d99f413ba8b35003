local complete = require "cuboid.shell.complete"
local outlets = require "spec.fixtures.outlets"
local sample = require "cuboid.shell.sample"
local sessions = require "cuboid.shell.session"
local shell = require "spec.fixtures.shell"

describe("the REPL from a pipe", function()
  local folder

  local function repl(arguments, input)
    folder:write("input", input)
    return folder:run(("cuboid %s <input"):format(arguments))
  end

  local function last_table(out) return out:match "^.*MARK\n(.*)$" end

  before_each(function()
    folder = shell.folder()
    folder:write("sales.csv", sample.csv())
  end)

  after_each(function() folder:remove() end)

  it("prints only values, and keeps locals", function()
    local input = 'local x = 2\r\nx *\n 3, "a"\n.5\nt = { 1, b = { c = "d" } }\nt.t = t\nt\n1234567890123.456\nnil'
    local out = '6\ta\n0.5\n{ 1, b = { c = "d" }, t = {...} }\n1234567890123.456\nnil\n'
    assert.same({ status = 0, out = out, err = "" }, repl("", input))
  end)

  it("goes on after an error, with no traceback, and fails at the end", function()
    local result =
      repl("--sample", "slaes:query {}\nsales:qeury {}\nsales:get 'unit'\n.dril\n.frob\n.top\n1 +* 2\n7\nif x then")
    assert.same({ 1, "7\n" }, { result.status, result.out:match "[^\n]*\n$" })
    for _, pattern in ipairs { '"sales"%?', '"query"%?', '"units"%?', "command .frob", "as .top N", "'end'" } do
      assert.matches("error: [^\n]*" .. pattern, result.err)
    end
    assert.not_matches("traceback", result.err)
    assert.not_matches("%.lua", result.err)
  end)

  it("survives globals that hide Lua's own, and saves them so", function()
    local result =
      repl("sales.csv", 'type, table = "Bern", 1\nsales:get("units", { city = type })\n.rows city\n.save s.lua')
    assert.same({ 0, "11702" }, { result.status, result.out:match "%d+" })
    assert.matches("Bern +11,702", folder:run("cuboid run s.lua").out)
  end)

  it("names a table's global after its file", function()
    for name, global in pairs { ["Sales 2024.csv"] = "sales_2024", ["table.csv"] = "table_", ["東京.csv"] = "cube" } do
      folder:write(name, "city,units\nBern,3\nChur,4\n")
      local result = repl(shell.quote(name), global .. ':get("units", {})')
      assert.equal("7\n", result.out)
      assert.matches(global, result.err)
    end
  end)

  it("says which rows it left out, and writes no file", function()
    folder:write("bad.csv", sample.csv() .. "Total,,,1,2,3\n")
    local result = repl("bad.csv", 'bad:get("row_count", {})')
    assert.equal("288\n", result.out)
    assert.matches("Left out of every total: 1 bad row.*\n  line 290: ", result.err)
    assert.equal("bad.csv\ninput\nsales.csv\nstderr\n", folder:run("ls").out)
  end)

  it("opens a script, with its workspace, cubes, globals and arguments", function()
    folder:write(
      "model.lua",
      [[local w = require("cuboid").open(); w:dimension("d", {}); rate = tonumber(...)
        w:cube("Unit Sales", { dimensions = "d", measures = "m" }):load { { d = "a", m = rate } }]]
    )
    local result = repl("model.lua 4", 'rate, Unit_Sales == ws.cubes["Unit Sales"]\nx = rate + 1\n.rows d\n.save s.lua')
    assert.matches("^4\ttrue\n.*Total +4\n$", result.out)
    assert.equal(result.out:match "\n(.*)", folder:run("cuboid run s.lua").out)
  end)

  for commands, request in pairs {
    [".rows region\n.drill West"] = 'rows = "store.city", where = { store = "West" }',
    [".rows region\n.drill West by category"] = 'rows = "product.category", where = { store = "West" }',
    [".rows region\n.drill West\n.up"] = 'rows = "store.region"',
    [".rows year\n.drill 2024\n.expand 2024-Q1\n.up"] = 'rows = "time.year"',
    [".rows Region year\n.pivot year\n.pivot"] = 'rows = "time.year", columns = "store.region"',
    [".rows city\n.top 2 units"] = 'rows = "store.city", top = 2, order = "-units"',
    [".rows city\n.sort -cost\n.having units > 5000"] = 'rows = "store.city", order = "-cost", having = "units > 5000"',
    [".slice West/Bern\n.slice month>=2024-06"] = 'where = { store = "Bern", time = { from = "2024-06" } }',
    [".slice city=Bern, Chur\n.slice Cake\n.unslice product"] = 'where = { store = { "Bern", "Chur" } }',
    ['.slice { store = "East" }\n.through\n.rows city'] = 'rows = "store.city", where = { store = "East" }',
    [".rows city\n.rows year\n.back"] = 'rows = "store.city"',
    [".measures units\n.calc price = revenue / units"] = 'measures = { "units", "price" }',
  } do
    it("answers " .. commands:gsub("\n", " "), function()
      local same = ("tostring(_) == tostring(sales:query { totals = true, %s })"):format(request)
      local result = repl("--sample", ("%s\n%s"):format(commands, same))
      assert.same({ 0, "true" }, { result.status, result.out:match "([^\n]*)\n$" }, result.err)
    end)
  end

  it("runs every other command", function()
    local input = ".cubes\n.members city\n.use sales\n.measures units\n.rows city\n.columns year\n.bars\n.spark\n"
      .. ".format units 0.0\n.labels off\n.language de\n.empty\n.totals off\n.page 2 3\n.explain\n.timer\n.show\n"
      .. ".help\n.help drill\nhelp\n.open sales.csv\n.rows city\n.save out.json\n.script\n.quit\nerror()"
    local result = repl("--sample", input)
    assert.equal(0, result.status, result.err)
    for _, pattern in ipairs {
      "Bern +Geneva",
      "▁█",
      "██",
      "%d%.0 ",
      "Page 2: 4 to 4 of 4",
      "%.drill",
      "Inferred",
    } do
      assert.matches(pattern, result.out)
    end
    assert.matches('"city": ?"Bern"', folder:read "out.json")
  end)

  it("saves a script that gives the last table again", function()
    local result = repl(
      "sales.csv",
      [[.calc profit = revenue - cost
        local factor = 1.5
        sales:scale("revenue", { city = "Bern" }, factor)
        sales:scale("revenu", {}, 2)
        sales:scale("cost", { city = "Chur" }, 2); error "half way"
        sales:query { rows = "city" }
        first = _[1].city
        1 + sales:scale("cost", { city = first }, 3)
        rise = ws:scenario "rise"
        rise.cubes.sales:scale("units", {}, 2)
        rise.cubes.sales:query { rows = "time.year", where = { city = function(key) return key ~= "Chur" end } }
        print "MARK"
        .expand 2024
        .save again.lua]]
    )
    assert.matches("2024%-Q4", last_table(result.out))
    assert.same({ status = 0, out = last_table(result.out), err = "" }, folder:run "cuboid run again.lua")
  end)

  it("keeps changes in a workspace file, and a saved script does not make them again", function()
    assert.equal(0, repl("sales.csv", ".save shop.cuboid").status)
    local result = repl(
      "shop.cuboid",
      [[sales:scale("units", {}, 2)
        sales:summarize()
        sales:drop_summaries(); sales:drop_summaries()
        sales:drop_summaries()
        ws:transaction(function() end)
        r = ws:scenario "r"
        r.cubes.sales:get("units", {})
        .calc p = cost / 2
        print "MARK"
        .rows city
        .save s.lua]]
    )
    assert.matches("Bern +23,404", last_table(result.out))
    assert.same({ status = 0, out = last_table(result.out), err = "" }, folder:run "cuboid run s.lua")
    local line = "cuboid query shop.cuboid --where city=Bern --calc 'x = units + 1' --measures x --format csv"
    assert.same({ status = 0, out = "x\n23405\n", err = "" }, folder:run(line))
    result = repl("shop.cuboid --readonly", 'sales:scale("units", {}, 2)\nsales.measure_named.x\nws:close()\n7')
    assert.same({ "nil\n7\n", 1 }, { result.out, select(2, result.err:gsub("error:", "")) })
  end)

  it("saves findings as the call that made them, and no entry that a file refused", function()
    assert.equal(0, repl("sales.csv", ".save shop.cuboid").status)
    local result = repl(
      "shop.cuboid",
      [[sales:calc("wrong", "nothing + 1")
        print "MARK"
        cuboid.correlation { cube = sales, by = "city" }
        .save s.lua]]
    )
    assert.same({ status = 0, out = last_table(result.out), err = "" }, folder:run "cuboid run s.lua")
    assert.not_matches("wrong", folder:read "s.lua")
  end)

  it("keeps the cubes of an earlier workspace, and goes on from a script's last table", function()
    local input = '.rows city\n.save s.lua\nws = cuboid.open()\nprint "MARK"\nsales:get("row_count", {})'
    assert.equal("288\n", last_table(repl("sales.csv", input).out))
    assert.matches("%-\nZurich[^\n]*\nTotal +43,021[^\n]*\n$", repl("s.lua", ".top 1").out)
  end)

  it("opens again the file that a script has closed", function()
    folder:write(
      "make.lua",
      [[local ws <close> = require("cuboid").open "new.cuboid"; ws:dimension("d", { members = { "a" } })]]
    )
    assert.equal("a\n", repl("make.lua", "ws.dimensions.d:members()[1]").out)
  end)

  it("overwrites no file unasked, and saves no password", function()
    folder:write("old.lua", "mine")
    local result =
      repl("sales.csv", 'u = "trino://me:secret@h/x"\n.save old.lua\n.save sales.csv replace\n.save new.lua')
    assert.matches('"old.lua" exists.*"sales.csv" is the file that was opened', result.err)
    assert.same({ "mine", sample.csv() }, { folder:read "old.lua", folder:read "sales.csv" })
    assert.matches('u = "trino://me@h/x"', folder:read "new.lua")
    assert.equal(0, repl("sales.csv", ".save old.lua replace").status)
  end)
end)

describe("completion", function()
  local session = sessions.new(io.stderr)
  local sales, _, ws = outlets.new()
  session.globals.ws = ws
  session:bind_cubes()
  session:remember(sales:query { rows = "shop.state" })

  for typed, expected in pairs {
    ["led"] = "ledger",
    ["x = ws.cu"] = "cubes",
    ["ws.cubes."] = "ledger sales",
    ["ws.cubes.sales:sc"] = "scale",
    ["cuboid.goa"] = "goal_seek",
    ["_:dr"] = "drill",
    ["sales:query {}:piv"] = "pivot",
    ["sales:query {\n  ro"] = "rows",
    ['sales:query { rows = { "item", "shop.s'] = "shop.shop shop.size shop.state",
    ['ledger:query { measures = "'] = "amount",
    ["sales:query { order = '-c"] = "cash",
    ["sales:query { where = { it"] = "item",
    ['sales:query { where = { ["shop.ci'] = "shop.city",
    ['sales:query { where = { ["shop.state"] = { "CA", "'] = "BC CA VA",
    ['sales:query { where = { time = { from = "2024-01", to = "2024-1'] = "2024-10 2024-11 2024-12",
    ['sales:get("units", { shop = "ri'] = "Richmond",
    ['sales:load("examples/retail/st'] = "examples/retail/stores.csv",
    ['help "goal'] = "goal_seek",
    [".dr"] = "drill",
    [".drill V"] = "VA",
    [".drill Vi"] = "Victoria",
    [".drill CA by it"] = "item",
    [".rows item, cou"] = "country",
    [".slice size=small,"] = "large small",
    [".use l"] = "ledger",
    [".open exa"] = "examples/",
    ["nothing.at.al"] = "",
  } do
    it(
      "of " .. typed:gsub("\n", " "),
      function() assert.equal(expected, table.concat(complete.candidates(session, typed), " ")) end
    )
  end
end)
