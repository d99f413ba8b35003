local cuboid = require "cuboid"
local databases = require "spec.fixtures.databases"
local files = require "spec.fixtures.files"
local histories = require "spec.fixtures.histories"
local refusals = require "spec.fixtures.refusals"

describe("a refresh", function()
  local ws, cube, url, run, orders

  local function define(options)
    options.map = options.map or { time = "day" }
    cube:mapping("orders", orders, options)
  end

  local function total(slice) return cube:get("amount", slice or {}) end

  before_each(function()
    ws = cuboid.open(nil, { block_rows = 4 })
    ws:calendar("time", { from = "2024-01-01", to = "2024-12-31" })
    ws:dimension("city", {})
    cube = ws:cube("sales", { dimensions = { "time", "city" }, measures = "amount" })
    url, run = databases.sqlite [[
      create table orders(id, seq, day, city, amount, status default 'ok');
      insert into orders(id, seq, day, city, amount) values
        (1, 10, '2024-01-10', 'Bern', 1), (2, 20, '2024-02-10', 'Bern', 2), (3, 30, '2024-03-10', 'Chur', 4);]]
    orders = cuboid.sql(url, "select * from orders")
  end)

  teardown(files.remove_all)

  it("reads only from the watermark on", function()
    define { watermark = "seq" }
    assert.same({ read = 3, added = 3, replaced = 0, removed = 0 }, cube:refresh())
    run "insert into orders values (4, 100, '2024-03-11', 'Thun', 8, 'ok')"
    assert.same({ read = 2, added = 1, replaced = 0, removed = 0 }, cube:refresh())
    assert.same({ read = 1, added = 0, replaced = 0, removed = 0 }, cube:refresh())
    assert.same({ 15, 8 }, { total(), total { city = "Thun" } })
    assert.same({ { name = "orders", url = url, query = "select * from orders", watermark = "100" } }, cube:mappings())
  end)

  it("finds rows that come late, and reads few others for them", function()
    run [[with recursive n(i) as (select 100 union all select i + 1 from n where i < 3099)
      insert into orders select i, i, '2024-05-01', 'Bern', 1, 'ok' from n]]
    define { watermark = "seq" }
    cube:refresh()
    run "insert into orders values (4, 5, '2024-01-01', 'Thun', 8, 'ok'), (5, null, '2024-01-01', 'Thun', 8, 'ok')"
    local report = cube:refresh()
    assert.same({ 2, 3023 }, { report.added, total() })
    assert.is_true(report.read < 30)
  end)

  it("replaces changed rows and removes cancelled ones", function()
    define { watermark = "seq", id = "id", cancelled = "status = 'void'" }
    cube:refresh()
    run [[update orders set seq = 40, city = 'Thun', amount = 16 where id = 1;
      update orders set seq = 41, status = 'void' where id = 2]]
    assert.same({ read = 2, added = 0, replaced = 1, removed = 1 }, cube:refresh())
    assert.same({ 20, 16 }, { total(), total { city = "Thun" } })
    assert.is_nil(total { city = "Bern" })
    run "update orders set status = 'ok'"
    cube:refresh()
    assert.equal(22, total())
  end)

  it("asks what a deleted row means", function()
    define { id = "id" }
    cube:refresh()
    run "delete from orders where id = 1"
    refusals.of_call(ws, function() cube:refresh() end, 'mapping "orders"', "lost 1 row", 'deleted = "keep"')
    define { id = "id", deleted = "keep" }
    cube:refresh()
    assert.same({ 0, 7 }, { cube:refresh().read, total() })
    run "delete from orders where id = 2"
    define { id = "id", deleted = "remove" }
    assert.same({ 1, 5 }, { cube:refresh().removed, total() })
  end)

  it("never counts a changed row twice for want of an id", function()
    define { watermark = "seq" }
    cube:refresh()
    run "update orders set seq = 40, amount = 16 where id = 1"
    refusals.of_call(ws, function() cube:refresh() end, "changed or lost 1 row")
  end)

  it("looks back only so far, until it is asked to verify", function()
    define { watermark = "seq", id = "id", lookback = 10 }
    cube:refresh()
    run "insert into orders values (4, 21, '2024-01-01', 'Thun', 8, 'ok'), (5, 5, '2024-01-01', 'Thun', 16, 'ok')"
    assert.same({ 3, 15 }, { cube:refresh().read, total() })
    assert.same({ 1, 31 }, { cube:refresh({ verify = true }).added, total() })
  end)

  it("refuses ids that are blank or repeated", function()
    define { watermark = "seq", id = "id", cancelled = "status = 'void'" }
    cube:refresh()
    for row, words in pairs {
      ["2, 50, 'ok'"] = 'several rows have the id "2"',
      ["1, 50, 'void'"] = 'several rows have the id "1"',
      ["null, 50, 'ok'"] = "has no id",
    } do
      run(
        ("delete from orders where seq = 50; insert into orders(id, seq, status) values (%s);"):format(row)
          .. "update orders set day = '2024-01-01' where seq = 50"
      )
      refusals.of_data(ws, function() cube:refresh() end, words)
    end
    run "update orders set id = ' 1', status = 'ok' where seq = 50"
    orders = cuboid.sql(url, "select * from orders", { retries = 0 })
    define { watermark = "seq", id = "id", cancelled = "status = 'void'" }
    refusals.of_call(ws, function() cube:refresh() end, "differ only in spaces")
  end)

  it("commits every mapping and its watermark, or none", function()
    run "create table returns as select * from orders where id = 1"
    define { watermark = "seq" }
    cube:mapping(
      "returns",
      cuboid.sql(url, "select * from returns"),
      { map = { time = "day", amount = "-amount" }, mode = "add" }
    )
    cube:refresh()
    run "insert into orders values (4, 40, '2024-03-11', 'Thun', 8, 'ok'); update returns set day = 'soon'"
    refusals.of_data(ws, function() cube:refresh() end, "returns", '"soon"')
    assert.equal("30", cube:mappings()[1].watermark)
    cube:try(cube.refresh, cube, { mappings = "orders" })
    assert.same({ 6, "30" }, { total(), cube:mappings()[1].watermark })
    cube:refresh { mappings = { "orders", "orders" } }
    assert.same({ 14, "40" }, { total(), cube:mappings()[1].watermark })
  end)

  it("does not add to facts that may be the same rows, unless told to", function()
    define {}
    refusals.of_call(ws, function() cube:mapping("again", orders) end, 'already fed by the mapping "orders"')
    cube:load(orders, { map = { time = "day" } })
    refusals.of_call(ws, function() cube:refresh() end, "count twice", 'mode = "add"')
    define { mode = "add" }
    cube:refresh()
    assert.equal(14, total())
  end)

  it("reads everything again for a new definition, and nothing for the same", function()
    define {}
    cube:refresh()
    define {}
    assert.equal(0, cube:refresh().read)
    define { map = { time = "day", amount = "amount * 10" } }
    cube:refresh()
    assert.equal(70, total())
    refusals.of_data(ws, function() define { id = "id" } end, "drop_mapping")
  end)

  it("leaves written cells alone, and refuses to change a fact under one", function()
    define { watermark = "seq", id = "id" }
    cube:refresh()
    cube:scale("amount", { city = "Bern" }, 10)
    cube:set("amount", { city = "Chur", time = "2024-12-01" }, 100)
    run "update orders set seq = seq + 100; update orders set amount = 5 where id = 3"
    cube:refresh()
    assert.same({ 135, 4 }, { total(), #cube:facts {} })
    run "update orders set amount = 3 where id = 1"
    refusals.of_call(ws, function() cube:refresh() end, "1 row in cells that were written over", "overwrite = true")
    cube:refresh { overwrite = true }
    assert.same({ 110, 5 }, { total(), total { city = "Bern" } })
  end)

  it("counts each row once beside a live source", function()
    define { watermark = "seq", id = "id" }
    cube:attach(orders, { map = { time = "day" }, covers = { time = { from = "2024-03" } } })
    cube:refresh()
    run "insert into orders values (4, 40, '2024-03-11', 'Thun', 8, 'ok'), (5, 5, '2024-01-01', 'Thun', 16, 'ok')"
    assert.equal(15, total())
    cube:refresh()
    assert.same({ 31, 5 }, { total(), #cube:facts {} })
  end)

  it("shows through a scenario, which cannot run it", function()
    define { id = "id" }
    cube:refresh()
    local view = ws:scenario("plan").cubes.sales
    view:set("amount", { city = "Bern", time = "2024-01-10" }, 100)
    run "update orders set amount = amount * 2"
    cube:refresh()
    assert.same({ 14, 112 }, { total(), view:get("amount", {}) })
    refusals.of_call(ws, function() view:refresh() end, "base cube")
  end)

  it("follows measures that are added, renamed and dropped", function()
    define { watermark = "seq" }
    cube:refresh()
    cube:add_measure "size"
    cube:rename("amount", "net")
    run "insert into orders values (4, 40, '2024-03-11', 'Thun', 8, 'ok')"
    assert.same({ 1, 15 }, { cube:refresh().added, cube:get("net", {}) })
    define { watermark = "seq", map = { time = "day", net = "amount", size = "id" } }
    cube:refresh()
    assert.same({ 15, 10 }, { cube:get("net", {}), cube:get("size", {}) })
    cube:drop("net", { force = true })
    cube:refresh()
    assert.equal(10, cube:get("size", {}))
  end)

  it("takes the definition that it had before its measures were renamed or dropped", function()
    cube:add_measure "size"
    cube:add_measure "serial"
    local function original()
      define {
        map = { time = "day", size = "id", serial = "seq" },
        measures = { "amount", "size", "serial" },
        watermark = "seq",
      }
    end
    original()
    cube:refresh()
    cube:rename("amount", "gross")
    cube:rename("gross", "net")
    cube:rename("size", "number")
    original()
    assert.same({ read = 1, added = 0, replaced = 0, removed = 0 }, cube:refresh())
    cube:drop("serial", { force = true })
    run "insert into orders values (4, 40, '2024-03-11', 'Thun', 8, 'ok')"
    original()
    cube:refresh()
    assert.same({ { net = 15, number = 10 } }, cube:query({}):records())
  end)

  it("lets a partition go only once the source has archived it", function()
    define { id = "id", deleted = "keep" }
    cube:refresh()
    refusals.of_call(ws, function() cube:drop_partition { time = "2024-01" } end, "would bring back")
    run "delete from orders where id < 3"
    cube:refresh()
    assert.equal(1, cube:drop_partition { time = "2024-01" })
    assert.same({ 0, 6, 2 }, { cube:refresh().added, total(), #cube:partitions() })
  end)

  it("drops a mapping, with or without its facts", function()
    cube:load { { time = "2024-01-01", city = "Bern", amount = 100 } }
    define { mode = "add" }
    cube:refresh()
    cube:drop_mapping("orders", { facts = "remove" })
    assert.same({ 100, {} }, { total(), cube:mappings() })
    for _ = 1, 2 do
      define { mode = "add" }
      cube:refresh()
      cube:drop_mapping "orders"
    end
    assert.equal(114, total())
    refusals.of_call(ws, function() cube:refresh() end, "nothing to refresh")
  end)

  it("starts again after a passing fault in the middle, and so works for a user's kind", function()
    local cuts = 0
    cuboid.sql_kind("flaky", {
      query = function(_, text)
        local columns = { "id", "day", "city", "amount" }
        local taken, next_row, _, _, reading = 0, cuboid.rows(cuboid.sql(url, text))
        return columns,
          function()
            local row = next_row()
            taken = taken + 1
            if taken == 3 and cuts > 0 then
              cuts = cuts - 1
              error { message = "cut off", passing = true }
            end
            return row and { row.id, row.day, row.city, row.amount }
          end,
          getmetatable(reading).__close
      end,
    })
    orders = cuboid.sql("flaky:shop", "select id, day, city, amount from orders", { retries = 1 })
    define { id = "id" }
    cuts = 2
    refusals.of_call(ws, function() cube:refresh() end, "flaky:shop", "cut off", "2 attempts")
    cuts = 1
    assert.equal(3, cube:refresh().added)
    run "update orders set amount = 8 where id = 3"
    assert.same({ 1, 11 }, { cube:refresh().replaced, total() })
  end)

  describe("with rejects", function()
    local path
    local function rejected() return select(2, files.read(path):gsub("\n", "")) - 1 end

    before_each(function() path = files.path() end)

    for name, options in pairs {
      ["no watermark"] = { id = "id" },
      ["a watermark"] = { id = "id", watermark = "seq" },
      ["a lookback"] = { id = "id", watermark = "seq", lookback = 0 },
      ["archived rows"] = { id = { "id", "status" }, watermark = "seq", deleted = "keep" },
      ["no id"] = { watermark = "seq", deleted = "remove" },
    } do
      it("leaves bad rows out until they are corrected: " .. name, function()
        define(options)
        assert.equal(0, cube:refresh({ rejects = path }).rejected)
        run [[update orders set amount = 'lots', seq = 40 where id = 2;
          insert into orders values (4, 50, '2031-01-01', 'Oslo', 8, 'ok'), (5, 60, '2024-01-01', 'Bern', 16, 'ok')]]
        refusals.of_call(ws, function() cube:refresh() end, 'pass rejects = "bad.csv"')
        local report = cube:refresh { rejects = path }
        assert.same({ 1, 1, 2 }, { report.added, report.removed, report.rejected })
        assert.same({ 21, 2, 2 }, { total(), rejected(), ws:loads()[2].rejected })
        assert.matches("^line,reason,[%a,]*\n.*lots", files.read(path))
        assert.same({ 2, 21, 2 }, { cube:refresh({ rejects = path }).rejected, total(), rejected() })
        refusals.of_call(ws, function() cube:refresh() end, 'pass rejects = "bad.csv"')
        run "update orders set amount = 32 where id = 2; update orders set day = '2024-01-01' where id = 4"
        assert.same({ 0, 61, 0 }, { cube:refresh({ rejects = path }).rejected, total(), rejected() })
      end)
    end

    it("empties the file when nothing is left to read, and spares it when the refresh fails", function()
      define { id = "id" }
      run "insert into orders values (null, 1, '2024-01-01', 'Bern', 8, 'ok')"
      assert.equal(1, cube:refresh({ rejects = path }).rejected)
      run "update orders set id = 1 where id is null; update orders set amount = 'lots' where seq = 1"
      refusals.of_call(ws, function() cube:refresh { rejects = path } end, 'several rows have the id "1"')
      assert.matches("has no id", files.read(path))
      run "delete from orders where seq = 1"
      assert.same({ 0, 7, 0 }, { cube:refresh({ rejects = path }).rejected, total(), rejected() })
    end)

    it("takes a file for each mapping", function()
      define {}
      cube:mapping("more", cuboid.sql(url, "select 'never' as time, 'Bern' as city, 1 as amount"), { mode = "add" })
      local function refresh(rejects)
        return function() cube:refresh { rejects = rejects } end
      end
      refusals.of_call(ws, refresh(path), "give each its own file")
      refusals.of_call(ws, refresh { orders = path, more = path }, "twice")
      refusals.of_call(ws, refresh { mor = path }, 'did you mean "more"')
      refusals.of_call(ws, refresh { orders = path }, "never")
      assert.same({ 1, 7, 1 }, { cube:refresh({ rejects = { more = path } }).rejected, total(), rejected() })
    end)
  end)

  it("checks its options", function()
    refusals.of_call(ws, function() cube:mapping("m", "sales.csv") end, "cuboid.sql")
    refusals.of_data(ws, function() define { watermak = "seq" } end, 'did you mean "watermark"')
    refusals.of_data(ws, function() define { cancelled = "void" } end, 'needs the option "id"')
    refusals.of_data(ws, function() define { id = "id", lookback = 1 } end, 'needs the option "watermark"')
    define { watermark = "sq" }
    refusals.of_call(ws, function() cube:refresh() end, 'no column "sq"', 'did you mean "seq"')
    refusals.of_call(ws, function() cube:refresh { mappings = "order" } end, 'did you mean "orders"')
  end)

  it("agrees with the plain evaluator on random histories", function()
    local database = { orders = "orders" }
    database.url, run = databases.sqlite("create table orders" .. histories.COLUMNS)
    function database.fill(values)
      run("delete from orders;" .. (values and "insert into orders values " .. values or ""))
    end
    for seed = 1, tonumber(os.getenv "HISTORIES" or 12) do
      histories.check(seed, database, 6)
    end
  end)
end)
