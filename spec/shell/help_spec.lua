-- To add an entry, see lua/cuboid/shell/help/entries.lua.
local cuboid = require "cuboid"
local entries = require "cuboid.shell.help.entries"
local help = require "cuboid.shell.help"
local lists = require "spec.plain.lists"
local public = require "cuboid.shell.help.public"
local sample = require "cuboid.shell.sample"
local shell = require "spec.fixtures.shell"

local LOOK = { width = 80 }

-- Examples write files, so they run in a process of their own, in a scratch folder.
local RUNNER = [[
local sample = require "cuboid.shell.sample"
local function show(...) for _, value in ipairs { ... } do tostring(value) end end
assert(io.open("sales.csv", "w")):write(sample.csv()):close()
for _, entry in ipairs(require "cuboid.shell.help.entries") do
  local globals = setmetatable(sample.globals(), { __index = _G })
  globals.cuboid, globals.print = require "cuboid", show
  local ran, problem = pcall(assert(load(table.concat(entry.example, "\n"), "=" .. entry.name, "t", globals)))
  if not ran then print(entry.name, problem) end
end
]]

describe("the help", function()
  setup(function()
    local listing <close> = assert(io.popen "find lua/cuboid stdlib -name '*.lua'")
    for path in listing:lines() do
      local name = path:gsub("^lua/", ""):gsub("^stdlib", "cuboid/%0"):gsub("%.lua$", ""):gsub("/init$", "")
      require((name:gsub("/", ".")))
    end
  end)

  it("has an entry for every public function", function()
    local missing = lists.filter(lists.sorted_keys(public.functions()), function(name) return not entries[name] end)
    assert(not missing[1], "add to a file in lua/cuboid/shell/help/: " .. table.concat(missing, ", "))
  end)

  it("has no entry for a function that is gone, and a page and an example in each", function()
    local functions = public.functions()
    for _, entry in ipairs(entries) do
      assert(functions[entry.name], entry.name .. " is no function")
      assert(entry.text[1] and table.concat(entry.example):find(entry.name:match "[%w_]+$", 1, true), entry.name)
      assert(io.open(("docs/%s.md"):format(entry.page))):close()
    end
  end)

  it("has examples that run", function()
    local folder = shell.folder()
    finally(function() folder:remove() end)
    folder:write("examples.lua", RUNNER)
    assert.same({ status = 0, out = "", err = "" }, folder:run "cuboid run examples.lua")
  end)

  it("knows functions, objects and words", function()
    local globals = sample.globals()
    assert.matches("^cube:query%(request%)\n.*sales:query {.*docs/queries.md$", help.text(globals.sales.query, LOOK))
    assert.equal(help.text(globals.ws.cube, LOOK), help.text("ws:cube", LOOK))
    assert.matches("^cuboid.npv", help.text(cuboid.npv, LOOK))
    assert.matches("store +region %(2%) > city %(4%); also format\n.*\ncube:load ", help.text(globals.sales, LOOK))
    assert.matches("\ngrid:drill +Shows what is under", help.text(globals.grid, LOOK))
    assert.matches("cube:drop%(.*dimension:drop%(", help.text("drop", LOOK))
    assert.matches("grid:xlsx", help.text("excel", LOOK))
    assert.matches('did you mean "spread"', help.text("spraed", LOOK))
    assert.matches("no help on this number", help.text(7, LOOK))
  end)
end)
