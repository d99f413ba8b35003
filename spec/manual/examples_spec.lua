-- Every model in examples/ is run as a user would, and must print figures that are worked out here without Cuboid.
local function output_of(command)
  local process = assert(io.popen(command .. " 2>&1"))
  local output = process:read "a"
  assert(process:close(), output)
  return output
end

local function money(cents)
  local text = ("%d.%02d"):format(cents // 100, cents % 100)
  return (text:gsub("(%d)(%d%d%d%.)", "%1,%2"))
end

---The cells of each row below the header, as numbers where they are.
local function cells_of(path)
  local lines = io.lines("examples/" .. path)
  lines()
  return function()
    local line, cells = lines(), {}
    for cell in (line or ""):gmatch "[^,]*" do
      cells[#cells + 1] = tonumber(cell) or cell == "" and 0 or cell
    end
    if line then return table.unpack(cells) end
  end
end

local FIGURES = {}

function FIGURES.retail()
  local count, total, western_drinks = 0, 0, 0
  for line in io.lines "examples/retail/sales.csv" do
    local store, sku, quantity, dollars, cents = line:match "^[%d-]+,(%d+),(P%d+),(%d+),(%d+)%.(%d%d)$"
    if store then
      local revenue = tonumber(quantity) * tonumber(dollars .. cents)
      local is_western_drink = (store == "101" or store == "102") and sku <= "P04"
      count, total, western_drinks = count + 1, total + revenue, western_drinks + (is_western_drink and revenue or 0)
    end
  end
  return { ("Loaded %d sales"):format(count), money(total), ("Portland: %.2f"):format(western_drinks / 100) }
end

-- debt = before + investment - 0.75 * (operating - 0.005 * (before + debt)), solved for debt.
function FIGURES.profit()
  local debt, interest = 0, 0
  for _, units, price, unit_cost, overhead, investment in cells_of "profit/drivers.csv" do
    local before, operating = debt, units * (price - unit_cost) - overhead
    debt = (before * 1.00375 + investment - 0.75 * operating) / 0.99625
    interest = interest + 0.005 * (before + debt)
  end
  return { ("Interest paid: %.2f"):format(interest), ("June: %.2f"):format(debt) }
end

function FIGURES.inventory()
  local opening, closing = 0, 0
  for date, _, received, shipped in cells_of "inventory/movements.csv" do
    opening, closing = opening + (date < "2025-04" and received - shipped or 0), closing + received - shipped
  end
  return { ("opens with %d\n"):format(opening), ("closes with %d\n"):format(closing) }
end

function FIGURES.currency()
  local currency_of, rates, revenue, cash = {}, {}, 0, 0
  for _, entity, currency in cells_of "currency/entities.csv" do
    currency_of[entity] = currency
  end
  for month, currency, average, closing in cells_of "currency/rates.csv" do
    rates[month .. currency] = { average = average, closing = closing }
  end
  for month, entity, local_revenue, local_cash in cells_of "currency/ledger.csv" do
    local rate = rates[month .. currency_of[entity]]
    revenue = revenue + local_revenue * rate.average
    cash = cash + (month == "2025-03" and local_cash * rate.closing or 0)
  end
  return { ("Revenue in dollars: %.2f"):format(revenue), ("Cash in dollars: %.2f"):format(cash) }
end

function FIGURES.budget()
  local department_of, spent, variance, overruns = {}, {}, 0, 0
  for department, team in cells_of "budget/teams.csv" do
    department_of[team] = department
  end
  for date, team, amount in cells_of "budget/spending.csv" do
    local cell = (date < "2025-04" and "2025-Q1" or "2025-Q2") .. department_of[team]
    spent[cell] = (spent[cell] or 0) + amount
  end
  for quarter, department, planned in cells_of "budget/budget.csv" do
    local over = spent[quarter .. department] - planned
    variance, overruns = variance + over, overruns + math.max(over, 0)
  end
  return { ("Variance: %d\n"):format(variance), ("Overruns: %d\n"):format(overruns) }
end

function FIGURES.customers()
  local earlier, later, falling = {}, {}, {}
  for date, customer, amount in cells_of "customers/orders.csv" do
    local year = date < "2024" and earlier or later
    year[customer] = (year[customer] or 0) + amount
  end
  local function kept(customer) return (later[customer] or 0) / earlier[customer] end
  for customer in pairs(earlier) do
    falling[#falling + 1] = kept(customer) < 0.95 and customer or nil
  end
  table.sort(falling, function(a, b) return kept(a) < kept(b) end)
  return { ("worst first: %s."):format(table.concat(falling, ", ")) }
end

function FIGURES.price_rise()
  local category_of, revenue, cost, exposed_revenue, exposed_cost = {}, 0, 0, 0, 0
  for category, product in cells_of "price_rise/products.csv" do
    category_of[product] = category
  end
  for month, product, units, price, unit_cost in cells_of "price_rise/plan.csv" do
    revenue, cost = revenue + units * price, cost + units * unit_cost
    if category_of[product] == "Coffee" and month >= "2025-04" then
      exposed_revenue, exposed_cost = exposed_revenue + units * price, exposed_cost + units * unit_cost
    end
  end
  local before, after = exposed_revenue - exposed_cost, 1.08 * exposed_revenue - exposed_cost
  return {
    ("Profit as planned: %.2f"):format(revenue - cost),
    ("Profit after the rise: %.2f"):format(revenue - cost - before + 0.95 * after),
    ("lose %.2f%%"):format(100 * (1 - before / after)),
  }
end

-- The held cells keep their 10% growth, and the others share the rest as they did last year.
function FIGURES.target()
  local held, free, station = 0, 0, 0
  for quarter, _, store, sales in cells_of "target/sales.csv" do
    if quarter == "2024-Q1" or store == "Airport" then
      held = held + 1.1 * sales
    else
      free, station = free + sales, station + (store == "Station" and quarter == "2024-Q4" and sales or 0)
    end
  end
  return { "Total: 3000.00", ("Station in the fourth quarter: %.1f"):format(station * (3000 - held) / free) }
end

function FIGURES.portfolio()
  local SLUMP = { Equity = 0.75, Bond = 1.04, Cash = 1 }
  local rate_of, today, slump, crisis = {}, 0, 0, 0
  for currency, rate in cells_of "portfolio/rates.csv" do
    rate_of[currency] = rate
  end
  for class, _, currency, quantity, price in cells_of "portfolio/holdings.csv" do
    local value = quantity * price * rate_of[currency]
    today, slump = today + value, slump + value * SLUMP[class]
    crisis = crisis + value * SLUMP[class] * (currency == "USD" and 1 or 0.9)
  end
  return { ("today: %.2f"):format(today), ("slump: %.2f"):format(slump), ("dollar: %.2f"):format(crisis) }
end

describe("the example", function()
  for name in output_of("ls examples/*/model.lua"):gmatch "examples/([^/]+)" do
    it(name .. " prints the right figures", function()
      assert.is_function(FIGURES[name], "work out a figure for this example")
      local output = output_of(("'%s' run examples/%s/model.lua"):format(arg[-2], name))
      for _, figure in ipairs(FIGURES[name]()) do
        assert.matches(figure, output, 1, true)
      end
    end)
  end
end)
