-- The awkward data, which is generated once for each size.
local cuboid = require "cuboid"
local data = require "spec.bench.ssb.data"
local duckdb = require "spec.bench.duckdb"
local process = require "spec.bench.process"

local M = {}

-- Iterates over the sizes that the options ask for, each with its folder.
function M.sizes(options)
  local sizes, index = #options.facts > 0 and options.facts or { 1000, 1000000 }, 0
  return function()
    index = index + 1
    local facts = sizes[index]
    if not facts then return nil end
    local folder = ("%s/wide%d"):format(options.data, facts)
    process.output("mkdir -p " .. process.quote(folder))
    for name, script in pairs { csv = "generate", logs = "logs" } do
      local sql = ("SET VARIABLE facts = %d;\n%s"):format(facts, process.read("spec/bench/wide/" .. script .. ".sql"))
      data.make_once(folder, name, sql, function() duckdb.run(folder, sql) end)
    end
    return facts, folder
  end
end

function M.first_cells(folder, count)
  local cells = {}
  for row in cuboid.rows(folder .. "/orders.csv") do
    cells[#cells + 1] =
      { time = row.day, customer = row.customer, product = row.sku, account = cuboid.own(row.account) }
    if #cells == count then return cells end
  end
end

return M
