-- libcuboid as an extension of the sqlite3 shell.
local files = require "spec.fixtures.files"
local hosts = require "spec.fixtures.hosts"

local MODEL = [[
local ws = require("cuboid").open()
ws:calendar("time", { from = "2024-01-01", to = "2024-03-31", grain = "month" })
ws:dimension("shop", { levels = { "coast", "city", { "shop", key = "id", label = "name" } }, attributes = "kind",
  source = {
    { coast = "West", city = "Portland", id = "007", name = "Pearl", kind = "Cafe" },
    { coast = "West", city = "Salem", id = "7", name = "O'Hara", kind = "Kiosk" },
    { coast = "East", city = "Portland", id = "8", name = "Harbor", kind = "Cafe" } } })
local sales = ws:cube("sales", { dimensions = { "time", "shop" },
  measures = { "units", { "stock", plan = { time = "last" } } } })
sales:load {
  { time = "2024-01", id = "007", units = 10, stock = 5 }, { time = "2024-02", id = "007", units = 19.5, stock = 3 },
  { time = "2024-02", id = "7", units = 30.5 }, { time = "2024-03", id = "8", units = 40, stock = 1 } }
sales:calc("share", "units / units[shop = all]")
sales:calc("checked", function(units) return units ~= 40 and units or error "forty was read" end)
ws:scenario("plan").cubes.sales:scale("units", { shop = "East" }, 2)
]]

describe("the SQLite extension", function()
  local folder

  setup(function()
    folder = hosts.folder()
    folder:write("model.lua", MODEL)
  end)
  teardown(function() folder:__close() end)

  local function shell(sql, database)
    local script = folder:write("script.sql", (".load '%s'\n%s"):format(hosts.built "libcuboid", sql))
    local command = "cd %s && " .. hosts.ENVIRONMENT .. "sqlite3 -init /dev/null -batch %s < %s"
    return (hosts.try(command, folder.path, database or ":memory:", script))
  end

  local function create(arguments, name)
    return ("CREATE VIRTUAL TABLE %s USING cuboid(model = 'model.lua', %s);\n"):format(name or "t", arguments)
  end

  it("shows plans, formulas, labels and empty cells", function()
    local sql = create "rows = 'shop.coast, shop', measures = 'units, stock, share'"
      .. ".headers on\nSELECT *, shop_label, typeof(units) FROM t;"
    assert.equal(
      [[
shop_coast|shop|units|stock|share|shop_label|typeof(units)
West|007|29.5|3|0.295|Pearl|real
West|7|30.5||0.305|O'Hara|real
East|8|40|1|0.4|Harbor|integer
]],
      shell(sql)
    )
  end)

  it("shows a scenario, a slice and a grand total", function()
    local sql = create "rows = '', measures = 'units', scenario = 'plan', where = '{ time = { from = ''2024-02'' } }'"
    assert.equal("130\n", shell(sql .. "SELECT * FROM t;"))
  end)

  it("pushes down equality, IN and joins, so that other cells are not computed", function()
    local sql = create "rows = 'shop.coast, shop.kind, shop', measures = 'checked'"
    assert.matches("forty was read", shell(sql .. "SELECT sum(checked) FROM t;"))
    local narrowed = [[
      SELECT sum(checked) FROM t WHERE shop_coast = 'West';
      SELECT sum(checked) FROM t WHERE shop IN ('007', 'none', NULL);
      SELECT sum(checked) FROM t WHERE shop_kind = 'Kiosk';
      SELECT count(*) FROM t WHERE shop = 'Pearl';
      CREATE TABLE wanted (id TEXT); INSERT INTO wanted VALUES ('7'), ('7');
      SELECT sum(checked) FROM wanted CROSS JOIN t ON shop = id;]]
    assert.equal("60.0\n29.5\n30.5\n0\n61.0\n", shell(sql .. narrowed))
  end)

  it("gives what a copy of the table gives, whatever the types and collations", function()
    local sql = create "rows = 'shop.city, shop, time', measures = 'units, share'"
      .. "CREATE TABLE copy AS SELECT * FROM t; CREATE TABLE n (id INTEGER); INSERT INTO n VALUES (7);\n"
    local filters = {
      "shop = 7",
      "shop = 7.0",
      "shop = x'37'",
      "shop IN (SELECT id FROM n)",
      "shop = (SELECT id FROM n)",
      "shop_city = 'portland' COLLATE NOCASE",
      "shop_city = 'Portland' OR time = '2024-02'",
      "shop_city = 'Portland' AND shop_city IN ('Salem', 'Portland')",
      "shop_city = 'Portland' AND shop = '7'",
      "shop_city = 'West'",
      "time = '2024-Q1'",
      "units = 40",
    }
    local function answers(name)
      local script = sql
      for i, filter in ipairs(filters) do
        script = script .. ("SELECT %d, * FROM %s WHERE %s ORDER BY shop, time;\n"):format(i, name, filter)
      end
      return shell(script)
    end
    local expected = answers "copy"
    assert.matches("^1|Salem|7|2024%-02|30.5|0.61\n.*12|Portland|8|2024%-03|40|1\n$", expected)
    assert.equal(expected, answers "t")
  end)

  it("is found again in a database file, and refuses writes", function()
    assert.equal("", shell(create "rows = '', measures = 'units'", "kept.db"))
    assert.equal("100\n", shell("SELECT * FROM t;", "kept.db"))
    assert.matches("may not be modified", shell("DELETE FROM t;", "kept.db"))
  end)

  it("reads a workspace file as others change it, beside the shell's own SQLite", function()
    local plain = MODEL:gsub('sales:calc%("checked"[^\n]*', "")
    folder:write("save.lua", (plain:gsub("%.open%(%)", ".open 'shops.cuboid'")))
    folder:write("double.lua", "require('cuboid').open('shops.cuboid').cubes.sales:scale('units', {}, 2)")
    folder:write("more.lua", "ws.cubes.sales:calc('half', function(units) return units / 2 end, { temporary = true })")
    local command = hosts.built "cuboid"
    hosts.run("cd %s && %s run save.lua", folder.path, command)
    -- Closing the file in another copy of SQLite drops the process's POSIX locks on it.
    local sql = [[
CREATE VIRTUAL TABLE t USING cuboid(workspace = 'shops.cuboid', rows = 'shop.coast', measures = 'units, share');
SELECT * FROM t WHERE shop_coast = 'East';
ATTACH 'shops.cuboid' AS raw; SELECT count(*) > 0 FROM raw.sqlite_schema; DETACH raw;
.shell COMMAND run double.lua
SELECT sum(units) FROM t;
.shell COMMAND run double.lua
CREATE VIRTUAL TABLE u USING cuboid(workspace = 'shops.cuboid', model = 'more.lua', rows = '', measures = 'half');
SELECT sum(units), (SELECT half FROM u) FROM t;]]
    assert.equal("East|40|0.4\n1\n200\n400|200\n", shell((sql:gsub("COMMAND", command))))
    local writing = "CREATE VIRTUAL TABLE t USING cuboid(workspace = 'shops.cuboid', model = 'save.lua');"
    assert.matches("may not write", shell(writing))
  end)

  it("filters a file by members, and with signs, that came after the table", function()
    folder:write(
      "books.lua",
      [[
      local ws = require("cuboid").open "books.cuboid"
      local rows = { { id = "Profit" }, { id = "Sales", up = "Profit" }, { id = "Costs", up = "Profit", sign = "-" } }
      ws:dimension("account", { source = rows, key = "id", parent = "up", sign = "sign" })
      ws:dimension("city", {})
      local books = ws:cube("books", { dimensions = { "account", "city" }, measures = "amount" })
      books:load({ { id = "Sales", city = arg[1], amount = 9 }, { id = "Costs", city = arg[1], amount = 2 } },
        { mode = "add" })
      books:calc(arg[1], "amount")]]
    )
    local command = hosts.built "cuboid" .. " run books.lua"
    hosts.run("cd %s && %s run books.lua Bern", folder.path, hosts.built "cuboid")
    local sql = [[
CREATE VIRTUAL TABLE t USING cuboid(workspace = 'books.cuboid', rows = 'city, account', measures = 'amount',
  where = '{ ["account"] = { "Sales", "Costs" } }');
SELECT amount FROM t WHERE city = 'Bern' AND account = 'Profit';
.shell COMMAND Chur
SELECT amount FROM t WHERE city = 'Chur' AND account = 'Profit';]]
    assert.equal("7\n7\n", shell((sql:gsub("COMMAND", command))))
  end)

  it("does what its page says", function()
    local sql, expected = files.read("docs/sqlite.md"):match "```sql\n.load libcuboid\n(.-)```\n```text\n(.-)```"
    hosts.run('ln -s "$PWD/examples" %s', folder.path)
    assert.equal(expected, (shell(sql):gsub(" +\n", "\n")))
  end)

  it("serves a stored view only where nothing is granted", function()
    local view = "CREATE VIEW v AS SELECT sum(units) FROM t; SELECT * FROM v;"
    assert.equal("100.0\n", shell(create "measures = 'units'" .. view))
    assert.matches("unsafe use", shell(create "measures = 'units', read = '..'" .. view))
  end)

  it("takes no grants from a database file", function()
    assert.matches("create it as temp", shell(create "read = '..'", "granting.db"))
    assert.equal(
      "100\n",
      shell(create("rows = '', measures = 'units', read = '..'", "temp.t") .. "SELECT * FROM t;", "granting.db")
    )
    local planted =
      [[PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, 'rows', 'read = ''..'', rows');]]
    shell(".dbconfig defensive off\n" .. create "rows = '', measures = 'units'" .. planted, "granting.db")
    assert.matches("create it as temp", shell("SELECT * FROM t;", "granting.db"))
  end)

  it("keeps a tree's upper rows under a filter on its attribute", function()
    folder:write(
      "tree.lua",
      [[local ws = ...
      local rows = { { id = "All", type = "" }, { id = "Rent", up = "All", type = "cost" } }
      ws:dimension("account", { source = rows, key = "id", parent = "up", attributes = "type" })
      ws:cube("ledger", { dimensions = "account", measures = "amount" }):load { { id = "Rent", amount = 9 } }]]
    )
    local sql = "CREATE VIRTUAL TABLE t USING cuboid(model = 'tree.lua', rows = 'account.type, account');"
    assert.equal("All\nRent\n", shell(sql .. "SELECT account FROM t WHERE account_type = 'cost';"))
  end)

  it("has rows that add up by default, where a dimension is parent-child", function()
    folder:write(
      "tree.lua",
      [[
      ws:dimension("account", { source = { { id = "All" }, { id = "Rent", up = "All" } }, key = "id", parent = "up" })
      ws:dimension("city", {})
      ws:cube("books", { dimensions = { "account", "city" }, measures = "amount" })
        :load { { id = "Rent", city = "Bern", amount = 9 } }]]
    )
    assert.equal("9\n", shell "CREATE VIRTUAL TABLE t USING cuboid(model = 'tree.lua'); SELECT sum(amount) FROM t;")
  end)

  it("says what is wrong with a table, and goes on", function()
    folder:write("reach.lua", "require('cuboid').rows('/etc/passwd')()")
    folder:write("spin.lua", "while true do end")
    local problems = {
      ["model = 'model.lua', row = 'shop'"] = 'did you mean "rows"',
      ["model = 'model.lua', rows = 'shop.citty'"] = "did you mean",
      ["model = 'model.lua', cube = 'none'"] = 'no cube "none"',
      ["model = 'model.lua', seconds = soon"] = "seconds must be a number",
      ["model = 'model.lua', where = '{'"] = "where:1:",
      ["model = 'model.lua', cache = no"] = "true or false",
      ["workspace = 'none.cuboid'"] = "none.cuboid",
      ["'model.lua'"] = "has no name",
      ["cube = 'sales'"] = "name a script",
      ["model = 'none.lua'"] = "cannot open none.lua",
      ["model = 'reach.lua'"] = "may not read",
      ["model = 'spin.lua', seconds = 0.05"] = "time limit",
    }
    for arguments, words in pairs(problems) do
      local printed = shell(("CREATE VIRTUAL TABLE t USING cuboid(%s);\nSELECT 'alive';"):format(arguments))
      assert.matches(words, printed, 1, true)
      assert.matches("alive", printed)
    end
  end)
end)
