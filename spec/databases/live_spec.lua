local cuboid = require "cuboid"
local databases = require "spec.fixtures.databases"
local files = require "spec.fixtures.files"
local orders = require "spec.fixtures.orders"
local refusals = require "spec.fixtures.refusals"

local BY_MONTH = { rows = "time.month", columns = "shop.country", totals = true }

local function fails(words, action, ...)
  local ok, message = pcall(action, ...)
  assert.is_false(ok, "the call was not refused")
  assert.is_truthy(message:find(words, 1, true), message)
end

local function sent(cube, request) return cube:explain(request).sql end

describe("live facts", function()
  after_each(files.remove_all)

  describe("beside stored ones", function()
    it("count once, and are never cached", function()
      local shop = orders.split()
      assert.equal(127.8, shop.sales:get("amount", {}))
      orders.add(shop, "2024-03-11", "Lyon", "Di", 0.2)
      shop.run "delete from orders where amount = 64"
      assert.equal(64, shop.sales:get("amount", {}))
      assert.same(shop.stored():query(BY_MONTH):records(), shop.sales:query(BY_MONTH):records())
    end)

    it("are left out by live = false, and once they are detached", function()
      local shop = orders.split()
      os.remove(shop.path)
      assert.equal(127.8, shop.sales:get("amount", {}, { live = false }))
      assert.same({ { amount = 127.8 } }, shop.sales:query({ measures = "amount", live = false }):records())
      assert.equal(7, #shop.sales:facts({}, { live = false }))
      fails(shop.url, shop.sales.get, shop.sales, "amount", {})
      shop.sales:detach "live"
      assert.equal(127.8, shop.sales:get("amount", {}))
      assert.same({}, shop.sales:attachments())
    end)

    it("are not asked for where they cannot matter", function()
      local shop = orders.split()
      local plan = shop.ws:cube("plan", { dimensions = "time", measures = { "amount", "target" } })
      plan:load({ { time = "2024-06-01", target = 5 } }, { measures = "target" })
      plan:attach(shop.rows, { covers = {}, measures = "amount", map = { time = "day" } })
      os.remove(shop.path)
      assert.equal(5, plan:get("target", {}))
      assert.equal(3, #shop.sales:query { rows = "time.month", where = { time = { to = "2024-02" } }, totals = true })
      assert.equal(1.1, shop.sales:get("middle", { time = "2024-01", buyer = "Ann" }))
    end)

    it("combine with a summary, also where the threshold cuts through its rows", function()
      for _, threshold in ipairs { "2024-03-01", "2024-03-05" } do
        local shop = orders.new()
        shop.sales:load(shop.rows, { map = orders.MAP })
        shop.sales:summarize { { "time.month", "shop.country" } }
        shop.attach { time = { from = threshold } }
        shop.run "update orders set amount = amount + 1 where day > '2024-03-05'"
        local request = { rows = "time.quarter", measures = { "amount", "mean", "orders" } }
        assert.same({ "time.month", "shop.country" }, shop.sales:explain(request).summary.fields)
        assert.same(shop.stored():query(request):records(), shop.sales:query(request):records())
      end
    end)

    it("may come from several sources, but not for one cell", function()
      local shop = orders.new()
      assert.equal("live", shop.attach { shop = "CH" })
      assert.equal("live", shop.attach { shop = "CH" })
      refusals.of_call(shop.ws, function() shop.attach(orders.FROM_MARCH) end, "count twice", '"live"')
      assert.equal("live 2", shop.attach { shop = "FR" })
      assert.equal(127.8, shop.sales:get("amount", {}))
      shop.sales:detach()
      shop.attach({ shop = "CH" }, { name = "swiss" })
      shop.attach({ shop = "Lyon" }, { name = "french" })
      shop.ws.dimensions.shop:load { { country = "CH", shop = "Lyon" } }
      fails("count twice", shop.sales.get, shop.sales, "amount", {})
      shop.attach({ shop = { "Bern", "Thun" } }, { name = "swiss" })
      assert.equal(127.8, shop.sales:get("amount", {}))
    end)
  end)

  describe("members", function()
    it("appear with the rows that bring them", function()
      local shop = orders.split()
      orders.add(shop, "2024-05-01", "Bern", "Di", 1)
      assert.equal(1, shop.sales:get("amount", { buyer = "Di" }))
      orders.add(shop, "2024-05-01", "Bern", "Ed", 2)
      assert.equal(6, #shop.sales:query { rows = "buyer" })
      orders.add(shop, "2024-05-01", "Bern", "Flo", 4)
      assert.equal(121.7, shop.sales:get("amount", { buyer = { except = "Ann" } }))
      orders.add(shop, "2024-05-01", "Bern", "Gus", 8)
      assert.equal(8, #shop.ws.dimensions.buyer:members())
      orders.add(shop, "2024-05-01", "Bern", "Hal", 16)
      shop.ws.dimensions.buyer:group("Late", { "Gus", "Hal" })
      assert.equal(24, shop.sales:get("amount", { buyer = "Late" }))
      fails('has no member "Zed"', shop.sales.get, shop.sales, "amount", { buyer = "Zed" })
    end)

    it("can be named by a slice before any is stored", function()
      local shop = orders.new()
      shop.attach { buyer = { "Ann", "Di" } }
      fails("count twice", shop.attach, { buyer = { from = "Ann", to = "Bo" } })
      orders.add(shop, "2024-05-01", "Bern", "Di", 1)
      assert.equal(14.1, shop.sales:get("amount", {}))
    end)

    it("that a dimension's source lacks are an error, as are dates past the calendar", function()
      local shop = orders.split()
      orders.add(shop, "2024-05-01", "Oslo", "Ann", 1)
      fails('no member "Oslo"', shop.sales.query, shop.sales, { rows = "shop.country" })
      shop.run "update orders set shop = 'Bern', day = '2025-01-01' where shop = 'Oslo'"
      fails("outside the calendar", shop.sales.get, shop.sales, "amount", {})
    end)

    it("reach SQL as values, and so do the names of columns", function()
      local names = { "x'); drop table t; --", 'a "b"', "back\\slash'", "100%", "$1", "ü' OR '1' = '1" }
      local url, run = databases.sqlite [[create table t("a ""key""; --", "it's")]]
      local ws = cuboid.open()
      for i, name in ipairs(names) do
        run(("insert into t values ('%s', %d)"):format(name:gsub("'", "''"), 1 << i))
      end
      ws:dimension("listed", { members = names })
      ws:dimension("found", {})
      local cube = ws:cube("c", { dimensions = { "listed", "found" }, measures = "v" })
      local map = { listed = 'a "key"; --', found = 'a "key"; --', v = "it's" }
      cube:attach(cuboid.sql(url, "select * from t -- all of it"), { covers = {}, map = map })
      for i, name in ipairs(names) do
        assert.equal(1 << i, cube:get("v", { listed = name, found = name }))
      end
    end)

    it("are matched as a load matches them", function()
      local shop = orders.new()
      shop.run "update orders set shop = ' Bern ', buyer = 'Ann ', day = '2024/03/01', amount = ' 8.00' where id = 4"
      orders.add(shop, "2024-03-02 23:59:59", "Bern", "Ann", "'1,000.5'")
      shop.attach {}
      assert.equal(1008.5, shop.sales:get("amount", { shop = "Bern", buyer = "Ann", time = "2024-03" }))
    end)
  end)

  describe("in the database", function()
    it("may have dates as integers or as text, in any encoding, beside the keys of periods", function()
      for _, kind in ipairs { "integer", "text" } do
        local url, run = databases.sqlite(
          ([[pragma encoding = 'UTF-16le'; create table t(time %s, v);
          with recursive n(i) as (select 0 union all select i + 1 from n where i < 365) insert into t
          select strftime('%s', '2024-01-01', '+' || i || ' days'), i || '.5' from n;]]):format(
            kind,
            kind == "text" and "%Y-%m-%d" or "%Y%m%d"
          )
        )
        local ws, rows = cuboid.open(), cuboid.sql(url, "select * from t")
        ws:calendar("time", { from = "2024-01-01", to = "2024-12-31" })
        local options = { dimensions = "time", measures = "v" }
        local live, stored = ws:cube("live", options), ws:cube("stored", options)
        live:attach(rows, { covers = {} })
        for _, more in ipairs { "", "insert into t values (2024, 1000), ('2024-03', 2000), ('2024/03/05', 4000)" } do
          run(more)
          stored:load(rows, { mode = "replace", where = {} })
          for _, time in ipairs { cuboid.all, "2024", "2024-03", { from = "2024-02-10" }, { "2024-01", "2024-Q3" } } do
            for _, level in ipairs { {}, "time.quarter", "time" } do
              local request = { rows = level, where = { time = time } }
              assert.same(stored:query(request):records(), live:query(request):records())
            end
          end
        end
      end
    end)

    it("are added and multiplied exactly", function()
      local url = databases.sqlite [[create table t(k, a, b); insert into t values
        ('x', 1, 3), ('x', 0.1, 0.1), ('x', 0.2, 1.005), ('x', 9223372036854775807, 2), ('x', 0.005, null),
        ('x', -9223372036854775807, 2), ('x', ' ', 1), ('x', '7', '1e1')]]
      local ws = cuboid.open()
      ws:dimension("k", {})
      local cube = ws:cube("c", { dimensions = "k", measures = { "a", "product", { "b", aggregate = "max" } } })
      cube:attach(cuboid.sql(url, "select * from t"), { covers = {}, map = { product = "a * b" } })
      assert.same({ { a = 8.305, product = 73.211, b = 10 } }, cube:query({}):records())
      assert.equal(1, sent(cube, {})[1].rows)
    end)

    it("are filtered and grouped, also at levels that only Cuboid knows", function()
      local shop = orders.new()
      shop.run [[with recursive n(i) as (select 1 union all select i + 1 from n where i < 600)
        insert into orders select null, date('2024-01-01', '+' || (i % 360) || ' days'),
          case i % 3 when 0 then 'Bern' when 1 then 'Thun' else 'Lyon' end, 'b' || i, i / 10.0 from n]]
      shop.attach {}
      local request = { rows = { "time.quarter", "shop.country" }, measures = { "amount", "mean", "orders" } }
      assert.same(shop.stored():query(request):records(), shop.sales:query(request):records())
      assert.same({ 1, 8 }, { #sent(shop.sales, request), sent(shop.sales, request)[1].rows })
      request.where = { time = "2024-Q2", shop = "CH" }
      assert.equal(1, sent(shop.sales, request)[1].rows)
      assert.matches(
        'asked "live": 1 rows.*SELECT .*from orders.*WHERE .*GROUP BY',
        tostring(shop.sales:explain(request))
      )
    end)

    it("travel one by one for a median, up to a limit", function()
      local shop = orders.new()
      shop.attach({}, { most_rows = 5 })
      assert.equal(16.5, shop.sales:get("middle", { time = "2024-03" }))
      assert.matches(
        "needs every fact",
        sent(shop.sales, { measures = "middle", where = { time = "2024-03" } })[1].ungrouped
      )
      fails("more than 5 rows", shop.sales.get, shop.sales, "middle", {})
      assert.equal(4, shop.sales:get("buyers", {}))
      fails("more than 5 rows", shop.sales.query, shop.sales, { rows = "time", measures = "buyers" })
    end)

    it("may be an aggregate table, which answers what it can", function()
      local shop = orders.new()
      shop.run [[create table monthly as select substr(day, 1, 7) as month, iif(shop = 'Lyon', 'FR', 'CH') as country,
        round(sum(amount), 2) as amount, count(*) as orders from orders group by 1, 2]]
      local monthly = cuboid.sql(shop.url, "select * from monthly")
      local options =
        { name = "monthly", covers = { time = { from = "2024-03-05" } }, levels = { "time.month", "shop.country" } }
      options.map = { ["mean.sum"] = "amount", ["mean.count"] = "orders" }
      fails("cuts through rows", shop.sales.attach, shop.sales, monthly, options)
      options.covers = {}
      shop.sales:attach(monthly, options)
      local coarse = { rows = "time.quarter", measures = { "amount", "orders", "mean" }, where = { shop = "CH" } }
      local fine = { rows = "shop", measures = "amount" }
      assert.same(shop.stored():query(coarse):records(), shop.sales:query(coarse):records())
      fails("is an aggregate table", shop.sales.query, shop.sales, fine)
      fails("is an aggregate table", shop.sales.get, shop.sales, "amount", { time = "2024-03-10" })
      fails("is an aggregate table", shop.sales.get, shop.sales, "middle", {})
      fails("is an aggregate table", shop.sales.get, shop.sales, "buyers", {})
      shop.attach {}
      assert.equal("monthly", sent(shop.sales, coarse)[1].source)
      assert.equal("live", sent(shop.sales, fine)[1].source)
      for _, request in ipairs { coarse, fine, BY_MONTH } do
        assert.same(shop.stored():query(request):records(), shop.sales:query(request):records())
      end
    end)
  end)

  describe("under writes", function()
    it("show through a scenario, and move its conflicts", function()
      local shop = orders.split()
      local plan = shop.ws:scenario "plan"
      assert.equal(3, plan.cubes.sales:scale("amount", { time = "2024-03" }, 2))
      orders.add(shop, "2024-03-20", "Bern", "Di", 100)
      assert.equal(213, plan.cubes.sales:get("amount", { time = "2024-03" }))
      shop.run "update orders set amount = 9 where id = 4"
      assert.equal(213, plan.cubes.sales:get("amount", { time = "2024-03" }))
      assert.same({ 9, 1 }, { plan:diff():records()[1]["amount base"], plan:diff():records()[1]["amount conflict"] })
      refusals.of_call(shop.ws, function() plan:merge { prefer = "scenario" } end, "write it in a scenario")
    end)

    it("cannot be overwritten in the base", function()
      local shop = orders.split()
      local cell = { time = "2024-03-01", shop = "Bern", buyer = "Ann" }
      refusals.of_call(shop.ws, function() shop.sales:set("amount", cell, 1) end, '"live"', "2024-03-01")
      refusals.of_call(shop.ws, function() shop.sales:scale("amount", {}, 2) end, "cannot be written here")
      shop.sales:scale("amount", { time = "2024-01" }, 2)
      assert.equal(128.9, shop.sales:get("amount", {}))
    end)
  end)

  it("refuse bad calls, and change nothing", function()
    local shop = orders.new()
    local sales, rows = shop.sales, shop.rows
    for words, action in pairs {
      ["only a cuboid.sql"] = function() sales:attach("orders.csv", { covers = {} }) end,
      ['needs the option "covers"'] = function() sales:attach(rows, { map = orders.MAP }) end,
      ['did you mean "covers"'] = function() sales:attach(rows, { cover = {} }) end,
      ["takes keys"] = function() sales:attach(rows, { covers = { shop = print } }) end,
      ['no member "Oslo"'] = function() sales:attach(rows, { covers = { shop = "Oslo" }, map = orders.MAP }) end,
      ['no column "mean"'] = function() sales:attach(rows, { covers = {} }) end,
      ["no such table"] = function() sales:attach(cuboid.sql(shop.url, "select * from gone"), { covers = {} }) end,
      ["sources of its base"] = function() shop.ws:scenario("s").cubes.sales:attach(rows, { covers = {} }) end,
      ['no live source "x"'] = function() sales:detach "x" end,
      ["no live source to pull"] = function() sales:pull "time" end,
      ['option "live"'] = function() sales:get("amount", {}, { live = "no" }) end,
    } do
      refusals.of_call(shop.ws, action, words)
      assert.same({}, sales:attachments())
    end
  end)
end)

describe("a live filter", function()
  after_each(files.remove_all)

  it("needs no grouping while keys are tidy, and still finds those that are not", function()
    local url, run =
      databases.sqlite "create table t(shop, kind, units); insert into t values (1, 'a', 1), (2, 'a', 2);"
    local ws = cuboid.open()
    local shops = {}
    for shop = 1, 300 do
      shops[shop] = tostring(shop)
    end
    ws:dimension("shop", { members = shops })
    ws:dimension("kind", {})
    local sales = ws:cube("sales", { dimensions = { "shop", "kind" }, measures = "units" })
    sales:attach(cuboid.sql(url, "select * from t"), { covers = {} })
    local request = { where = { shop = "1", kind = "a" } }
    assert.equal(1, sales:query(request)[1].units)
    local statements = sent(sales, request)
    assert.not_matches("GROUP BY", statements[#statements].sql)
    run "insert into t values (1, ' a', 4), (' 1', 'a', 8), (1.0, 'a', 16), (' 2', 'a ', 32), (1, 'b', 64)"
    assert.equal(29, sales:query(request)[1].units)
  end)

  it("finds text in a column that is declared for integers", function()
    local url = databases.sqlite "create table t(kind integer, units); insert into t values (1, 1), ('x', 2), (3, 4);"
    local ws = cuboid.open()
    ws:dimension("kind", {})
    local sales = ws:cube("sales", { dimensions = "kind", measures = "units" })
    sales:attach(cuboid.sql(url, "select * from t"), { covers = {} })
    assert.equal(3, #sales:query { rows = "kind" })
    assert.equal(3, sales:get("units", { kind = { "1", "x" } }))
  end)
end)
