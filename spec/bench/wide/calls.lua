-- The Lua side of the job "interfaces". It also runs in stock Lua and in the sandbox, so it requires only Cuboid.
-- Each call returns its seconds, and a digest of its answer that every host makes in the same way.
local cuboid = require "cuboid"

-- A run that is given fresh memory by a virtual machine can take twice as long, so two are too few.
local M = { LEAST_RUNS = 4, MOST_RUNS = 20, ENOUGH_SECONDS = 0.25, WRITES = 1000 }

function M.best(work)
  local best, spent, result = math.huge, 0, nil
  for run = 1, M.MOST_RUNS do
    result = nil -- luacheck: ignore 311
    collectgarbage()
    local start = cuboid.clock()
    result = work()
    local seconds = cuboid.clock() - start
    best, spent = math.min(best, seconds), spent + seconds
    if run >= M.LEAST_RUNS and spent >= M.ENOUGH_SECONDS then break end
  end
  return best, result
end

-- A row's values are weighed by its keys' lengths and last bytes.
function M.digest(records, request)
  local digest = 0
  for _, record in ipairs(records) do
    local weight = 0
    for _, field in ipairs(request.rows) do
      weight = weight + #record[field] + record[field]:byte(-1)
    end
    for _, measure in ipairs(request.measures) do
      digest = digest + weight * (tonumber(record[measure]) or 0)
    end
  end
  return digest
end

function M.ask(ws, request)
  local seconds, records = M.best(function() return ws.cubes.orders:query(request):records() end)
  return seconds, M.digest(records, request)
end

-- A cube with no facts, of the customers by year.
function M.plan(ws, name)
  return ws:cube(name, { dimensions = { "customer", { "time", level = "year" } }, measures = "amount" })
end

-- Loads the answer to "Customer by year" from row tables.
function M.load(ws)
  local records = ws.cubes.orders:query({ rows = { "customer", "time.year" }, measures = "amount" }):records()
  local plan, start = M.plan(ws, "plan"), cuboid.clock()
  plan:load(records, { map = { time = "time.year" } })
  return cuboid.clock() - start, plan:get "amount"
end

function M.customers(ws)
  local keys, largest = {}, ws.cubes.orders:query { rows = "customer", measures = "amount", top = M.WRITES }
  for i, record in ipairs(largest:records()) do
    keys[i] = record.customer
  end
  return keys
end

-- Sets cells, and reads each back.
function M.write(ws)
  local keys, plan, digest = M.customers(ws), ws.cubes.plan, 0
  local start = cuboid.clock()
  for i, key in ipairs(keys) do
    local where = { customer = key, time = "2024" }
    plan:set("amount", where, i)
    digest = digest + plan:get("amount", where)
  end
  return cuboid.clock() - start, digest
end

return M
