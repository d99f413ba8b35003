local cuboid = require "cuboid"
local databases = require "spec.fixtures.databases"
local files = require "spec.fixtures.files"
local refusals = require "spec.fixtures.refusals"

local function all_rows(source)
  local rows = {}
  for row in cuboid.rows(source) do
    rows[#rows + 1] = row
  end
  return rows
end

describe("a SQL source", function()
  local ws, cube, url, run, path

  before_each(function()
    ws = cuboid.open(nil, { block_rows = 4 })
    ws:calendar("time", { from = "2024-01-01", to = "2024-12-31" })
    ws:dimension("city", {})
    cube = ws:cube("sales", { dimensions = { "time", "city" }, measures = "amount" })
    url, run, path = databases.sqlite [[
      create table orders(time, city, amount);
      insert into orders values ('2024-01-10', 'Bern', 0.1), ('2024-02-10 09:30:00', ' Bern ', 0.2),
        ('2024-03-10', 'O''Fallon', '4.25'), ('2024-03-11', 'Chur', null);]]
  end)

  teardown(files.remove_all)

  it("loads facts, with exact decimals", function()
    assert.equal(4, cube:load(cuboid.sql(url, "select * from orders;")).read)
    assert.equal(0.3, cube:get("amount", { city = "Bern" }))
    assert.equal(4.25, cube:get("amount", { city = "O'Fallon" }))
  end)

  it("loads many batches", function()
    local query = [[with recursive n(i) as (select 1 union all select i + 1 from n where i < 1000)
      select '2024-01-01' as time, i % 7 as city, i as amount from n -- a comment]]
    cube:load(cuboid.sql(url, query))
    assert.equal(500500, cube:get("amount", {}))
  end)

  it("takes a time in a named zone as it is written", function()
    cube:load(
      cuboid.sql(url, "select '2024-01-31 23:59:59.123456789012 America/New_York' as time, 'a' as city, 1 as amount")
    )
    assert.equal(1, cube:get("amount", { time = "2024-01-31" }))
  end)

  it("has a model inferred that reads it again", function()
    local _, inferred = load(cuboid.infer(cuboid.sql(url, "select * from orders")))()
    assert.equal(4.55, inferred:get("amount", {}))
  end)

  it("builds a dimension, and joins another query to it", function()
    run "create table cities(city, canton); insert into cities values ('Bern', 'BE'), ('Thun', 'BE'), ('Chur', 'GR')"
    local place = ws:dimension("place", {
      source = cuboid.sql(url, "select * from cities"),
      join = { { cuboid.sql(url, "select distinct canton, 'CH' as country from cities"), on = "canton" } },
      levels = { "country", "canton", "city" },
    })
    assert.same({ "CH", "GR", "Chur" }, { table.unpack(place:members()[3].path) })
  end)

  it("gives each type of value as text", function()
    local query = [[select 9223372036854775807 as big, 2.0 as whole, 1e300 as huge, 1.0 / 3 as third, null as none,
      x'00ff' as bytes, 'e' || char(769) as accent]]
    assert.same({
      {
        big = "9223372036854775807",
        whole = "2",
        huge = "1e+300",
        third = "0.3333333333333333",
        none = "",
        bytes = "00ff",
        accent = "é",
      },
    }, all_rows(cuboid.sql(url, query)))
  end)

  it(
    "keeps a row of nulls, and a row named Total",
    function() assert.equal(2, #all_rows(cuboid.sql(url, "select null as a union all select 'Total'"))) end
  )

  it("names the source, the row and the column of a bad value, or collects it", function()
    run "insert into orders values ('2024-04-01', 'Bern', 9e999), ('2024-04-01', cast(x'ff' as text), 1)"
    local source = cuboid.sql(url, "select * from orders")
    refusals.of_data(ws, function() cube:load(source) end, url .. ' (select * from orders):5: column "amount"')
    assert.equal(2, cube:load(source, { rejects = files.path() }).rejected)
  end)

  it("loads nothing where the query fails after some rows", function()
    local query = [[with recursive n(i) as (select 1 union all select i + 1 from n where i < 100)
      select '2024-01-01' as time, 'a' as city, abs(-9223372036854775708 - i) as amount from n]]
    refusals.of_call(ws, function() cube:load(cuboid.sql(url, query)) end, url, "integer overflow")
  end)

  it("suggests the nearest column, and takes no misspelt name for a text", function()
    local source = cuboid.sql(url, "select time, city, amount as amont from orders")
    refusals.of_call(ws, function() cube:load(source) end, 'no column "amount"', 'did you mean "amont"')
    source = cuboid.sql(url, 'select time, "citty" as city, amount from orders')
    refusals.of_call(ws, function() cube:load(source) end, "no such column: citty")
  end)

  it("creates and changes no file", function()
    local before, other = files.read(path), path .. ".new"
    for _, missing in ipairs { other, "file:" .. other .. "?mode=rwc", ":memory:" } do
      refusals.of_call(ws, function() cube:load(cuboid.sql("sqlite:" .. missing, "select 1")) end, "No such file")
    end
    for _, query in ipairs {
      "delete from orders returning *",
      "select 1; drop table orders",
      ("vacuum into '%s'"):format(other),
      ("attach '%s' as other"):format(other),
      "pragma hard_heap_limit = 1",
      "-- nothing",
    } do
      refusals.of_call(ws, function() cube:load(cuboid.sql(url, query)) end, "one statement that only reads")
    end
    assert.is_nil(io.open(other))
    assert.equal(before, files.read(path))
  end)

  it("refuses a file that is no database", function()
    local source = cuboid.sql("sqlite:" .. files.holding(("a,b\n"):rep(100)), "select * from orders")
    refusals.of_call(ws, function() cube:load(source) end, "not a database")
  end)

  it("stops a query that gives no row in time", function()
    local query = "with recursive n(i) as (select 1 union all select i + 1 from n) select * from orders, n where i < 0"
    refusals.of_call(ws, function() cube:load(cuboid.sql(url, query, { timeout = 0.05 })) end, url, "0.05 s")
  end)

  it("lets writers in once it is closed, also before its end", function()
    for row in cuboid.rows(cuboid.sql(url, "select a.city from orders a, orders, orders, orders")) do
      if row.city == "Bern" then break end
    end
    run "delete from orders"
    assert.same({}, all_rows(cuboid.sql(url, "select * from orders")))
  end)

  it("refuses a secret in a URL without repeating it", function()
    for _, secret in ipairs {
      "postgresql://ann:hunter2@db/shop",
      "postgresql://ann:hun/ter2?@db/shop",
      "postgresql://ann:hunter2/?a=@db/shop",
      "postgresql://db/shop?password=hunter2",
      "postgresql://db/shop?sslmode=require&sslp%61ssword=hunter2",
      "trino://db?accessToken=hunter2",
      "host=db password=hunter2",
    } do
      assert.is_nil(refusals.of_call(ws, function() cuboid.sql(secret, "select 1") end, "URL"):find "ter2")
    end
  end)

  it("checks its arguments", function()
    refusals.of_call(ws, function() cuboid.sql("sqlit:a.db", "select 1") end, 'did you mean "sqlite"')
    refusals.of_call(ws, function() cuboid.sql(url, " ; ") end, "must be a query")
    refusals.of_call(ws, function() cuboid.sql(url, "select 1", { timeout = 0 }) end, "above 0")
    refusals.of_call(ws, function() cuboid.sql(url, "select 1", { retries = 11 }) end, "from 0 to 10")
    refusals.of_call(ws, function() cube:load { cuboid.sql(url, "select 1") } end, "UNION ALL")
  end)

  describe("of a user's kind", function()
    local faults, calls, closed

    before_each(function()
      faults, calls, closed = {}, 0, 0
      cuboid.sql_kind("memo", {
        query = function(_, query)
          calls = calls + 1
          if faults[calls] then error(faults[calls], 0) end
          local rows = { { "2024-01-01", query, "0.1" }, { "2024-01-02", nil, 0.2 } }
          local function next_row()
            return faults.later and not rows[2] and error(faults.later, 0) or table.remove(rows, 1)
          end
          return { "time", "city", "amount" }, next_row, function() closed = closed + 1 end
        end,
      })
    end)

    it("loads, and is closed", function()
      cube:load(cuboid.sql("memo:a", "Bern"))
      assert.same({ 0.3, 0.1, 1 }, { cube:get("amount", {}), cube:get("amount", { city = "Bern" }), closed })
      assert.same({ time = "2024-01-02", city = "", amount = "0.2" }, all_rows(cuboid.sql("memo:a", "Bern"))[2])
    end)

    it("names the source in the driver's errors", function()
      faults.later = "cut off"
      refusals.of_call(ws, function() cube:load(cuboid.sql("memo:a", "Bern")) end, "memo:a (Bern): cut off")
      assert.same({ 1, 1 }, { calls, closed })
    end)

    it("tries again after passing faults, but only so often", function()
      faults = { { message = "busy", passing = true }, { message = "still busy", passing = true } }
      local once = cuboid.sql("memo:a", "Bern", { retries = 1 })
      refusals.of_call(ws, function() cube:load(once) end, "still busy", "2 attempts")
      calls = 1
      assert.equal(2, cube:load(once).loaded)
    end)
  end)
end)
