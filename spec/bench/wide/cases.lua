-- What the job "wide" times, in order. `run(ws, place)` is Cuboid's side, and returns the grid to compare; `place` has
-- the data's `folder`, a `scratch` file and some `cells`. The peers run the function of peers.py that `peer` names, on
-- `sql`. A case that `changes` the data runs once, and `check` then gives the grid, if `run` does not.
local model = require "spec.bench.wide.model"

local cases = {}

local function ask(cube, request)
  return function(ws) return ws.cubes[cube]:query(request) end
end

local function change(name, peer, run, check, sql, detail)
  cases[#cases + 1] = { name = name, peer = peer, run = run, check = check, sql = sql, detail = detail, changes = true }
end

local function read(name, run, sql, peer)
  cases[#cases + 1] = { name = name, peer = peer or "query", run = run, sql = sql }
end

local function orders(name, rows, measures, sql, request)
  request = request or {}
  request.rows, request.measures = rows, measures
  read(name, ask("orders", request), sql)
  cases[#cases].request = request
end

local function survey(name, rows, where, condition)
  local sql = ("SELECT %s, sum(score) FROM survey %s GROUP BY %s"):format(
    table.concat(rows, ", "),
    condition or "",
    table.concat(rows, ", ")
  )
  read(name, ask("survey", { rows = rows, where = where }), sql)
end

local BY_REGION = ask("orders", { rows = { "time.year", "customer.region" }, measures = { "amount", "units" } })
local BY_REGION_SQL = "SELECT year, region, sum(amount), sum(units) FROM flat GROUP BY year, region"

change("Load the dimensions", "dimensions", function(ws, place) model.dimensions(ws, place.folder) end)
change("Load the orders", "orders", function(ws, place) model.orders(ws, place.folder) end)
change("Load 20 dimensions", "survey", function(ws, place) model.survey(ws, place.folder) end)

orders(
  "Month by region",
  { "time.month", "customer.region" },
  "amount",
  "SELECT month, region, sum(amount) FROM flat GROUP BY month, region"
)
orders(
  "A ragged level",
  "product.family",
  { "amount", "units" },
  "SELECT family, sum(amount), sum(units) FROM flat GROUP BY family"
)
orders(
  "Every parent and child",
  "account",
  "amount",
  [[SELECT ancestor, sum(own) FROM (SELECT account, sum(amount) AS own FROM flat GROUP BY account) AS sums
    JOIN ancestors USING (account) GROUP BY ancestor]]
)
orders(
  "A subtree by year",
  "time.year",
  "amount",
  [[SELECT year, sum(amount) FROM flat
    WHERE account IN (SELECT account FROM ancestors WHERE ancestor = 'a3') GROUP BY year]],
  { where = { account = "a3" } }
)
orders(
  "A mostly empty measure",
  "customer.city",
  "rebate",
  "SELECT city, sum(rebate) FROM flat WHERE rebate IS NOT NULL GROUP BY city"
)
orders(
  "An attribute and a department",
  "time.month",
  "amount",
  "SELECT month, sum(amount) FROM flat WHERE segment = 'segment 3' AND department = 'department 4' GROUP BY month",
  { where = { ["customer.segment"] = "segment 3", product = "department 4" } }
)
orders(
  "One month by attribute",
  "customer.segment",
  "amount",
  "SELECT segment, sum(amount) FROM flat WHERE day BETWEEN '2023-05-01' AND '2023-05-31' GROUP BY segment",
  { where = { time = "2023-05" } }
)
orders(
  "One product by city",
  "customer.city",
  "amount",
  "SELECT city, sum(amount) FROM flat WHERE sku = 'sku 77' GROUP BY city",
  { where = { product = "sku 77" } }
)
orders("Every customer", "customer", "amount", "SELECT id, sum(amount) FROM flat GROUP BY id")
orders(
  "Customer by year",
  { "customer", "time.year" },
  "amount",
  "SELECT id, year, sum(amount) FROM flat GROUP BY id, year"
)
orders(
  "City by day",
  { "customer.city", "time" },
  "amount",
  "SELECT city, day, sum(amount) FROM flat GROUP BY city, day"
)
orders(
  "Product by city",
  { "product", "customer.city" },
  "amount",
  "SELECT sku, city, sum(amount) FROM flat GROUP BY sku, city"
)
orders(
  "Top ten customers",
  "customer",
  "amount",
  "SELECT id, sum(amount) AS total FROM flat GROUP BY id ORDER BY total DESC LIMIT 10",
  { top = 10 }
)
orders(
  "Customers above a limit",
  "customer",
  "units",
  "SELECT id, sum(units) FROM flat GROUP BY id HAVING sum(units) > 300",
  { having = "units > 300" }
)
orders(
  "Distinct customers by family",
  "product.family",
  "buyers",
  "SELECT family, count(DISTINCT id) AS buyers FROM flat GROUP BY family"
)
orders(
  "Distinct customers of each parent",
  "account",
  "buyers",
  "SELECT ancestor, count(DISTINCT id) AS buyers FROM flat JOIN ancestors USING (account) GROUP BY ancestor"
)
orders("Median by region", "customer.region", "typical", "SELECT region, median(amount) FROM flat GROUP BY region")
orders(
  "Two formulas by customer",
  "customer",
  { "net", "price" },
  "SELECT id, sum(amount) - coalesce(sum(rebate), 0) AS net, sum(amount) / sum(units) AS price FROM flat GROUP BY id"
)
orders(
  "Each customer's share",
  "customer",
  "part",
  [[SELECT id, total / sum(total) OVER (PARTITION BY city)
    FROM (SELECT id, city, sum(amount) AS total FROM flat GROUP BY id, city) AS sums]]
)
orders(
  "Each customer's yearly change",
  "customer",
  "change",
  "SELECT id, sum(CASE WHEN year = 2024 THEN amount ELSE -amount END) FROM flat WHERE day >= '2023-01-01' GROUP BY id",
  { where = { time = "2024" } }
)
orders(
  "A formula at the leaves",
  "customer.region",
  "large",
  [[SELECT region, sum(total)
    FROM (SELECT region, sum(amount) AS total FROM flat GROUP BY day, id, sku, account, region) AS cells
    WHERE total > 100 GROUP BY region]]
)
orders(
  "A formula on an attribute",
  "time.month",
  "favoured",
  "SELECT month, sum(CASE WHEN segment = 'segment 1' THEN amount * 2 ELSE amount END) FROM flat GROUP BY month"
)

local FACTS = "SELECT day, id, sku, account, amount, units, rebate, amount AS typical FROM flat WHERE "
read(
  "The facts of a city",
  function(ws) return ws.cubes.orders:facts { customer = "city 2" } end,
  FACTS .. "city = 'city 2'"
)
read(
  "The facts of a month",
  function(ws) return ws.cubes.orders:facts { time = "2024-06" } end,
  FACTS .. "day BETWEEN '2024-06-01' AND '2024-06-30'"
)

survey("Three of 20 dimensions", { "d3", "d11", "d15" })
survey(
  "Five of 20 selected",
  { "d17" },
  { d2 = "v1", d6 = "v0", d9 = "v2", d13 = "v0", d20 = { except = "v0" } },
  "WHERE d2 = 'v1' AND d6 = 'v0' AND d9 = 'v2' AND d13 = 'v0' AND d20 <> 'v0'"
)
survey("The two largest of 20", { "d19", "d20" })
survey("All 20 dimensions", model.SURVEYED)

read(
  "Every customer to CSV",
  function(ws, place)
    local grid = ws.cubes.orders:query { rows = "customer", measures = "units" }
    grid:csv(place.scratch)
    return grid
  end,
  [[SELECT customer, total
    FROM (SELECT id, sum(units) AS total FROM flat GROUP BY id) AS sums JOIN customers USING (id)]],
  "export"
)

change("20 cells set, each with a total", "cells", function(ws, place)
  for _, where in ipairs(place.cells) do
    ws.cubes.orders:set("units", where, 0)
    ws.cubes.orders:get("units", { time = where.time })
  end
end, BY_REGION, BY_REGION_SQL)
change("A region scaled, and a grid", "update", function(ws)
  ws.cubes.orders:scale("amount", { customer = "region 5" }, 1.05)
  return BY_REGION(ws)
end, nil, BY_REGION_SQL, "1.05 WHERE region = 'region 5'")
change("A year spread, and a grid", "update", function(ws)
  ws.cubes.orders:spread("amount", { time = "2022", product = "department 2" }, 1000000)
  return BY_REGION(ws)
end, nil, BY_REGION_SQL, "1000000 / total WHERE year = 2022 AND department = 'department 2'")
change("20 small loads, with new members", "batches", function(ws, place)
  for batch = 0, 19 do
    ws.dimensions.customer:load(("%s/new_customers/batch=%d/data_0.csv"):format(place.folder, batch))
    ws.cubes.orders:load(
      ("%s/new_orders/batch=%d/data_0.csv"):format(place.folder, batch),
      { map = model.MAP, mode = "add" }
    )
  end
end, BY_REGION, BY_REGION_SQL)
read("A grid after all changes", BY_REGION, BY_REGION_SQL)

local function log(title, name, dimension, measures)
  local sums = table.concat(measures, "), sum(")
  local sql = ("SELECT extract(year FROM day) AS year, sum(%s) FROM %s GROUP BY year"):format(sums, name)
  local function load(ws, place) model.log(ws, place.folder, name, dimension, measures) end
  change(title, "log", load, ask(name, { rows = "time.year" }), sql, name)
end

log("Load long reals and quoted names", "readings", "sensor", { "height", "flow" })
log("Load mostly new members", "visits", "visitor", { "seconds" })

return cases
