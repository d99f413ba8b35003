-- The cubes of the job "wide", built in steps that are timed apart.
local M = { SURVEYED = {} }

for d = 1, 20 do
  M.SURVEYED[d] = "d" .. d
end

function M.dimensions(ws, folder)
  ws:calendar("time", { from = "2022-01-01", to = "2024-12-31" })
  ws:dimension("customer", {
    source = folder .. "/customers.csv",
    levels = { "region", "city", "customer" },
    attributes = "segment",
  })
  ws:dimension("product", { source = folder .. "/products.csv", levels = { "department", "class", "family", "sku" } })
  ws:dimension("account", { source = folder .. "/accounts.csv", key = "account", parent = "parent" })
end

function M.orders(ws, folder)
  local cube = ws:cube("orders", {
    dimensions = { "time", "customer", "product", "account" },
    measures = {
      "amount",
      "units",
      "rebate",
      { "buyers", aggregate = "distinct", of = "customer" },
      { "typical", aggregate = "median" },
    },
  })
  cube:load(folder .. "/orders.csv", { map = M.MAP })
  cube:calc("net", "amount - rebate")
  cube:calc("price", "amount / units")
  cube:calc("part", 'share(amount, "customer")')
  cube:calc("change", 'amount - ago(amount, "year")')
  cube:calc("large", "if amount > 100 then amount", { at = "leaves" })
  cube:calc("favoured", 'if customer.segment == "segment 1" then amount * 2 else amount', { at = "leaves" })
end

M.MAP = { time = "day", typical = "amount" }

function M.survey(ws, folder)
  for _, name in ipairs(M.SURVEYED) do
    ws:dimension(name, {})
  end
  ws:cube("survey", { dimensions = M.SURVEYED, measures = "score" }):load(folder .. "/survey.csv")
end

-- A file of days, one dimension that comes from its rows, and measures.
function M.log(ws, folder, name, dimension, measures)
  ws:dimension(dimension, {})
  local cube = ws:cube(name, { dimensions = { "time", dimension }, measures = measures })
  cube:load(("%s/%s.csv"):format(folder, name), { map = { time = "day" } })
end

return M
