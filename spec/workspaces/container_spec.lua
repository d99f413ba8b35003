-- Where SQLite, as a container, could lose or hide data; and files with right checksums but wrong contents.
local core = require "cuboid.core"
local cuboid = require "cuboid"
local dice_from = require("spec.random.dice").new
local files = require "spec.fixtures.files"
local inspect = require "cuboid.shell.inspect"
local shell = require "spec.fixtures.shell"
local verify = require("cuboid.file.verify").verify

local MUTATIONS = tonumber(os.getenv "MUTATIONS" or 100)

---Bytes that do not compress, as each chunk is packed alone.
local function noise(megabytes)
  local words = {}
  for i = 1, 1 << 14 do
    words[i] = string.pack("j", math.random(0))
  end
  return table.concat(words):rep(8 * megabytes)
end

local function run(...)
  local words = { ... }
  for i, word in ipairs(words) do
    words[i] = shell.quote(word)
  end
  local pipe <close> = assert(io.popen(table.concat(words, " ") .. " 2>&1"))
  return pipe:read "a"
end

describe("a workspace's container", function()
  local filed = require "spec.fixtures.filed"(before_each, after_each)

  local function total_in_another_process(path)
    local script = 'local ws <close> = require("cuboid").open(arg[1]) print(ws.cubes.sales:get("v", {}))'
    local output = run(shell.CUBOID, "run", files.holding(script), path)
    return tonumber(output) or output
  end

  for way, drop_locks in pairs {
    ["a plain close of the file"] = function() files.read(filed.path) end,
    ["another workspace's close"] = function() filed.open():close() end,
  } do
    it("loses no commit after " .. way .. " in the same process", function()
      drop_locks()
      assert.equal(63, total_in_another_process(filed.path))
      filed.sales:scale("v", {}, 2)
      assert.equal(126, total_in_another_process(filed.path))
    end)
  end

  it("has its log shrink again once a snapshot has closed", function()
    local frozen = filed.ws:snapshot()
    filed.ws:transaction(function() filed.sales.settings = { ballast = noise(18) } end)
    assert.equal(63, frozen.cubes.sales:get("v", {}))
    assert.is_true(core.file_size(filed.path .. "-wal") > 17 << 20)
    frozen:close()
    for _ = 1, 3 do
      filed.sales:scale("v", {}, 2)
    end
    assert.is_true(core.file_size(filed.path .. "-wal") <= 16 << 20)
  end)

  it("fails a whole transaction, though the write that failed in it was caught", function()
    local script = files.holding [[
      local ws <close> = require("cuboid").open(arg[1])
      local file, ballast = ws.shared.gate.file, io.open(arg[2]):read "a"
      print(pcall(ws.transaction, ws, function()
        ws.cubes.sales:scale("v", {}, 2)
        assert(not pcall(file.put, file, ballast))
        pcall(ws.cubes.sales.scale, ws.cubes.sales, "v", {}, 5)
      end))
      print(ws.cubes.sales:get("v", {}))]]
    local faulty = shell.CUBOID:gsub("cuboid$", "faults/cuboid")
    local output = run("env", "CUBOID_FAULT=error 5", faulty, "run", script, filed.path, files.holding(noise(2)))
    assert.matches("^false\t.*failed earlier in this transaction.*\n63\n$", output)
    assert.equal(63, filed.sales:get("v", {}))
  end)

  it("is whole without its log, after a load and after it closes", function()
    local function total_in_a_copy()
      return total_in_another_process(files.holding(files.read(filed.path), nil, files.workspace()))
    end
    assert.equal(63, total_in_a_copy())
    filed.sales:scale("v", {}, 2)
    filed.ws:close()
    assert.equal(126, total_in_a_copy())
  end)

  it("runs no trigger", function()
    assert.equal(
      "",
      run("sqlite3", filed.path, "CREATE TRIGGER t BEFORE INSERT ON chunk BEGIN SELECT RAISE(IGNORE); END")
    )
    filed.sales:scale("v", {}, 2)
    assert.equal(126, total_in_another_process(filed.path))
  end)

  it("reads no view", function()
    filed.ws:close()
    filed.is_spoilt = true
    run("sqlite3", filed.path, "ALTER TABLE chunk RENAME TO kept; CREATE VIEW chunk AS SELECT * FROM kept")
    local bytes = files.read(filed.path)
    assert.error_matches(filed.open, filed.path .. " is damaged", 1, true)
    assert.equal(bytes, files.read(filed.path))
  end)

  it("refuses facts on a member that the dimension lacks", function()
    local store = filed.ws.dimensions.store
    local smaller = store.outline
    store:load { { state = "OR", city = "Bend", id = "s6" } }
    filed.sales:load({ { time = "2024-01", id = "s6", v = 1 } }, { mode = "add" })
    filed.ws:transaction(function() store.outline = smaller end)
    filed.is_spoilt = true
    assert.error_matches(filed.open, filed.path .. ' is damaged (cube "sales" has facts on members', 1, true)
  end)

  it("opens or names itself, whatever byte of a record is wrong", function()
    local path = files.holding(files.read "spec/fixtures/formats/1.cuboid", nil, files.workspace())
    local dice, decode, records, spoilt, refusals = dice_from(3), core.decode, 0, nil, 0
    finally(function() core.decode = decode end)
    function core.decode(bytes, revive)
      local at = dice:between(1, #bytes)
      records = records + 1
      if records ~= spoilt then return decode(bytes, revive) end
      return decode(
        bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 1 << dice:between(0, 7)) .. bytes:sub(at + 1),
        revive
      )
    end
    assert.is_true(select(2, inspect.check(path)))
    local count = records
    for _ = 1, MUTATIONS do
      records, spoilt = 0, dice:between(1, count)
      local is_read, problem = pcall(function()
        local ws <close> = cuboid.open(path, { readonly = true, scripts = false })
        ws.shared.gate:pass("read", verify, ws.shared)
        for _, scenario in pairs(ws.scenarios) do
          pcall(function() return scenario.cubes.sales:query { rows = "store.state", measures = "money" } end)
        end
      end)
      assert(is_read or problem:find(path, 1, true), problem)
      refusals = refusals + (is_read and 0 or 1)
    end
    assert.is_true(refusals > MUTATIONS // 4)
  end)
end)
