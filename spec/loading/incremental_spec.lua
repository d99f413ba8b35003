local core = require "cuboid.core"
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local inspect = require "cuboid.shell.inspect"
local refused = require("spec.fixtures.refusals").of_call

local function day(n) return os.date("!%Y-%m-%d", os.time { year = 2023, month = 1, day = n, hour = 12 }) end

---Each row has the value 1.
local function csv(count, first_day, days, prefix)
  local lines = { "time,region,customer,v" }
  for i = 1, count do
    lines[i + 1] = ("%s,r%d,%s%d,1"):format(day(first_day + i % days), i % 4, prefix or "c", i % 1000)
  end
  return files.holding(table.concat(lines, "\n") .. "\n", ".csv")
end

describe("a cube that is loaded again and again", function()
  local path, ws, cube

  local function open(options)
    if ws then ws:close() end
    ws = cuboid.open(path, options or { block_rows = 4 })
    ws:calendar("time", { from = "2023-01-01", to = "2025-12-31" })
    ws:dimension("customer", { levels = { "region", "customer" } })
    cube = ws:cube("c", { dimensions = { "time", "customer" }, measures = "v" })
  end

  local function keys()
    local listed = {}
    for i, partition in ipairs(cube:partitions()) do
      listed[i] = partition.key
    end
    return table.concat(listed, " ")
  end

  local function chunks()
    local pipe <close> = assert(io.popen(("sqlite3 %s 'SELECT id, length(bytes) FROM chunk'"):format(path)))
    local ids = { bytes = 0 }
    for id, size in pipe:read("a"):gmatch "(%d+)|(%d+)" do
      ids[#ids + 1], ids[id], ids.bytes = id, tonumber(size), ids.bytes + size
    end
    return ids
  end

  before_each(function()
    path, ws = files.workspace(), nil
    open()
  end)

  after_each(function()
    ws:close()
    local verdict, is_sound = inspect.check(path)
    files.remove_all()
    assert(is_sound, verdict)
  end)

  it("rewrites no history to add members and facts, or to replace a month", function()
    cube:load(csv(20000, 1, 360))
    cube:summarize { { "time.month", "customer.region" } }
    for _, load in ipairs {
      function() cube:load(csv(100, 400, 1, "new"), { mode = "add" }) end,
      function() cube:load(csv(100, 400, 1), { mode = "replace", where = { time = "2024-02" } }) end,
    } do
      local before, gone = chunks(), 0
      load()
      local after = chunks()
      for _, id in ipairs(before) do
        gone = gone + (after[id] and 0 or before[id])
      end
      assert.is_true(gone < before.bytes / 50 and after.bytes < before.bytes * 1.03, gone)
    end
    assert.equal(20100, cube:get("v", {}))
    assert.equal(2, cube.summary_list[1].pieces, "the summary was built anew")
  end)

  it("clusters a small load in a large dimension, whose earlier members a snapshot goes on seeing", function()
    local members, rows = {}, {}
    for i = 1, 20000 do
      members[i] = { region = "r" .. i % 4, customer = "c" .. i }
      rows[#rows + 1] = i % 25 == 0 and { time = day(1), region = "r" .. i % 4, customer = "c" .. i, v = i } or nil
    end
    ws.dimensions.customer:load(members)
    local before = ws:snapshot()
    rows[#rows + 1] = { time = day(1), region = "r1", customer = "new", v = 1 }
    cube:load(rows)
    assert.same({ 25 * 800 * 801 // 2 + 1, 5000 }, { cube:get("v", {}), cube:get("v", { customer = "c5000" }) })
    assert.is_true(cube:explain({ where = { customer = "r2" } }).steps[1].rows_read < 300)
    assert.error_matches(function() before.dimensions.customer:member "new" end, "no member")
    local variant = { { time = day(1), region = "r1", customer = "C19997", v = 1 } }
    refused(ws, function() cube:load(variant, { mode = "add" }) end, "letter case", "c19997")
  end)

  it("merges small segments, reuses space, and gives it back", function()
    for n = 1, 70 do
      cube:load(csv(20, 1, 1, "n" .. n), { mode = "add" })
    end
    assert.same({ 1400, 70 }, { cube:get("v", {}), #ws:loads() })
    assert.is_true(cube:partitions()[1].segments < 16)
    local big, sizes = csv(20000, 1, 300), {}
    for i = 1, 5 do
      cube:load(big, { mode = "replace", where = {} })
      open()
      sizes[i] = #files.read(path)
    end
    assert.is_true(sizes[5] < 1.1 * sizes[2])
    cube:drop_partition { time = "2023" }
    assert.is_true(ws:compact() < sizes[5] / 2 and #files.read(path) < sizes[5] / 2)
  end)

  it("lists, prunes and drops partitions by any level", function()
    cube:partition "customer.region"
    for n = 1, 9 do
      cube:load(csv(400, n, 1, "n" .. n), { mode = "add" })
    end
    open()
    assert.equal("r1 r2 r3 r0", keys())
    assert.matches(", 900 rows", tostring(cube:explain { where = { customer = "r2" } }))
    assert.equal(900, cube:drop_partition(cube:partitions()[2].where))
    assert.same({ "r1 r3 r0", 2700 }, { keys(), cube:get("v", {}) })
    refused(ws, function() cube:partition { "time.day", "time.month" } end, "keep")
    refused(ws, function() cube:partition { { "time.year", keep = 1 }, "time.month" } end, "not above")
    refused(ws, function() cube:drop_partition {} end, "needs a slice")
  end)

  it("ages partitions, and drops no newer ones with an old one", function()
    cube:partition { { "time.day", keep = 3 }, { "time.month", keep = 2 }, "time.year" }
    cube:load(csv(4300, 1, 430))
    assert.equal("2023 2024 2024-02 2024-03 2024-03-03 2024-03-04 2024-03-05", keys())
    cube:load(csv(10, 458, 1), { mode = "add" })
    open()
    assert.equal("2023 2024 2024-03 2024-04-02", keys())
    assert.equal(600, cube:drop_partition(cube:partitions()[2].where))
    assert.equal(60, cube:get("v", { time = "2024" }))
  end)

  it("ages partitions along a calendar that comes from a table", function()
    local days = {}
    for n = 1, 70 do
      days[n] = { id = n, date = day(n), month = day(n):sub(1, 7), v = n }
    end
    ws:dimension("dated", { source = days, time = "date", levels = { "month", { "day", key = "id" } } })
    cube = ws:cube("d", { dimensions = "dated", measures = "v" })
    cube:partition { { "dated.day", keep = 2 }, "dated.month" }
    cube:load(table.move(days, 1, 60, 1, {}))
    cube:load(table.move(days, 61, 70, 1, {}), { mode = "add" })
    assert.same({ "2023-01 2023-02 2023-03 69 70", 35 * 71 }, { keys(), cube:get("v", {}) })
  end)

  it("refuses to add a file's content twice, unless it is forced or gone", function()
    local first, empty = csv(10, 1, 1), files.holding("time,region,customer,v\n", ".csv")
    local same = files.holding(files.read(first), ".csv")
    refused(ws, function() cube:load { first, same } end, "same content", "force")
    cube:load(first)
    open()
    refused(ws, function() cube:load(same, { mode = "add" }) end, first, same, "force = true")
    cube:load(same, { mode = "update" })
    cube:load(same, { mode = "add", force = true })
    cube:load({ empty, empty }, { mode = "add" })
    assert.equal(20, cube:get("v", {}))
    cube:load({}, { mode = "replace", where = {} })
    assert.equal(10, cube:load(same, { mode = "add" }).loaded)
  end)

  it("refuses a file and its copy in one load, in any mode and in memory too", function()
    local first = files.holding("item,v\na,1\n", ".csv")
    local copy, other = files.holding(files.read(first), ".csv"), files.holding("item,v\na,2\n", ".csv")
    for _, workspace in ipairs { ws, cuboid.open() } do
      workspace:dimension("item", {})
      local stock = workspace:cube("stock", { dimensions = "item", measures = "v" })
      for _, options in ipairs { {}, { mode = "replace", where = {} } } do
        refused(workspace, function() stock:load({ first, other, copy }, options) end, "same content", "force")
      end
      stock:load { first, other }
      stock:load({ first, copy }, { mode = "add", force = true })
      assert.equal(5, stock:get("v", {}))
    end
  end)

  it("logs each load", function()
    local source = files.holding("time,region,customer,v\n2023-01-01,r,c,1\nnever,r,c,1\n", ".csv")
    cube:load(source, { rejects = files.path() })
    open()
    local entry = ws:loads()[1]
    assert.same({ "c", source, 2, 1, 1 }, { entry.cube, entry.source, entry.read, entry.loaded, entry.rejected })
    assert.matches("^%d%d%d%d%-%d%d%-%d%dT[%d:]+Z$", entry.time)
  end)

  it("reports progress, and is paused, slowed and cancelled from there", function()
    local source, seen, answers = csv(30000, 1, 30), {}, { "pause", 0.05 }
    local function progress(report)
      seen[#seen + 1] = report
      return answers[#seen]
    end
    refused(ws, function()
      cube:load(source, { progress = function() return false end })
    end, "cancelled")
    cube:load(source, { progress = progress })
    local last = seen[#seen]
    assert.same({ seen[1].rows, 30000, #files.read(source) }, { seen[2].rows, last.rows, last.done })
    assert.is_true(#seen > 3 and seen[1].done < last.total and last.seconds >= 0.15)
  end)

  for _, mode in ipairs { "add", "update" } do
    it("goes on from a checkpoint after a crash, and shows nothing before, in mode " .. mode, function()
      cube:load { { time = day(2), region = "r1", customer = "c1", v = 1000 } }
      local source = csv(30000, 1, 30)
      local crash = files.holding(([[local ws = require("cuboid").open(%q, { block_rows = 4 })
        ws.cubes.c:load(%q, { mode = %q, checkpoint = 2000, progress = function(progress)
          if progress.rows > 20000 then os.exit(3) end
        end })]]):format(path, source, mode))
      assert.equal(3, select(3, os.execute(arg[-2] .. " run " .. crash)))
      assert.same({ 1000, 1 }, { cube:get("v", {}), #ws.dimensions.customer:members() })
      assert.matches("a load stopped after [12]%d,%d+ rows", (inspect.info(path)))
      local before = chunks()
      local function stop(progress) return progress.rows < 25000 end
      assert.is_false(pcall(cube.load, cube, source, { mode = mode, checkpoint = 2000, progress = stop }))
      local after = chunks()
      assert.is_true(after[before[#before // 2]] and #after > #before)
      assert.equal(30000, cube:load(source, { mode = mode, checkpoint = 2000 }).loaded)
      open()
      assert.same({ mode == "add" and 31000 or 30000, 1000 }, { cube:get("v", {}), #ws.dimensions.customer:members() })
      assert.equal(7500, cube:get("v", { customer = "r2" }))
    end)
  end

  it("starts again where the checkpoint is of another load", function()
    local function stop(progress) return progress.rows < 20000 end
    local source = csv(30000, 1, 30)
    assert.is_false(pcall(cube.load, cube, source, { checkpoint = 2000, progress = stop }))
    cube:load(source, { checkpoint = 2000, map = { v = "v * 2" } })
    assert.equal(60000, cube:get("v", {}))
    refused(
      ws,
      function() ws:transaction(cube.load, cube, csv(5, 1, 1), { checkpoint = true, mode = "add" }) end,
      "transaction"
    )
  end)

  it("answers, and clears a slice of every partition, within its memory budget", function()
    local budget, rows, n = 2 << 20, 1200000, 0
    open { memory = budget, cache = false }
    local lines = {}
    for i = 1, 40000 do
      lines[i] = ("%s,r%d,c%d,%d\n"):format(day(1 + i % 300), i % 4, i % 1000, i * 1000003)
    end
    local source = files.holding("time,region,customer,v\n" .. table.concat(lines):rep(rows // #lines), ".csv")
    cube:load(source)
    open { memory = budget, cache = false }
    collectgarbage()
    local before = core.memory_used()
    for _, record in ipairs(cube:query({ rows = { "time.month", "customer.region" } }):records()) do
      n = n + record.v
    end
    assert.equal(30 * 1000003 * (40000 * 40001 // 2), n)
    assert.is_true(rows * 12 > 4 * budget and core.memory_used() - before <= budget)
    cube:add_measure "w"
    core.watched(nil, 2 * budget, function()
      assert.equal(rows // 4, cube:drop_partition { customer = "r0" })
      cube:drop "w"
    end)
    assert.equal(n - 30 * 1000003 * 4 * (10000 * 10001 // 2), cube:get("v", {}))
  end)
end)
