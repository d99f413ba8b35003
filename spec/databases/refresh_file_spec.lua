local cuboid = require "cuboid"
local databases = require "spec.fixtures.databases"
local files = require "spec.fixtures.files"
local histories = require "spec.fixtures.histories"
local refusals = require "spec.fixtures.refusals"

local OPTIONS = { watermark = "id", id = "id", deleted = "remove" }

describe("a mapping in a workspace file", function()
  local path, url, run, ws

  local function reopened(options)
    if ws then ws:close() end
    ws = cuboid.open(path, options)
    return ws.cubes.sales
  end

  local function define()
    ws:dimension("city", { source = cuboid.sql(url, "select * from cities"), levels = "city" })
    ws:dimension("lot", {})
    local cube = ws:cube("sales", { dimensions = { "city", "lot" }, measures = "amount" })
    cube:mapping("orders", cuboid.sql(url, "select * from orders"), OPTIONS)
    return cube
  end

  before_each(function()
    path = files.path()
    url, run = databases.sqlite [[create table cities as select 'Bern' as city;
      create table orders(id, city, lot, amount); insert into orders values (1, 'Bern', 1, 1), (2, 'Bern', 2, 2)]]
    reopened()
    define():refresh()
  end)

  after_each(function()
    ws = ws:close()
    files.remove_all()
  end)

  it("goes on from its watermark, which another opener sees with the facts", function()
    run "insert into orders values (3, 'Bern', 1, 4)"
    local cube, other = reopened { connect = url }, cuboid.open(path)
    assert.same({ read = 2, added = 1, replaced = 0, removed = 0 }, cube:refresh())
    assert.same({ 7, "3" }, { other.cubes.sales:get("amount", {}), other.cubes.sales:mappings()[1].watermark })
    cube:refresh()
    assert.same({ 2, "refresh" }, { #other:loads(), other:loads()[2].mode })
    other:close()
  end)

  it("contacts nothing until the opener allows it, or gives it again", function()
    run "drop table cities"
    for _, options in ipairs { {}, { connect = false }, { connect = { url .. "2" } } } do
      local cube = reopened(options)
      refusals.of_call(ws, function() cube:refresh() end, url, "connect = {")
    end
    run "create table cities as select 'Bern' as city"
    assert.equal(0, reopened({ connect = true }):refresh().added)
    reopened()
    assert.equal(0, define():refresh().added)
  end)

  it("does not lend its leave to other SQL in the file", function()
    local source = cuboid.sql(url, "select * from orders")
    ws.cubes.sales:mapping("other", source, { id = "id", cancelled = "1 = 1", mode = "add" })
    reopened()
    local cube = define()
    refusals.of_call(ws, function() cube:refresh() end, "connect = {")
  end)

  it("may be defined again, but not run, where the file is only read", function()
    reopened { readonly = true }
    local cube = define()
    refusals.of_call(ws, function() cube:refresh() end, "read")
  end)

  it("reads more rows than its memory holds", function()
    run [[with recursive n(i) as (select 3 union all select i + 1 from n where i < 60000)
      insert into orders select i, 'Bern', i / 100, 1 from n]]
    local options = { connect = true, memory = 1 << 20, block_rows = 16 }
    assert.equal(59998, reopened(options):refresh().added)
    run "update orders set amount = 2, lot = lot + 1000 where id > 2 and id % 2 = 0; delete from orders where id = 3"
    local report = reopened(options):refresh()
    assert.same({ 29999, 1 }, { report.replaced, report.removed })
    local cube = reopened()
    assert.same({ 89999, 100 }, { cube:get("amount", {}), cube:get("amount", { lot = 1599 }) })
  end)

  it("agrees with the plain evaluator on random histories, reopened each time", function()
    local database = { orders = "history", url = url }
    run("create table history" .. histories.COLUMNS)
    function database.fill(values)
      run("delete from history;" .. (values and "insert into history values " .. values or ""))
    end
    for seed = 101, 100 + tonumber(os.getenv "HISTORIES" or 4) do
      path = files.path()
      histories.check(seed, database, 5, function()
        reopened { connect = true }
        return ws
      end)
    end
  end)
end)
