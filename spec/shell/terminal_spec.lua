local sample = require "cuboid.shell.sample"
local shell = require "spec.fixtures.shell"
local terminals = require "spec.fixtures.terminal"

describe("the REPL in a terminal", function()
  local folder, terminal

  local function open(line, ...)
    if terminal then terminal:close() end
    terminal = terminals.open(folder, line, ...)
  end

  local function literally(text) return (text:gsub("%p", "%%%0")) end

  before_each(function()
    folder, terminal = shell.folder(), nil
    folder:write("sales.csv", sample.csv())
  end)

  after_each(function()
    if terminal then terminal:close() end
    folder:remove()
  end)

  it("says what it inferred, drills, and leaves on Ctrl-D", function()
    open "cuboid sales.csv"
    assert.matches('^Inferred from "sales.csv" %(288 rows%).*city +4 members.*revenue +sum', terminal:wait "cuboid>$")
    terminal:enter ".measures units"
    assert.matches("\nBern +11,702\n.*\nTotal +43,", terminal:enter ".rows city")
    assert.matches("^sales · city: Bern\n.*\nTotal +11,702$", terminal:enter ".drill Bern")
    terminal:press "C-d"
    terminal:wait "status 0$"
  end)

  it("reads an entry of several lines, and recalls it in the next session", function()
    open "cuboid"
    assert.equal("", terminal:enter "for i = 1, 2 do")
    assert.equal("7\n14", terminal:enter "print(7 * i) end")
    terminal:enter 'url = "postgresql://me:secret@localhost/db"'
    assert.not_matches("secret", folder:read "history")
    open "cuboid"
    terminal:wait "cuboid>$"
    terminal:press("Up", "Enter")
    terminal:wait "\n7\n14\ncuboid>$"
  end)

  it("completes with Tab, and lists the choices", function()
    open "cuboid --sample"
    terminal:enter 'ws.dimensions.store:group("Zürich 東京", { "Zurich" })'
    terminal:type 'sal\t:ge\t("uni\t, { store = "zü\t })'
    terminal:wait(literally 'cuboid> sales:get("units", { store = "Zürich 東京" })' .. "$")
    terminal:press "Enter"
    terminal:wait "\n%d+\ncuboid>$"
    terminal:type ".ro\tstore.\t"
    terminal:wait "\nstore.city +store.format +store.region\ncuboid> .rows store.$"
  end)

  it("drops a line or an unfinished entry on Ctrl-C", function()
    open "cuboid"
    terminal:enter "x = {"
    terminal:type "half typed"
    terminal:wait "half typed$"
    terminal:press "C-c"
    terminal:wait "\ncuboid>$"
    assert.equal("nil", terminal:enter "x")
  end)

  it("stops Lua, a load and a query on Ctrl-C, and loses nothing", function()
    folder:write(
      "slow.lua",
      [[function begun() if not told then told = true; print "begun" end end
        function endless() begun(); return { time = "2024-01", city = "Bern", product = "Cake", units = 1 } end]]
    )
    open "cuboid --sample"
    terminal:enter 'dofile "slow.lua"; sales:calc("slow", function(units) begun(); while true do end end)'
    local total = terminal:enter 'sales:get("units", {})'
    for _, line in ipairs {
      "begun(); while true do pcall(coroutine.wrap(function() while true do end end)) end",
      'sales:load(endless, { mode = "add", measures = "units" })',
      'sales:query { rows = "store", measures = "slow" }',
      'ws:transaction(function() sales:scale("units", {}, 2); begun(); while true do end end)',
    } do
      terminal:enter "told = nil"
      terminal:type(line .. "\r")
      terminal:wait "begun$"
      terminal:press "C-c"
      terminal:wait "\nInterrupted.\ncuboid>$"
      assert.equal(total, terminal:enter 'sales:get("units", {})')
    end
  end)

  it("fits tables to the window, and follows its size", function()
    open("cuboid --sample", 50, 14)
    terminal:enter ".measures revenue"
    terminal:enter ".rows month"
    local shown = terminal:enter ".columns city"
    assert.matches("\n…\nTotal .*\n%.%.%. %d+ more rows and %d more columns?$", shown)
    assert.is_true(select(2, shown:gsub("\n", "")) < 14)
    terminal:tmux("resize-window", "-x", "100", "-y", "50")
    assert.not_matches("more", terminal:enter ".show")
  end)

  it("colours only without NO_COLOR, and lets no member steer the terminal", function()
    folder:write("odd.csv", "name,amount\n\27[31mred\27]0;title\7,5\nplain,-7\n")
    for line, is_coloured in pairs { ["cuboid odd.csv"] = true, ["export NO_COLOR=1; cuboid odd.csv"] = false } do
      open(line)
      assert.matches(literally "\\x1B[31mred\\x1B]0;title\\x07", terminal:enter ".rows name")
      assert.matches(literally "\\x1B[31mred", terminal:enter "_[2].name")
      assert.matches(literally "\\x1B[31mred", terminal:enter "error(_[2].name)")
      assert.equal(is_coloured, terminal:screen("-e"):find "\27" ~= nil)
    end
  end)

  it("shows a progress bar only on a terminal, and takes it away", function()
    folder:write(
      "load.lua",
      [[local ws = require("cuboid").open(); ws:dimension("city", {})
        local cube, pauses = ws:cube("c", { dimensions = "city", measures = "units" }), 0
        local function pause() pauses = pauses + 1; if pauses == 1 then return 0.35 end end
        local function wait() if pauses == 1 then io.read() end return pause() end
        cube:load("sales.csv", { progress = ... and wait or pause })]]
    )
    open "cuboid run load.lua wait"
    terminal:wait "^load sales.csv  ▕█.*▏ 100%%  288 rows  %d+%.%d s$"
    terminal:press "C-d"
    terminal:wait "^status 0$"
    assert.same({ status = 0, out = "", err = "" }, folder:run "cuboid run load.lua")
  end)

  it("shows that a long query is at work, and takes that away", function()
    folder:write(
      "slow.lua",
      [[local ws = require("cuboid").open(); ws:dimension("city", { members = { "Bern" } })
        ws:cube("c", { dimensions = "city", measures = "units" })
          :query { where = { city = function() io.read() end } }]]
    )
    open "cuboid run slow.lua"
    terminal:wait "^query c  %S+ %d+%.%d s$"
    terminal:press "C-d"
    terminal:wait "^status 0$"
  end)

  it("turns to the second page of a table that was cut", function()
    open "cuboid sales.csv"
    assert.matches("more rows", terminal:enter ".rows month, city")
    assert.matches("Page 2: ", terminal:enter ".page")
  end)

  it("keeps a workbook off the screen", function()
    open "cuboid query sales.csv --format xlsx"
    assert.matches("name a file with %-%-output\nstatus 1$", terminal:wait "status")
  end)
end)
