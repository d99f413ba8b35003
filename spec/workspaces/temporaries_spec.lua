local refused = require("spec.fixtures.refusals").of_call

describe("a temporary definition in a file", function()
  local filed, TEMPORARY = require "spec.fixtures.filed"(before_each, after_each), { temporary = true }

  local function scratch(dimension)
    local cube = filed.ws:cube("scratch", { dimensions = dimension.name, measures = "v", temporary = true })
    cube:set("v", { [dimension.name] = dimension:members()[1] }, 5)
    return cube
  end

  it("cannot be needed by a saved one of any kind", function()
    local ws, sales, store = filed.ws, filed.sales, filed.ws.dimensions.store
    local plan, odd = ws:scenario("plan").cubes.sales, { { "time", "last", where = { store = "Odd" } } }
    store:group("Odd", { "s1", "s3" }, TEMPORARY)
    sales:calc("twice", "v * 2", TEMPORARY)
    for _, define in ipairs {
      function() sales:calc("x", 'v[store = "Odd"]') end,
      function() sales:add_measure { "x", plan = odd } end,
      function() store:calc("X", "Odd - CA") end,
      function() store:group("X", { except = "Odd" }) end,
      function() plan:calc("x", "twice + v") end,
      function() plan:calc("x", 'v[store = "Odd"]') end,
    } do
      refused(ws, define, "cannot need a temporary one")
    end
    sales:calc("x", 'v[store = "Odd"]', TEMPORARY)
    sales:scale("v", {}, 2)
    assert.equal(90, plan:get("x", {}))
    assert.same({ { v = 126, n = 6 } }, filed.open().scenarios.plan.cubes.sales:query({}):records())
  end)

  it("replaces no saved one, in a scenario or by a merge", function()
    local plan = filed.ws:scenario "plan"
    filed.sales:calc("shared", "v * 2")
    plan.cubes.sales:calc("own", "v * 3")
    refused(filed.ws, function() plan.cubes.sales:calc("own", "v * 4", TEMPORARY) end, "is saved")
    plan.cubes.sales:calc("shared", "v * 5", TEMPORARY)
    refused(filed.ws, function() plan:merge() end, "is saved")
    assert.equal(126, filed.open().cubes.sales:get("shared", {}))
  end)

  it("goes alone when another process drops what it needs", function()
    local sales, store, plan = filed.sales, filed.ws.dimensions.store, filed.ws:scenario("plan").cubes.sales
    local cube = scratch(store)
    sales:calc("twice", "v * 2")
    store:group("Odd", { "s1", "s3" })
    sales:calc("lost", "twice + v", TEMPORARY)
    sales:calc("kept", "v + 1", TEMPORARY)
    plan:calc("gone", "twice", TEMPORARY)
    plan:calc("stays", "kept + 1", TEMPORARY)
    cube:calc("half", "v / 2")
    store:calc("Lost", "Odd - CA", TEMPORARY)
    store:calc("Kept", "CA - WA", TEMPORARY)
    local other = filed.open()
    other.cubes.sales:drop "twice"
    other.dimensions.store:drop "Odd"
    assert.same({ { v = 63, n = 6, kept = 64, stays = 65 } }, plan:query({}):records())
    assert.same({ 2.5, 29 }, { cube:get("half", {}), sales:get("v", { store = "Kept" }) })
    assert.error_matches(function() sales:get("v", { store = "Lost" }) end, "no member")
  end)

  it("takes one id, however many commits it outlasts", function()
    local store, other = filed.ws.dimensions.store, filed.open()
    store:group("Odd", { "s1", "s3" }, TEMPORARY)
    local count = #store.outline
    for factor = 1, 3 do
      other.cubes.sales:scale("v", {}, factor)
      filed.sales:get("v", {})
    end
    assert.same({ 270, count }, { filed.sales:get("v", { store = "Odd" }), #store.outline })
  end)

  it("is not carried, and neither is a member, into another dimension of the same name", function()
    local kind, other = filed.ws:dimension("kind", { members = { "a", "b" } }), filed.open()
    local cube, member = scratch(kind), kind:member "a"
    other:drop_dimension "kind"
    other:dimension("kind", { members = { "b", "a" } })
    other:cube("kinds", { dimensions = "kind", measures = "v" }):load { { kind = "a", v = 1 }, { kind = "b", v = 2 } }
    assert.error_matches(function() cube:get("v", { kind = "b" }) end, "has been dropped")
    assert.equal(1, filed.ws.cubes.kinds:get("v", { kind = kind:member "a" }))
    assert.error_matches(function() filed.ws.cubes.kinds:get("v", { kind = member }) end, "find it again")
    assert.error_matches(function() return member.key end, "find it again")
  end)
end)
