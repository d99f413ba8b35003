local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local inspect = require "cuboid.shell.inspect"
local layers = require "cuboid.plan.layer"

local SECRET = 987654321

local function people(count, change)
  local rows = {}
  for i = 1, count do
    rows[i] = { id = i, name = "name " .. i, mail = "mail " .. i, team = i % 3, pay = i }
  end
  for name, value in pairs(change or {}) do
    rows[1][name] = value
  end
  return rows
end

local function payroll(ws, count)
  local rows = people(count, { name = "Old Name", mail = "old mail", pay = SECRET })
  ws:dimension("id", { source = rows, levels = { "team", { "id", label = "name" } }, attributes = "mail" })
  local cube = ws:cube("payroll", { dimensions = "id", measures = "pay" })
  cube:load(rows)
  return cube
end

describe("a backup", function()
  after_each(files.remove_all)

  for _, place in ipairs { "a file", "memory" } do
    for way, forget in pairs {
      cleared = function(cube) cube:set("pay", { ["id.id"] = "1" }, nil) end,
      replaced = function(cube) cube:set("pay", { ["id.id"] = "1" }, 0) end,
      ["loaded over"] = function(cube) cube:load({}, { mode = "replace", where = { ["id.id"] = "1" } }) end,
    } do
      it(("of %s has no trace of what was %s"):format(place, way), function()
        local ws <close> = cuboid.open(place ~= "memory" and files.workspace() or nil, { block_rows = 4 })
        local cube, path = payroll(ws, 200), files.workspace()
        cube:summarize { { "id.team" } }
        forget(cube)
        ws.dimensions.id:load(people(1))
        ws:backup(path)
        assert.is_true(select(2, inspect.check(path)))

        local copy <close> = cuboid.open(path)
        local kept, outline = copy.cubes.payroll, copy.dimensions.id.outline
        assert.equal(20099, kept:get("pay", {}))
        assert.equal(layers.EMPTY, kept.layer)
        assert.equal(0, kept.summary_list[1].pieces)
        kept:transaction(function()
          assert.equal(0, select(2, kept.workspace.gate.file:usage()))
          for _, segment in ipairs(kept.stored) do
            assert.is_true(segment:unmasked():is(segment))
            local directory = kept.workspace.gate.file:get(kept.workspace.gate.mirror.book:run_of(segment))
            assert.is_nil(directory:find(string.pack("d", SECRET), 1, true))
          end
          local piece = kept.workspace.gate.file:get(copy.dimensions.id.saved.data.pieces[1][1])
          assert.same({ true }, { piece:find "name 1" ~= nil, piece:find "Old Name", (piece:find "old mail") })
        end)
        assert.equal(#ws.dimensions.id.outline, #outline)
      end)
    end
  end

  it("keeps a former attribute value that a formula names", function()
    local ws, path = cuboid.open(), files.workspace()
    payroll(ws, 3):calc("others", 'pay - pay[id.mail = "old mail"]')
    ws.dimensions.id:load(people(1))
    ws:backup(path)
    local copy <close> = cuboid.open(path)
    assert.equal(SECRET + 5, copy.cubes.payroll:get("others", {}))
  end)

  for _, former in ipairs { 987654, "unknown" } do
    it(("takes an attribute for a number, as its workspace does, once %s is replaced"):format(former), function()
      local ws, path = cuboid.open(), files.workspace()
      local rows = { { id = "a", size = former }, { id = "b", size = 30 }, { id = "c", size = 5 } }
      local id = ws:dimension("id", { source = rows, levels = "id", attributes = "size" })
      local cube = ws:cube("c", { dimensions = "id", measures = "v" })
      cube:load { { id = "a", v = 1 }, { id = "b", v = 10 }, { id = "c", v = 100 } }
      cube:calc("bulk", "v * id.size", { at = "leaves" })
      id:load { { id = "a", size = 12 } }
      ws:backup(path)
      local copy <close> = cuboid.open(path)
      for _, each in ipairs { cube, copy.cubes.c } do
        assert.equal(11, each:get("v", { ["id.size"] = { from = 12 } }))
        assert.equal(812, each:get "bulk")
      end
      local _, problem = pcall(copy.cubes.c.get, copy.cubes.c, "v", { ["id.size"] = "70" })
      assert.matches('did you mean "30"', problem, 1, true)
    end)
  end

  it("keeps the week in order for a calendar that has yet to reach every weekday", function()
    local ws, path = cuboid.open(), files.workspace()
    ws:calendar("time", { from = "2026-06-27", to = "2026-06-27" })
    ws:cube("c", { dimensions = "time", measures = "v" }):load { { time = "2026-06-27", v = 1 } }
    ws:backup(path)
    local copy <close> = cuboid.open(path)
    copy.dimensions.time:extend { to = "2026-07-05" }
    copy.cubes.c:load({ { time = "2026-06-29", v = 10 }, { time = "2026-07-03", v = 100 } }, { mode = "add" })
    assert.equal(110, copy.cubes.c:get("v", { ["time.weekday"] = { to = "Friday" } }))
  end)

  it("is no more open to others than its file", function()
    local ws <close>, path = cuboid.open(files.workspace()), files.workspace()
    assert(os.execute("chmod 600 " .. ws.path))
    ws:backup(path)
    local pipe <close> = assert(io.popen("stat -c %a " .. path))
    assert.equal("600", pipe:read())
  end)
end)

describe("a file that is copied over a workspace", function()
  local path, copies

  local function pay()
    local ws <close> = cuboid.open(path)
    return ws.cubes.payroll:get("pay", { ["id.id"] = "2" })
  end

  local function put(bytes, suffix) files.holding(bytes, suffix, path) end

  local function changed()
    local ws = cuboid.open(path)
    for value = 11, 13 do
      ws.cubes.payroll:set("pay", { ["id.id"] = "2" }, value)
    end
    return ws
  end

  before_each(function()
    local backup = files.workspace()
    path = files.workspace()
    local ws = cuboid.open(path)
    payroll(ws, 3)
    ws:backup(backup)
    ws:close()
    copies = { backup = files.read(backup), ["plain copy"] = files.read(path) }
  end)
  after_each(files.remove_all)

  for _, kind in ipairs { "backup", "plain copy" } do
    it("is not mixed with the log that a crash left, if it is a " .. kind, function()
      local ws = changed()
      local crashed, log = files.read(path), files.read(path .. "-wal")
      ws:close()
      put(copies[kind])
      put(log, "-wal")
      assert.error_matches(pay, "whose log is still beside it.*delete .*%-wal")
      assert.same({ copies[kind], log }, { files.read(path), files.read(path .. "-wal") })
      put(crashed)
      assert.equal(13, pay())
      put(copies[kind])
      assert.equal(2, pay())
    end)

    it("is not read or written by a process that has the old one open, if it is a " .. kind, function()
      local ws = changed()
      put(copies[kind])
      assert.error_matches(function() ws.cubes.payroll:get("pay", {}) end, "whose log is still beside it")
      ws:close()
      assert.equal(copies[kind], files.read(path))
    end)
  end
end)
