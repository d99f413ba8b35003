-- Many operations on awkward data, in memory and in a workspace file, beside the faster of DuckDB and Polars.
local cases = require "spec.bench.wide.cases"
local cuboid = require "cuboid"
local data = require "spec.bench.wide.data"
local process = require "spec.bench.process"
local report = require "spec.bench.report"
local rules = require "spec.bench.rules"

-- A first run may be cold, so it is the only one just where it is LONG_SECONDS or more.
local TARGET, CELLS, ENOUGH_SECONDS, LONG_SECONDS = 2, 20, 0.4, 2

-- A load runs once, so the side that came first would otherwise pay for reading the disk.
local function warm(folder) process.output(("cat %s/*.csv > /dev/null"):format(process.quote(folder))) end

-- Returns each case's best time, and leaves its answer in `scratch`.
local function measure_cuboid(folder, scratch, kind, clock)
  warm(folder)
  local ws =
    cuboid.open(kind == "file" and scratch .. "/wide.cuboid" or nil, { threads = rules.THREADS, cache = false })
  local place, times =
    { folder = folder, scratch = scratch .. "/export.csv", cells = data.first_cells(folder, CELLS) }, {}
  for number, case in ipairs(cases) do
    local runs, spent = 0, 0
    local grid
    repeat
      collectgarbage()
      local start = clock()
      grid = case.run(ws, place)
      local seconds = clock() - start
      runs, spent, times[number] = runs + 1, spent + seconds, math.min(seconds, times[number] or seconds)
    until case.changes or runs == rules.QUERY_RUNS or spent >= (runs == 1 and LONG_SECONDS or ENOUGH_SECONDS)
    if case.sql then (grid or case.check(ws)):csv(("%s/%d.%s.csv"):format(scratch, number, kind)) end
  end
  ws:close()
  return times
end

-- Returns each case's times: DuckDB's in memory, Polars' and, for a change, DuckDB's in a file.
local function measure_peers(folder, scratch, clock_name)
  warm(folder)
  local lines, times = {}, {}
  for number, case in ipairs(cases) do
    lines[number] =
      table.concat({ number, case.name, case.peer, (case.sql or ""):gsub("%s+", " "), case.detail or "" }, "\t")
  end
  process.write(scratch .. "/cases.tsv", table.concat(lines, "\n"))
  local command = '"${PYTHON:-python3}" -B spec/bench/wide/peers.py %s %s %s %d'
  local printed =
    process.output(command:format(process.quote(folder), process.quote(scratch), clock_name, rules.THREADS))
  for number, memory, polars, file in printed:gmatch "seconds (%d+) (%S+) (%S+) ?(%S*)\n" do
    times[tonumber(number)] = { memory = tonumber(memory), polars = tonumber(polars), file = tonumber(file) }
  end
  return times
end

return function(options)
  local clock = options.clock == "cpu" and os.clock or cuboid.clock
  for facts, folder in data.sizes(options) do
    local scratch <close> = process.temporary_folder()
    local in_memory = measure_cuboid(folder, scratch.path, "memory", clock)
    local in_file = measure_cuboid(folder, scratch.path, "file", clock)
    collectgarbage()
    local peers = measure_peers(folder, scratch.path, options.clock)
    report.peers_heading(("%s awkward facts"):format(cuboid.format(facts, "#,##0")))
    for number, case in ipairs(cases) do
      local theirs = peers[number]
      report.peers(case.name, in_memory[number], theirs.memory, theirs.polars, TARGET)
      if theirs.file then
        report.peers("  in a file", in_file[number], theirs.file, nil, TARGET)
      else
        report.peers("  in a file", in_file[number], theirs.memory, theirs.polars, TARGET)
      end
    end
  end
end
