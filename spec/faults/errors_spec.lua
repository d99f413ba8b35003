-- A mistake in a call is blamed on the caller's line, with the nearest good name.
local cuboid = require "cuboid"
local refusals = require "spec.fixtures.refusals"
local shops = require "spec.fixtures.shops"

describe("a refusal", function()
  local ws, sales
  before_each(function()
    ws = cuboid.open()
    sales = shops.sales(ws)
    ws:cube("plan", { dimensions = "store", measures = "revenue" })
  end)

  local function suggests(wrong, right, action)
    local message = refusals.of_call(ws, action, wrong)
    assert.matches('did you mean "[^"]*' .. right .. '"', message)
  end

  it("suggests the nearest name in a request", function()
    suggests("revenu", "revenue", function() ws.cubes.plan:get("revenu", {}) end)
    suggests("revenu", "revenue", function() ws.cubes.plan:query { measures = "revenu" } end)
    suggests("revenu", "revenue", function() ws.cubes.plan:query { rows = "store", order = "-revenu" } end)
    suggests("revenu", "revenue", function() ws.cubes.plan:query { rows = "store", having = "revenu > 1" } end)
    suggests("stor", "store", function() sales:query { rows = "stor" } end)
    suggests("stat", "state", function() sales:query { columns = "store.stat" } end)
    suggests("typ", "type", function() sales:facts { ["store.typ"] = "Kiosk" } end)
  end)

  it("suggests the nearest member", function()
    suggests("Seatle", "Seattle", function() sales:get("v", { store = "Seatle" }) end)
    suggests("Seatle", "Seattle", function() ws.dimensions.store:member "Seatle" end)
    suggests("Markt", "Market", function() sales:get("v", { ["store.type"] = { except = "Markt" } }) end)
  end)

  it("suggests the nearest option", function()
    suggests("thread", "threads", function() cuboid.open(nil, { thread = 1 }) end)
    suggests("colums", "columns", function() sales:query { colums = "time" } end)
    suggests("exept", "except", function() sales:get("v", { store = { exept = "CA" } }) end)
    suggests("level", "levels", function() ws:dimension("d", { level = { "a" } }) end)
    suggests("lable", "label", function() ws:dimension("d", { levels = { { "a", lable = "b" } } }) end)
    suggests("mod", "mode", function() sales:load({}, { mod = "add" }) end)
  end)

  it("suggests the nearest name in a definition or a load", function()
    local function cube(dimension, measure) return { dimensions = { dimension }, measures = { measure } } end
    suggests("stor", "store", function() ws:cube("c", cube("stor", "v")) end)
    suggests("mont", "month", function() ws:cube("c", cube({ "time", level = "mont" }, "v")) end)
    suggests("cont", "count", function() ws:cube("c", cube("time", { "v", aggregate = "cont" })) end)
    local facts = { { id = "s1", price = 1 } }
    suggests("revenu", "revenue", function() ws.cubes.plan:load(facts, { map = { revenu = "price" } }) end)
    refusals.of_data(
      ws,
      function() ws.cubes.plan:load(facts, { map = { revenue = "prize * 2" } }) end,
      "prize",
      "price"
    )
  end)

  it("lists the members that a name fits", function()
    refusals.of_call(ws, function() sales:get("v", { store = "Richmond" }) end, "Richmond", "CA", "VA")
  end)

  it("meets a request that makes no sense", function()
    refusals.of_call(ws, function() sales:get("v", { time = { from = "2024-05", to = "2024-02" } }) end, "2024-05")
    refusals.of_call(ws, function() ws.cubes.plan:query { rows = "time" } end, "time")
    refusals.of_call(ws, function() sales:query { rows = "store", top = "many" } end, "top")
    refusals.of_call(ws, function() sales:query { rows = "store", top = -1 } end, "top")
    refusals.of_call(ws, function() sales:query { rows = "store", order = "time.month" } end, "time.month")
    refusals.of_call(ws, function() sales:query { rows = "store", having = "v >" } end, "v >")
  end)

  it("meets a cube that makes no sense", function()
    local distinct = { { "stores", aggregate = "distinct" } }
    refusals.of_call(ws, function() ws:cube("c", { dimensions = "store", measures = distinct }) end, "of")
    refusals.of_call(ws, function() ws:cube("c", { dimensions = { "time", "time" }, measures = "v" }) end, "time")
    refusals.of_call(ws, function() ws:cube("c", { dimensions = "time", measures = { "cost", "cost" } }) end, "cost")
    refusals.of_call(ws, function() ws:cube("plan", { dimensions = "time", measures = "v" }) end, "plan")
  end)

  it("names a file that is not there", function()
    refusals.of_data(ws, function() ws.cubes.plan:load "spec/no such file.csv" end, "no such file.csv")
  end)

  it("passes on an error in the user's predicate with its own line", function()
    refusals.of_call(ws, function()
      sales:get("v", { store = function() error "my own mistake" end })
    end, "my own mistake")
  end)
end)
