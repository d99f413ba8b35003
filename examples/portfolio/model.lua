-- Values a portfolio in dollars under market scenarios, one built on another, and then under random moves.
-- The data is made up.
local cuboid = require "cuboid"

local folder = arg[0]:match "^(.*/)" or ""
local ws = cuboid.open()

ws:dimension("currency", { members = { "USD", "EUR", "GBP" } })
ws:dimension("holding", { source = folder .. "holdings.csv", levels = { "class", "holding" }, attributes = "currency" })

local rates = ws:cube("rates", { dimensions = "currency", measures = "rate" })
rates:load(folder .. "rates.csv")

local book = ws:cube("book", { dimensions = "holding", measures = { "quantity", "price" } })
book:load(folder .. "holdings.csv")
book:calc("value", "convert(quantity * price, rates.rate[currency = holding.currency])", { at = "leaves" })

local ABROAD = { currency = { except = "USD" } }

local slump = ws:scenario "slump"
slump.cubes.book:scale("price", { holding = "Equity" }, 0.75)
slump.cubes.book:scale("price", { holding = "Bond" }, 1.04)

local flight = slump:scenario "flight"
flight.cubes.rates:scale("rate", ABROAD, 0.9)

print(
  book:query { rows = "holding.class", measures = "value", scenarios = { "base", "slump", "flight" }, totals = true }
)
print(("\nValue today: %.2f"):format(book:get("value", {})))
print(("In a slump: %.2f"):format(slump.cubes.book:get("value", {})))
print(("In a slump with a flight to the dollar: %.2f"):format(flight.cubes.book:get("value", {})))

local year = cuboid.monte_carlo {
  cube = book,
  measure = "value",
  inputs = {
    { scale = { measure = "price", where = { holding = "Equity" } }, lognormal = { 0.04, 0.18 } },
    { scale = { measure = "price", where = { holding = "Bond" } }, normal = { 1.02, 0.05 } },
    { scale = { cube = rates, measure = "rate", where = ABROAD }, triangular = { 0.85, 1, 1.15 } },
  },
}
print(("One year in twenty ends below %.0f"):format(year:percentile(0.05)))
