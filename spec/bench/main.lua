-- Cuboid beside DuckDB. `make bench` runs this from the project's root.
local argparse = require "argparse"
local data = require "spec.bench.ssb.data"
local duckdb = require "spec.bench.duckdb"
local model = require "spec.bench.ssb.model"
local report = require "spec.bench.report"
local rules = require "spec.bench.rules"

-- Each is a file in jobs/ that returns a function. One that needs data is given { folder, cube(extra), verbose }.
local JOBS = {
  "startup",
  "prompt",
  "opening",
  "load",
  "dialect",
  "copy",
  "live",
  "arrow",
  "hosts",
  "queries",
  "grouping",
  "shapes",
  "rollup",
  "export",
  "distinct",
  "closing",
  "summaries",
  "small",
  "aggregator",
  "customer",
  "prices",
  "yearly",
  "to_date",
  "model",
  "callback",
  "scaling",
  "uplift",
  "cell",
  "writes",
  "scenarios",
  "changes",
  "file",
  "warehouse",
  "wide",
  "interfaces",
  "library",
}
-- The jobs that run once, whatever the scales, and their headings, unless they print their own.
local NEEDS_NO_DATA = {
  startup = { "No data", "DuckDB" },
  prompt = { "In a terminal", "DuckDB" },
  opening = { "In a host", "DuckDB" },
  model = { "A model on 1M cells", "plain Lua" },
  callback = { "A Lua function on 1M cells", "plain Lua" },
  warehouse = { "A warehouse over ten days", "" },
  changes = {},
  wide = {},
  interfaces = {},
  library = {},
  scaling = { "Formulas as a cube grows", "" },
}

local function to_scale(word)
  local scale = tonumber(word)
  if scale and scale >= 1 then return scale end
  return nil, ("a scale is a number from 1 up, not '%s': smaller data lacks members that the queries name"):format(word)
end

local function to_facts(word)
  local facts = math.tointeger(tonumber(word))
  if facts and facts >= 1000 then return facts end
  return nil, ("a number of facts is a whole number from 1000 up, not '%s'"):format(word)
end

local parser = argparse("spec/bench/main.lua", "Times Cuboid beside DuckDB, and compares their answers.")
parser:option("--data", "The folder that keeps the generated data."):count(1)
parser:option("--scale", "In units of 6 million facts. Default: 1 and 5."):count("*"):convert(to_scale)
parser:option("--job", "Default: all."):count("*"):choices(JOBS)
parser:option("--facts", "The sizes of the awkward data. Default: 1000 and 1000000."):count("*"):convert(to_facts)
parser:option("--clock", "What the job wide counts.", "wall"):choices { "wall", "cpu" }
parser:flag("--verbose", "Show each query of a sum.")
local options = parser:parse()

local function run_on_data(jobs, scale)
  local folder = data.prepare(options.data, scale)
  local bench = { folder = folder, verbose = options.verbose }
  -- Returns the cube and its workspace.
  -- Never shared between jobs: a cube keeps its summaries, and builds indexes for the queries that it sees.
  function bench.cube(extra) return model.load(folder, extra) end
  report.heading(("%gM facts"):format(6 * scale), "DuckDB")
  for _, job in ipairs(jobs) do
    job(bench)
    collectgarbage()
  end
end

print(
  ("Beside DuckDB %s, %d threads each. Times are the best of several runs."):format(duckdb.version(), rules.THREADS)
)

local jobs_on_data = {}
for _, name in ipairs(#options.job > 0 and options.job or JOBS) do
  local job = require("spec.bench.jobs." .. name)
  if NEEDS_NO_DATA[name] then
    if #NEEDS_NO_DATA[name] > 0 then report.heading(table.unpack(NEEDS_NO_DATA[name])) end
    job(options)
    collectgarbage()
  else
    jobs_on_data[#jobs_on_data + 1] = job
  end
end

if #jobs_on_data > 0 then
  for _, scale in ipairs(#options.scale > 0 and options.scale or { 1, 5 }) do
    run_on_data(jobs_on_data, scale)
  end
end
print "\nAll answers agree."
