-- Consolidates four entities in dollars: revenue at each month's average rate, cash at its closing rate.
-- The data is made up.
local cuboid = require "cuboid"

local folder = arg[0]:match "^(.*/)" or ""
local ws = cuboid.open()

ws:calendar("time", { from = "2025-01-01", to = "2025-03-31", grain = "month" })
ws:dimension("currency", { members = { "USD", "CAD", "EUR" } })
ws:dimension("entity", { source = folder .. "entities.csv", levels = { "region", "entity" }, attributes = "currency" })

local rates = ws:cube("rates", { dimensions = { "time", "currency" }, measures = { "average", "closing" } })
rates:load(folder .. "rates.csv")

local ledger = ws:cube("ledger", { dimensions = { "time", "entity" }, measures = { "revenue", "cash" } })
ledger:load(folder .. "ledger.csv")

-- An amount whose rate is missing fails the query.
local EQUATIONS = [[
  revenue_usd = convert(revenue, rates.average[currency = entity.currency])
  cash_usd = convert(cash, rates.closing[currency = entity.currency])
  at_january_rates = convert(revenue, rates.average[currency = entity.currency, time = "2025-01"])
  currency_effect = revenue_usd - at_january_rates
]]
ledger:model(EQUATIONS, { cash_usd = { plan = { time = "last" } } })

print(ledger:query {
  rows = { "entity.region", "entity.entity" },
  measures = { "revenue_usd", "currency_effect", "cash_usd" },
  totals = true,
})
print(("\nRevenue in dollars: %.2f"):format(ledger:get("revenue_usd", {})))
print(("Cash in dollars: %.2f"):format(ledger:get("cash_usd", {})))
