---Percentiles of more values than a file's budget holds. Their rows are gone through a few times, a part at a time.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local portions = require "cuboid.plan.portions"
local trace = require "cuboid.plan.trace"

local M = {}

local GROUP, SHARES_OF_BUDGET = "\1group", 8
local COUNT, LEAST, GREATEST = "\1count", "\1least", "\1greatest"
local MERGED = {
  { name = COUNT, column = COUNT, reduce = "sum" },
  { name = LEAST, column = LEAST, reduce = "min" },
  { name = GREATEST, column = GREATEST, reduce = "max" },
}

---@generic T
---@param cube cuboid.Cube
---@param measure cuboid.Measure
---@param parts T[]
---@param rows_of fun(part: T): cuboid.Cells a row for each value, with the result's fields
---@return cuboid.Cells
function M.of(cube, measure, parts, rows_of)
  local engine, name, extremes = cube.engine, measure.name, {}
  for i, merged in ipairs(MERGED) do
    extremes[i] = { name = merged.name, column = name, reduce = i == 1 and "count" or merged.reduce }
  end
  local groups = portions.merged(engine, parts, MERGED, function(part)
    local rows = rows_of(part)
    return cells.group(engine, rows, rows.fields, extremes)
  end)
  local frame, keys = groups.frame:filled { LEAST }, check.names(groups.fields)
  local numbered = frame:project(keys):numbered(GROUP)
  local bytes = cube.workspace.gate.budget // SHARES_OF_BUDGET * cube.workspace.block_rows // 1024
  local search <close> = core.percentiles(
    frame:project({ COUNT, LEAST, GREATEST }, { "count", "least", "greatest" }),
    measure.fraction,
    bytes
  )
  local found
  repeat
    local started = core.clock()
    for _, part in ipairs(parts) do
      local rows <close> = rows_of(part).frame:filled({ name }):join(numbered, keys, "left")
      search:add(rows, GROUP, name)
    end
    found = search:end_pass(numbered, name)
    if trace.current then
      trace.note { what = "go through the values of " .. name, rows = #frame, seconds = core.clock() - started }
    end
  until found
  return { frame = found, fields = groups.fields }
end

return M
