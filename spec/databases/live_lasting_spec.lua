-- Live facts over time: thresholds that move, pulled summaries, and workspace files.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local orders = require "spec.fixtures.orders"
local shell = require "spec.fixtures.shell"

local BY_COUNTRY = { rows = "shop.country", measures = { "amount", "mean", "orders" }, where = { time = "2024-Q1" } }

describe("live facts", function()
  local real_time = os.time

  local function set_clock(month, day)
    rawset(os, "time", function(date) return real_time(date or { year = 2024, month = month, day = day }) end)
  end

  after_each(function()
    rawset(os, "time", real_time)
    files.remove_all()
  end)

  local function fed(ws)
    local shop = orders.new(ws)
    set_clock(3, 10)
    shop.sales:mapping("orders", shop.rows, { map = orders.MAP, id = "id" })
    shop.sales:refresh()
    shop.attach { time = { from = "today" } }
    return shop
  end

  local function threshold(cube) return cube:attachments()[1].covers.time.from end

  describe("from today on", function()
    it("hand a day over to the stored facts only with its rows", function()
      local shop = fed()
      orders.add(shop, "2024-03-10", "Bern", "Di", 100)
      set_clock(3, 11)
      shop.attach { time = { from = "today" } }
      assert.same({ "2024-03-10", 227.8 }, { threshold(shop.sales), shop.sales:get("amount", {}) })
      shop.sales:refresh { mappings = "orders" }
      assert.equal("2024-03-10", threshold(shop.sales))
      shop.sales:refresh()
      assert.same({ "2024-03-11", 227.8 }, { threshold(shop.sales), shop.sales:get("amount", {}) })
      assert.same({}, shop.sales:explain({ where = { time = "2024-03-10" } }).sql)
    end)

    it("start from the last refresh, so that the days since then are not lost", function()
      local shop = fed()
      shop.sales:detach()
      orders.add(shop, "2024-03-11", "Bern", "Di", 100)
      set_clock(3, 13)
      shop.attach { time = { from = "today" } }
      assert.same({ "2024-03-10", 227.8 }, { threshold(shop.sales), shop.sales:get("amount", {}) })
      shop.sales:detach()
      shop.sales:refresh()
      shop.attach { time = { from = "today" } }
      assert.same({ "2024-03-13", 227.8 }, { threshold(shop.sales), shop.sales:get("amount", {}) })
    end)

    it("keep their threshold where the refresh fails or is rolled back", function()
      local shop = fed()
      set_clock(3, 12)
      shop.sales:try(function() shop.sales:refresh() end)
      orders.add(shop, "2024-01-01", "Oslo", "Di", 1)
      assert.has_error(function() shop.sales:refresh() end)
      assert.same({ "2024-03-10", 127.8 }, { threshold(shop.sales), shop.sales:get("amount", {}) })
    end)

    it("may lag behind it, and share the threshold with another source", function()
      local shop = orders.new()
      set_clock(3, 8)
      shop.attach { time = { from = "today - 7" } }
      set_clock(3, 16)
      shop.attach { time = { to = "today - 8" } }
      assert.equal(127.8, shop.sales:get("amount", {}))
      assert.equal("2024-03-01", threshold(shop.sales))
      set_clock(3, 17)
      shop.sales:refresh()
      assert.same({ "2024-03-10", 127.8 }, { threshold(shop.sales), shop.sales:get("amount", {}) })
    end)
  end)

  describe("beside a mapping of the same query", function()
    local function map(shop, name, options)
      options.id, options.map = "id", options.map or orders.MAP
      shop.sales:mapping(name, shop.rows, options)
    end

    it("leave out the rows that it cancels, whichever was defined first", function()
      local shop = orders.new()
      shop.attach(orders.FROM_MARCH)
      assert.equal(120.5, shop.sales:get("amount", {}))
      map(shop, "orders", { cancelled = "buyer = 'Bo' -- or null" })
      assert.equal(56.5, shop.sales:get("amount", {}))
      shop.sales:refresh()
      local request = { rows = "buyer", totals = true }
      assert.same(
        shop.sales:query({ rows = "buyer", totals = true, live = false }):records(),
        shop.sales:query(request):records()
      )
    end)

    it("refuse one source for measures that cancel different rows", function()
      local shop = orders.new()
      map(shop, "net", { cancelled = "buyer = 'Bo'", measures = "amount", map = { time = "day" } })
      map(shop, "all", { measures = "orders", map = { time = "day" } })
      assert.error_matches(function() shop.attach {} end, "cancel different rows")
      shop.attach({}, { measures = "amount", map = { time = "day" } })
      shop.attach({}, { measures = "orders", map = { time = "day" } })
      assert.same({ 61.6, 7 }, { shop.sales:get("amount", {}), shop.sales:get("orders", {}) })
    end)

    it("send a file's condition only once its opener allows that", function()
      local path = files.workspace()
      local shop = orders.new(cuboid.open(path))
      map(shop, "orders", { cancelled = "buyer = 'Bo'" })
      shop.ws:close()
      local ws <close> = cuboid.open(path)
      shop.sales = ws.cubes.sales
      assert.error_matches(function() shop.attach {} end, "unless you allow it")
      map(shop, "orders", { cancelled = "buyer = 'Bo'" })
      shop.attach {}
      assert.equal(61.6, shop.sales:get("amount", {}))
    end)
  end)

  describe("that are pulled", function()
    it("answer as of then, with no database, until they are pulled again", function()
      local shop = orders.new()
      shop.attach {}
      assert.equal(6, shop.sales:pull({ { "time.month", "shop.country" } })[1].rows)
      local before = shop.stored():query(BY_COUNTRY):records()
      orders.add(shop, "2024-03-20", "Bern", "Di", 100)
      assert.same(before, shop.sales:query(BY_COUNTRY):records())
      local explanation = shop.sales:explain(BY_COUNTRY)
      assert.same({ 0, "live" }, { #explanation.sql, explanation.summary.source })
      assert.matches('as pulled from "live"', tostring(explanation))
      assert.equal(227.8, shop.sales:get("amount", {}, { live = true }))
      assert.equal(173.1, shop.sales:get("amount", { shop = "Bern" }))
      shop.sales:refresh()
      assert.equal(227.8, shop.sales:get("amount", {}))
      shop.sales:drop_summaries()
      assert.equal(1, #shop.sales:explain(BY_COUNTRY).sql)
    end)

    it("are passed over once a member has moved", function()
      local shop = orders.new()
      shop.attach {}
      shop.sales:pull "shop.country"
      shop.ws.dimensions.shop:load { { country = "FR", shop = "Thun" } }
      assert.equal(54.7, shop.sales:get("amount", { shop = "FR" }))
    end)
  end)

  describe("in a workspace file", function()
    it("contact nothing until the opener allows it", function()
      local path = files.path()
      local shop = orders.split(cuboid.open(path))
      shop.ws:close()
      orders.add(shop, "2024-05-01", "Bern", "Di", 1)
      local ws = cuboid.open(path)
      assert.equal(1.1, ws.cubes.sales:get("amount", { time = "2024-01" }))
      assert.error_matches(function() ws.cubes.sales:get("amount", {}) end, "contacts no database unless you allow it")
      assert.error_matches(function() ws.dimensions.buyer:members() end, "contacts no database")
      ws.cubes.sales:attach(shop.rows, { map = orders.MAP, covers = orders.FROM_MARCH })
      assert.same({ 128.8, 128.8 }, { ws.cubes.sales:get("amount", {}), ws:snapshot().cubes.sales:get("amount", {}) })
      ws:close()
      ws = cuboid.open(path, { readonly = true, connect = { shop.url } })
      assert.equal(1, ws.cubes.sales:get("amount", { buyer = "Di" }))
      ws:close()
    end)

    it("are shown by the command line, and read with --connect", function()
      local folder = shell.folder()
      finally(function() folder:remove() end)
      local shop = orders.split(cuboid.open(folder.path .. "/w.cuboid"))
      shop.ws:close()
      local query = "cuboid query w.cuboid --measures amount --format csv"
      assert.is_truthy(folder:run("cuboid info w.cuboid").out:find(shop.url, 1, true))
      assert.matches("%-%-connect", folder:run(query).err)
      assert.matches("127.8", folder:run(query .. " --connect " .. shop.url).out)
    end)

    it("keep pulled summaries and scenarios", function()
      local path = files.path()
      local shop = orders.new(cuboid.open(path))
      shop.attach { shop = { cuboid.path("CH"), "Lyon" } }
      shop.sales:pull { { "time.month", "shop.country" }, { "buyer" } }
      shop.ws:scenario("plan").cubes.sales:scale("amount", { time = "2024-04" }, 2)
      shop.ws:close()
      local ws = cuboid.open(path)
      assert.same(shop.stored():query(BY_COUNTRY):records(), ws.cubes.sales:query(BY_COUNTRY):records())
      assert.same({ 32, 4 }, { ws.cubes.sales:get("amount", { buyer = "O'Neil" }), ws.cubes.sales:get("buyers", {}) })
      ws:close()
      ws = cuboid.open(path, { connect = true })
      assert.equal(191.8, ws.scenarios.plan.cubes.sales:get("amount", {}))
      ws:close()
    end)

    it("count once for a reader while another handle refreshes", function()
      local path = files.path()
      local shop = fed(cuboid.open(path))
      local reader = cuboid.open(path, { connect = true })
      local snapshot = reader:snapshot()
      orders.add(shop, "2024-03-10", "Bern", "Zoe", 100)
      assert.equal(100, reader.cubes.sales:get("amount", { buyer = "Zoe" }))
      orders.add(shop, "2024-02-01", "Bern", "Abe", 200)
      set_clock(3, 11)
      shop.sales:refresh()
      for buyer, amount in pairs { Zoe = 100, Abe = 200 } do
        assert.equal(amount, reader.cubes.sales:get("amount", { buyer = buyer }))
      end
      assert.same({ 427.8, 227.8 }, { reader.cubes.sales:get("amount", {}), snapshot.cubes.sales:get("amount", {}) })
      snapshot:close()
      reader:close()
      shop.ws:close()
    end)

    it("follow changes to the model", function()
      local shop = orders.split(cuboid.open(files.path()))
      shop.sales:pull "shop.country"
      shop.sales:add_measure "target"
      shop.sales:set("target", { time = "2024-06-01", shop = "Bern", buyer = "Ann" }, 5)
      local request = { measures = { "amount", "target" }, live = true }
      assert.same({ { amount = 127.8, target = 5 } }, shop.sales:query(request):records())
      shop.ws:close()
    end)
  end)
end)
