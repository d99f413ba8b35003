-- A monthly ledger of balances and flows, beside daily rates and a payroll.
local cuboid = require "cuboid"

describe("a consolidation", function()
  local ws, ledger
  before_each(function()
    ws = cuboid.open()
    ws:calendar("time", { from = "2024-01-01", to = "2024-03-31" })
    ws:dimension("account", {
      source = { { account = "Cash", type = "Balance" }, { account = "Rent", type = "Flow" } },
      levels = "account",
      attributes = "type",
    })
    ledger = ws:cube("ledger", {
      dimensions = { { "time", level = "month" }, "account" },
      measures = "amount",
      plan = { { "time", "last", where = { ["account.type"] = "Balance" } } },
    })
    ledger:load {
      { time = "2024-01", account = "Cash", amount = 70 },
      { time = "2024-02", account = "Cash", amount = 90 },
      { time = "2024-01", account = "Rent", amount = 10 },
      { time = "2024-02", account = "Rent", amount = 30 },
    }
  end)

  it("spreads a flow over time, but not a balance", function()
    ledger:set("amount", { account = "Rent" }, 80)
    assert.equal(60, ledger:get("amount", { account = "Rent", time = "2024-02" }))
    assert.equal(170, ledger:get("amount", {}))
    for _, slice in ipairs { { account = "Cash" }, {} } do
      assert.error_matches(function() ledger:set("amount", slice, 1) end, "not a plain sum")
    end
  end)

  it("traces a month's rate to the days under it", function()
    local rates = ws:cube("rates", { dimensions = "time", measures = { { "rate", aggregate = "avg" } } })
    rates:load { { time = "2024-02-01", rate = 1 }, { time = "2024-02-02", rate = 3 } }
    ledger:calc("usd", "amount * rates.rate", { at = "leaves" })
    local cell = ledger:trace("usd", { account = "Rent" }).cells[1]
    assert.same({ 60, 30, 2 }, { cell.value, cell.inputs[1].value, cell.inputs[2].value })
    ledger:calc("flow", 'if account.type == "Flow" then amount', { at = "leaves" })
    assert.matches('account.type == "Flow" = 1', tostring(ledger:trace("flow", {})))
  end)

  it("reads another cube by an attribute that holds the value of one of ours", function()
    ws:dimension("person", {
      source = {
        { id = "Ann", kind = "Flow" },
        { id = "Bo", boss = "Ann", kind = "Balance" },
        { id = "Cy", boss = "Bo", kind = "Flow" },
        { id = "Di", boss = "Ann" },
      },
      key = "id",
      parent = "boss",
      attributes = "kind",
    })
    local pay = ws:cube("pay", { dimensions = "person", measures = "paid" })
    pay:load { { id = "Ann", paid = 1 }, { id = "Bo", paid = 2 }, { id = "Cy", paid = 4 }, { id = "Di", paid = 8 } }
    ledger:calc("paid", "pay.paid[person.kind = account.type]")
    assert.equal(5, ledger:get("paid", { account = "Rent" }))
    assert.equal("account,paid\nCash,2\nRent,5\n", ledger:query({ rows = "account", measures = "paid" }):csv())
  end)

  it("selects the days of its own time table by their dates", function()
    local source = { { id = 7, on = "2024-01-02" }, { id = 3, on = "2024-01-01" }, { id = 5, on = "2024-01-04" } }
    ws:dimension("day", { source = source, key = "id", time = "on" })
    local visits = ws:cube("visits", { dimensions = "day", measures = "people" })
    visits:load { { id = 3, people = 1 }, { id = 7, people = 2 }, { id = 5, people = 4 } }
    assert.equal(2, visits:get("people", { day = "2024-01-02" }))
    assert.equal(6, visits:get("people", { day = { from = "2024-01-02", to = "2024-01-04" } }))
    assert.error_matches(function() visits:get("people", { day = "2024-01-03" }) end, "no member")
  end)
end)
