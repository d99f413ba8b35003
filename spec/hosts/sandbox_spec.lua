-- The sandbox that hosts get: what it grants, what it withholds, and that models work in it as they do outside.
local core = require "cuboid.core"
local files = require "spec.fixtures.files"
local models = require "spec.random.model"
local sandboxes = require "cuboid.sandbox"
local seeds = require "spec.random.seeds"
local shell = require "spec.fixtures.shell"
local trial = require "spec.random.trial"

local MODEL = [[
local cuboid = require "cuboid"
local ws = cuboid.open()
ws:dimension("item", { members = { "P", "Q" } })
local sales = ws:cube("sales", { dimensions = "item", measures = "v" })
sales:load { { item = "P", v = 1 }, { item = "Q", v = 2 } }
]]

local function run(options, text, ...) return sandboxes.new(options):load(MODEL .. text, "@guest.lua")(...) end

local function refuses(message, options, text, ...)
  local finished, problem = pcall(run, options, text, ...)
  assert.is_false(finished, text)
  assert.matches(message, problem)
end

describe("a sandbox's files", function()
  local top

  setup(function()
    top = files.path() .. ".d"
    assert(os.execute(([[mkdir %s && cd %s && mkdir in in2 out &&
      printf 'item,v\nP,10\n' | tee in/a.csv in2/b.csv > private.csv && echo 'return 42' > in/part.lua &&
      ln -s ../private.csv in/link.csv && ln -s a.csv in/alias && ln -s .. in/up && ln -s ../made.csv out/dangling.csv
    ]]):format(top, top)))
  end)

  teardown(function()
    os.execute("rm -r " .. top)
    files.remove_all()
  end)

  local function granted() return { read = top .. "/in", write = top .. "/out/" } end

  local READERS = {
    'sales:load(..., { mode = "add" })',
    'ws:dimension("d", { source = ..., levels = "item" })',
    "ws.dimensions.item:load((...))",
    "cuboid.rows((...))",
    "cuboid.rows(cuboid.xlsx((...)))",
    "cuboid.profile((...))",
    "cuboid.infer((...))",
    "cuboid.open(..., { readonly = true })",
    "ws:script((...))",
    "io.open((...))",
    "io.lines((...))",
    "dofile((...))",
  }
  local WRITERS = {
    "sales:query():csv((...))",
    'sales:query():save(..., { format = "json" })',
    'sales:load({}, { mode = "add", rejects = ... })',
    "cuboid.open((...))",
    "ws:backup((...))",
    'io.open(..., "w"):close()',
    'io.open(..., "r+")',
  }

  it("are none by default", function()
    for _, text in ipairs(READERS) do
      refuses("guest.lua:6: the sandbox may not read", {}, text, top .. "/in/a.csv")
    end
    for _, text in ipairs(WRITERS) do
      refuses("guest.lua:6: the sandbox may not write", {}, text, top .. "/out/a.csv")
    end
  end)

  it("may be read in a granted folder", function()
    for _, name in ipairs { "in/a.csv", "in/alias", "in/*.csv", "out/../in/./a.csv" } do
      assert.equal(13, run(granted(), 'sales:load(..., { mode = "add" }) return sales:get "v"', top .. "/" .. name))
    end
    assert.equal(42, run(granted(), "return dofile((...))", top .. "/in/part.lua"))
    refuses("No such file", granted(), READERS[1], top .. "/in/no/such.csv")
  end)

  it("may not be read outside it, however they are named", function()
    for name in ("private.csv in/../private.csv in/link.csv in/up/private.csv in2/b.csv *.csv"):gmatch "%S+" do
      refuses("may not read", granted(), READERS[1], top .. "/" .. name)
    end
    refuses("may not read", { read = "." }, READERS[1], "-")
    refuses("may not read", granted(), "io.open((...))", top .. "/private.csv\0/../in/a.csv")
  end)

  it("may be written, and read back, only in a folder granted for that", function()
    local text = run(granted(), "sales:query():csv((...)) return io.lines(..., 'a')()", top .. "/out/new.csv")
    assert.equal("v\n3\n", text)
    for _, name in ipairs { "in/new.csv", "out/../new.csv", "out/dangling.csv", "out/no/../../new.csv" } do
      for _, writer in ipairs(WRITERS) do
        refuses("may not write", granted(), writer, top .. "/" .. name)
      end
    end
  end)

  it("leave the host's own access as it was", function()
    refuses("may not read", {}, READERS[1], top .. "/private.csv")
    assert.equal("10", require("cuboid").rows(top .. "/private.csv")().v)
  end)
end)

-- A field that the proxies do not list reads as nil, so a new kind of result would show here.
local HELP_EXAMPLES = [[
local sample, sandboxes = require "cuboid.shell.sample", require "cuboid.sandbox"
assert(io.open("sales.csv", "w")):write(sample.csv()):close()
for _, entry in ipairs(require "cuboid.shell.help.entries") do
  local globals, text = sample.globals(), table.concat(entry.example, "\n")
  globals.cuboid, globals.print = require "cuboid", print
  local example = arg[1] and sandboxes.new({ write = ".", globals = globals }):load(text, "=" .. entry.name)
    or load(text, "=" .. entry.name, "t", setmetatable(globals, { __index = _G }))
  io.write(entry.name, "\1")
  print(pcall(example))
  io.write "\1"
end
]]

describe("a sandbox", function()
  it("prints for the help's examples what they print outside it", function()
    local function printed(line)
      local folder, texts = shell.folder(), {}
      folder:write("examples.lua", HELP_EXAMPLES)
      for name, text in folder:run(line).out:gmatch "(.-)\1(.-)\1" do
        texts[name] = text:gsub("[%d.]+ ms", ""):gsub("[%d-]+T[%d:]+Z", "")
      end
      folder:remove()
      return texts
    end
    local outside, inside = printed "cuboid run examples.lua", printed "cuboid run examples.lua inside"
    assert.matches("the sandbox may not", inside["cuboid.sql_kind"])
    for name, text in pairs(outside) do
      if name ~= "cuboid.clock" and not inside[name]:find "the sandbox may not" then
        assert.equal(text, inside[name])
      end
    end
  end)

  it("has no processes, environment, modules or bytecode", function()
    for _, call in ipairs { "os.execute()", "io.popen 'true'", "os.getenv 'HOME'", "os.exit()", "io.write 'x'" } do
      refuses("guest.lua:6: the sandbox has no", {}, call)
    end
    refuses("has no module", {}, "require 'cuboid.core'")
    assert.same({}, run({}, "return { debug, package, string.dump, io.stdout, (getmetatable '') }"))
    local bytecode = string.dump(function() end)
    refuses("binary chunk", {}, "assert(load(..., 'x', 'b'))", bytecode)
    assert.error_matches(function() sandboxes.new({}):load(bytecode, "=x") end, "binary chunk")
    assert.is_nil(run({}, "return load('return debug')()"))
  end)

  it("prints only to its host, as strings", function()
    local printed
    local options = { globals = { print = function(...) printed = { ... } end } }
    run(options, "print(1, nil, setmetatable({}, { __tostring = function() return 'mine' end }), sales)")
    assert.same({ "1", "nil", "mine", 'cube "sales"' }, printed)
  end)

  it("shows no object's insides", function()
    local text = [[return { sales.workspace, sales.engine, ws.shared, sales:query().shape, cuboid.csv("a").format,
      (next(sales)), (next(ws.dimensions.item:member "P")), getmetatable(sales).__index }]]
    assert.same({}, run({}, text))
    refuses("read%-only", {}, "sales.stored = {}")
    refuses("read%-only", {}, "ws.cubes.sales = nil")
  end)

  it("keeps its library to itself", function()
    math.randomseed(1)
    local expected = math.random(1 << 40)
    math.randomseed(1)
    run({}, "string.upper, table.concat, cuboid.open, GLOBAL = nil, nil, nil, 1 math.randomseed(2)")
    assert.equal(expected, math.random(1 << 40))
    assert.is_truthy(string.upper and table.concat and require("cuboid").open and not rawget(_G, "GLOBAL"))
  end)

  it("shows objects as the manual describes them", function()
    local text = [[
      local cubes, item, names = ws.cubes, ws.dimensions.item, {}
      ws:cube("other", { dimensions = "item", measures = "w" })
      for name, cube in pairs(ws:scenario("high").cubes) do names[name] = cube.name end
      local grid = sales:query { rows = "item", where = { item = function(_, member) return member.key ~= "" end } }
      return { cubes.other == ws.cubes.other, names, #grid, grid[2].v, item:member "P" == item:members()[1],
        sales:explain({}).rows, sales:trace("v").value, #cuboid.path("a", "b"), sales:get("v", { item = cuboid.all }) }
    ]]
    assert.same({ true, { sales = "sales", other = "other" }, 2, 2, true, 1, 3, 2, 3 }, run({}, text))
  end)

  it("hands a transaction's values and errors through untouched", function()
    local text = [[
      local own = {}
      local _, raised = pcall(ws.transaction, ws, function() sales:scale("v", {}, 2) error(own) end)
      return raised == own, sales:try(function(given) return given end, own) == own, sales:get "v"
    ]]
    assert.same({ true, true, 3 }, { run({}, text) })
  end)

  it("copies tables that hold themselves, and refuses ones nested without reason", function()
    local looped = run({}, "local t = {} t.t = t return t")
    assert.equal(looped, looped.t)
    refuses("one inside another", {}, "local t for _ = 1, 2000 do t = { t } end return t")
  end)

  for what, text in pairs {
    ["a loop"] = "forever()",
    ["pcall"] = "while true do pcall(forever) end",
    ["a loop of caught queries"] = "while true do pcall(sales.get, sales, 'v') end",
    ["a message handler"] = "xpcall(forever, forever) forever()",
    ["__close"] = "local _ <close> = setmetatable({}, { __close = forever }) forever()",
    ["a coroutine's __close"] = [[coroutine.wrap(function()
      local _ <close> = setmetatable({}, { __close = forever }) forever()
    end)()]],
    ["an error's __tostring"] = "error(setmetatable({}, { __tostring = forever }))",
    ["a chunk named like Cuboid's"] = "load('while true do end', '@cuboid/init.lua')()",
    ["a formula's function"] = "sales:calc('f', function(v) forever() end) sales:get 'f'",
    ["a source"] = "sales:load(function() return { item = 'P', v = 1 } end, { mode = 'add' })",
  } do
    it(
      "runs out of time in " .. what,
      function()
        refuses("time limit is spent", { seconds = 0.03 }, "local function forever() while true do end end " .. text)
      end
    )
  end

  it("refuses finalizers, and the control of the collector", function()
    refuses("no __gc", {}, "setmetatable({}, { __gc = true })")
    refuses("collectgarbage", {}, "collectgarbage 'stop'")
  end)

  it("runs out of memory", function()
    for _, text in ipairs { "local t = {} while true do t[#t + 1] = {} end", "return ('x'):rep(1 << 30)" } do
      collectgarbage()
      refuses("not enough memory", { bytes = 4 << 20 }, text)
    end
    assert.equal(math.maxinteger, core.memory_left())
  end)

  it("cannot reach the coroutine that calls it", function()
    assert.is_nil((coroutine.wrap(run)({}, "return coroutine.running()")))
    assert.error_matches(function() coroutine.wrap(run)({}, "coroutine.yield()") end, "yield")
  end)

  it("agrees with the plain evaluator", function()
    finally(files.remove_all)
    local folder = files.path():match "^.*/"
    local sandbox = sandboxes.new { write = folder, modules = { ["spec.fixtures.files"] = files } }
    local setup = { name = "default", options = {}, load = function(...) return sandbox:load(...) end }
    local first, last = seeds(12)
    for seed = first, last do
      assert.is_nil(trial.run(models.new(seed), setup))
    end
  end)
end)
