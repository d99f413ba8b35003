local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local inspect = require "cuboid.shell.inspect"
local refused = require("spec.fixtures.refusals").of_call
local shops = require "spec.fixtures.shops"

describe("a workspace in a file", function()
  local path, ws, sales, opened

  local function open(options, other_path)
    opened[#opened + 1] = cuboid.open(other_path or path, options)
    return opened[#opened]
  end

  local function reopen(options)
    ws:close()
    ws = open(options)
    sales = ws.cubes.sales
  end

  local function script(text) return files.holding("local ws = ... " .. text, ".lua") end

  before_each(function()
    path, opened = files.workspace(), {}
    ws = open()
    sales = shops.sales(ws)
  end)

  after_each(function()
    for _, each in ipairs(opened) do
      each:close()
    end
    local verdict, is_sound = inspect.check(path)
    files.remove_all()
    assert(is_sound, verdict)
  end)

  it("keeps groups, calculated members, formats, labels and steps to undo", function()
    local store = ws.dimensions.store
    store:group("Pair", { store:member "s1", cuboid.path("CA", "Fresno") })
    store:calc("Gap", "CA - WA")
    store:label("s1", { de = "Hecht" })
    sales:format("v", "0.00")
    local plan = ws:scenario("plan").cubes.sales
    ws:transaction(function()
      plan:set("v", { time = "2024-01", store = "s1" }, 100)
      plan:set("v", { time = "2024-01", store = "s2" }, 200)
    end)
    local function shown() return sales:query({ rows = "store", measures = "v" }):text { language = "de" } end
    local before = shown()
    reopen()
    assert.same({ 45, 29, before }, { sales:get("v", { store = "Pair" }), sales:get("v", { store = "Gap" }), shown() })
    assert.matches("Hecht +9%.00", before)
    for _, total in ipairs { 360, 162, 63 } do
      assert.equal(total, ws.scenarios.plan.cubes.sales:get("v", {}))
      assert.equal(total ~= 63, ws.scenarios.plan:undo())
      reopen()
    end
  end)

  it("writes nothing, and needs no lock, for definitions that are there already", function()
    local function define(where)
      where:dimension("kind", { members = { "a", "b" } })
      where:dimension("sort", { source = { { sort = "x" } } }):group("all sorts", { "x" })
      where:aggregator("rms", "sqrt(sum(x * x) / count(x))")
      where:func("half", { "x", formula = "x / 2" })
      where:cube("more", { dimensions = "kind", measures = "v" }):model "w = half(v)"
      where.cubes.sales:calc("twice", "v * 2")
      where:scenario "plan"
    end
    define(ws)
    ws.dimensions.sort:load { { sort = "y" } }
    ws:close()
    local bytes, reader = files.read(path), open { readonly = true }
    define(reader)
    define(open())
    assert.equal(bytes, files.read(path))
    refused(reader, function() reader:dimension("kind", { members = { "a", "c" } }) end, "another way")
    refused(reader, function() reader.cubes.sales:calc("twice", "v * 3") end, "readonly")
    refused(reader, function() reader.cubes.sales:scale("v", {}, 2) end, "readonly", path)
  end)

  it("lets a reader try things, and seek goals, without writing", function()
    local cube = open({ readonly = true }).cubes.sales
    assert.equal(126, cube:try(function() return cube:scale("v", {}, 2) and cube:get("v", {}) end))
    assert.near(
      3,
      cuboid.goal_seek { cube = cube, measure = "v", where = {}, target = 189, scale = { measure = "v", where = {} } },
      1e-6
    )
    assert.equal(63, cube:get("v", {}))
  end)

  it("keeps a reader's handles working while another changes the model", function()
    local reader = open()
    local cube, member = reader.cubes.sales, reader.dimensions.store:member "s1"
    sales:rename("v", "value")
    ws.dimensions.store:load { { state = "OR", city = "Bend", id = "s1", name = "Moved" } }
    ws:cube("late", { dimensions = "store", measures = "v" })
    assert.same({ 9, "Moved" }, { cube:get("value", { store = "OR" }), member.label })
    assert.is_truthy(reader.cubes.late)
    ws:drop_cube("sales", { force = true })
    assert.error_matches(function() cube:get("value", {}) end, "has been dropped")
  end)

  it("makes a second writer wait, and then say why", function()
    local second = open { timeout = 0.05 }
    ws:transaction(function()
      sales:scale("v", {}, 2)
      local started = cuboid.clock()
      refused(second, function() second.cubes.sales:scale("v", {}, 3) end, path, "timeout")
      assert.is_true(cuboid.clock() - started >= 0.05)
    end)
    second.cubes.sales:scale("v", {}, 3)
    assert.equal(378, sales:get("v", {}))
  end)

  it("keeps nothing of a transaction that fails, and all but the part that does", function()
    local function spoil()
      ws:dimension("new", {})
      sales:load({ { time = "2024-06", id = "s1", v = 1 } }, { mode = "add" })
      error "no"
    end
    assert.is_false(pcall(ws.transaction, ws, spoil))
    ws:transaction(function()
      sales:scale("v", {}, 2)
      assert.is_false(pcall(ws.transaction, ws, spoil))
    end)
    reopen()
    assert.same({ 126, nil, 1 }, { sales:get("v", {}), ws.dimensions.new, #ws:loads() })
  end)

  it("refuses a write from within a query, and any call once it is closed", function()
    sales:calc("meddles", function(v) return sales:scale("v", {}, v) end, { temporary = true })
    assert.error_matches(function() sales:get("meddles", {}) end, "from within a query")
    local frozen = ws:snapshot()
    ws:close()
    assert.error_matches(function() sales:get("v", {}) end, "is closed")
    assert.error_matches(function() frozen.cubes.sales:get("v", {}) end, "is closed")
  end)

  for _, place in ipairs { "a file", "memory" } do
    it("takes snapshots and backups of " .. place, function()
      local source = place == "memory" and cuboid.open() or ws
      local cube, copy = source.cubes.sales or shops.sales(source), files.workspace()
      source:script(script 'ws.cubes.sales:calc("twice", function(v) return 2 * v end)')
      cube:calc("thrice", function(v) return 3 * v end, { temporary = true })
      source:scenario("plan").cubes.sales:scale("v", {}, 10)
      cube:summarize { { "store.state" } }
      local frozen = source:snapshot()
      source:backup(copy)
      cube:load({}, { mode = "replace", where = {} })
      if place ~= "memory" then source:compact() end
      for _, kept in ipairs { frozen, open(nil, copy) } do
        assert.same({ 126, 630 }, { kept.cubes.sales:get("twice", {}), kept.scenarios.plan.cubes.sales:get("v", {}) })
      end
      assert.equal(27, frozen.cubes.sales:get("thrice", { store = source.dimensions.store:member "s1" }))
      refused(frozen, function() frozen.cubes.sales:scale("v", {}, 2) end, "snapshot")
      refused(source, function() source:backup(copy) end, "exists")
      assert.is_true(select(2, inspect.check(copy)))
    end)
  end

  it("keeps temporary definitions out of the file, and in memory while others write", function()
    local other = open()
    ws:func("triple", function(x) return 3 * x end, { temporary = true })
    sales:calc("t", "triple(v)", { temporary = true })
    ws.dimensions.store:group("Odd", function(key) return key == "s1" or key == "s3" end, { temporary = true })
    ws:scenario("plan").cubes.sales:calc("u", function(v) return -v end, { temporary = true })
    local scratch = ws:cube("scratch", { dimensions = "store", measures = "v", temporary = true })
    scratch:set("v", { store = "s1" }, 5)
    refused(ws, function() sales:calc("lasts", "triple(v)") end, "temporary")
    other.dimensions.store:load { { state = "OR", city = "Bend", id = "s6" } }
    other.cubes.sales:calc("theirs", "v + 1")
    other.scenarios.plan.cubes.sales:set("v", { time = "2024-01", store = "s6" }, 7)
    local found =
      { sales:get("t", { store = "Odd" }), scratch:get("v", {}), ws.scenarios.plan.cubes.sales:get("u", {}) }
    assert.same({ 135, 5, -70 }, found)
    reopen()
    assert.is_nil(ws.cubes.scratch)
    assert.same({ { v = 70, n = 6, theirs = 71 } }, ws.scenarios.plan.cubes.sales:query({}):records())
  end)

  it("refuses every other function, naming both ways to keep one", function()
    local function call(v) return v end
    for _, define in ipairs {
      function() ws:func("f", call) end,
      function() ws:aggregator("a", call) end,
      function() ws:spread_method("m", call) end,
      function() ws:cube("c", { dimensions = "store", measures = "v", plan = call }) end,
      function() ws.dimensions.store:group("g", call) end,
      function() sales:add_measure { "w", plan = call } end,
    } do
      refused(ws, define, "ws:script", "temporary = true")
    end
  end)

  describe("with a stored script", function()
    local TEXT = [[ws:aggregator("second", function(values) table.sort(values) return values[#values - 1] end)
      ws.cubes.sales:calc("twice", function(v) return 2 * v end)
      ws.cubes.sales:calc("runner_up", "v", { at = "leaves", aggregate = "second" })]]
    local stored

    before_each(function()
      stored = script(TEXT)
      ws:script(stored)
    end)

    it("runs it in a process that was open already, and not at all where scripts are off", function()
      local early = open()
      ws:script(script 'ws.cubes.sales:calc("negated", function(v) return -v end)')
      assert.same({ -63, 16 }, { early.cubes.sales:get("negated", {}), early.cubes.sales:get("runner_up", {}) })
      reopen { scripts = false }
      assert.equal(63, sales:get("v", {}))
      assert.error_matches(function() sales:get("twice", {}) end, "scripts = false")
      sales:calc("plain", "v + 1")
      reopen()
      assert.same({ 126, 64 }, { sales:get("twice", {}), sales:get("plain", {}) })
    end)

    it("lets later changes stand", function()
      sales:calc("twice", "v * 20")
      sales:drop "runner_up"
      reopen()
      assert.same({ { v = 63, n = 6, twice = 1260 } }, sales:query({}):records())
    end)

    it("takes a new text, unless that lacks a function that is in use", function()
      files.holding("local ws = ... " .. TEXT:gsub("2 %* v", "4 * v"), nil, stored)
      ws:script(stored)
      files.holding("local ws = ...", nil, stored)
      refused(ws, function() ws:script(stored) end, "still needed")
      refused(ws, function() ws:drop_script(ws:scripts()[1].name) end, "still needed")
      refused(ws, function() ws:rename_cube("sales", "orders") end, "stored script")
      assert.equal(252, sales:get("twice", {}))
      reopen()
      assert.same({ 252, 1 }, { sales:get("twice", {}), #ws:scripts() })
    end)

    it("keeps what it needs from being dropped", function()
      local store = ws.dimensions.store
      store:group("Odd", { "s1", "s3" })
      sales:calc("half", "v / 2")
      ws:script(script [[ws:scenario("plan").cubes.sales:calc("u", function(v) return -v end)
        ws.cubes.sales:get("half", { store = "Odd" })]])
      refused(ws, function() ws.scenarios.plan:drop() end, 'cannot drop "plan"', "stored script")
      refused(ws, function() sales:drop "half" end, "stored script")
      refused(ws, function() store:drop "Odd" end, "stored script")
      ws:scenario("other"):drop()
      reopen()
      assert.equal(-63, ws.scenarios.plan.cubes.sales:get("u", {}))
    end)

    it("stays as it was in a snapshot", function()
      for _, source in ipairs { ws, shops.sales(cuboid.open()).workspace.handle } do
        source:script(files.holding("local ws = ... " .. TEXT, nil, stored))
        local frozen = source:snapshot()
        source:script(files.holding("local ws = ... " .. TEXT:gsub("2 %* v", "4 * v"), nil, stored))
        assert.same({ 126, 252 }, { frozen.cubes.sales:get("twice", {}), source.cubes.sales:get("twice", {}) })
      end
    end)

    it("gives each definition its own function, though the script finds other members", function()
      ws:script(script [[for _, state in ipairs(ws.dimensions.store:members "state") do
        local key = state.key
        ws.cubes.sales:calc("per " .. key, function(v) return v + key:byte() end)
        if key == "ZZ" then error "no such state" end
      end]])
      ws.dimensions.store:load { { state = "AK", city = "Nome", id = "s7" } }
      reopen { readonly = true }
      assert.same({ 63 + 67, 63 + 65 }, { sales:get("per CA", {}), sales:get("per AK", {}) })
      reopen()
      ws.dimensions.store:load { { state = "ZZ", city = "Nowhere", id = "s8" } }
      reopen()
      assert.matches("no such state", ws:scripts()[2].problem)
      assert.equal(126, sales:get("twice", {}))
    end)
  end)

  it("is described without running its scripts", function()
    ws:script(script [[if #ws.dimensions.store:members() > 5 then while true do end end]])
    ws.dimensions.store:load { { state = "OR", city = "Bend", id = "s6" } }
    local started, text = cuboid.clock(), inspect.info(path)
    assert.is_true(select(2, inspect.check(path)) and cuboid.clock() - started < 9)
    assert.matches('cube "sales".*6 facts in.*script "lua_.*1 load:.*6 loaded, 0 rejected', text)
  end)

  it("has a check that finds a summary which differs from its facts", function()
    sales:summarize { { "store.state" } }
    local copy = files.workspace()
    ws:backup(copy)
    local spoilt = open(nil, copy)
    spoilt:transaction(function()
      local summary = spoilt.cubes.sales.summary_list[1]
      summary.segments, summary.unseen = { summary.segments[1], summary.segments[1] }, {}
    end)
    local verdict, is_sound = inspect.check(copy)
    assert.is_false(is_sound)
    assert.matches('summary of cube "sales" by store.state differs', verdict)
  end)
end)
