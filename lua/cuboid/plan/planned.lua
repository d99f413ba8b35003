---Measures that have a plan.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local flows = require "cuboid.plan.flow"
local operators = require "cuboid.plan.operators"
local portions = require "cuboid.plan.portions"

local M = {}

local DEEPEST = 100

---@param query cuboid.Query
---@param measure cuboid.Measure
---@param prepare_sums fun(query: cuboid.Query): fun(wanted: cuboid.Field[]): cuboid.Cells
---@param read cuboid.Read
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
local function prepare(query, measure, prepare_sums, read)
  local cube, prepared, depth = query.cube, {}, (query.depth or 0) + 1
  if depth > DEEPEST then
    check.fail(
      "the plan of %s reads a measure that leads back to it, or a chain of more than %d; break the circle or the chain",
      measure.title,
      DEEPEST
    )
  end
  local function narrowed(held) return { cube = cube, scopes = query.scopes, fields = held, depth = depth } end

  local function sums(pending, held)
    local finest = flows.fields_with(cube, query.fields, pending)
    local key = cells.identity(finest)
    prepared[key] = prepared[key] or prepare_sums(narrowed(finest))
    return cells.renamed(cells.frame_with(prepared[key](held), held), held, measure.name, operators.VALUE)
  end

  local function measure_at(name, held) return read(narrowed(held), { cube.measure_named[name] }) end

  return function(wanted)
    local flow, plan =
      flows.start { query = query, wanted = wanted, sums = sums, measure_at = measure_at }, measure.plan
    if type(plan) == "function" then cube.workspace.calls = cube.workspace.calls + 1 end
    flow = type(plan) == "function" and require("cuboid.plan.program").run(plan, flow, measure.title)
      or flows.follow(flow, plan --[[@as table]])
    flow = flows.sum(flow, function() return true end)
    return { frame = cells.renamed(flows.frame(flow), wanted, operators.VALUE, measure.name), fields = wanted }
  end
end

---Dimensions that have no step are summed last, unless a step takes them all.
---@param cube cuboid.Cube
---@param plan cuboid.Plan
---@return table<string, true> names of those that are not
local function stepped(cube, plan)
  local names, takes_all = {}, type(plan) == "function"
  for _, stage in ipairs(type(plan) == "table" and plan or {}) do
    takes_all = takes_all or not stage.axis
    if stage.axis then names[stage.axis.name] = true end
  end
  for _, axis in ipairs((takes_all or not next(names)) and cube.axes or {}) do
    names[axis.name] = true
  end
  return names
end

---@param query cuboid.Query
---@param measure cuboid.Measure
---@param prepare_sums fun(query: cuboid.Query): fun(wanted: cuboid.Field[]): cuboid.Cells
---@param read cuboid.Read
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
function M.prepare(query, measure, prepare_sums, read)
  local cube, sum = query.cube, { { name = measure.name, column = measure.name, reduce = "sum" } }
  local parts = not measure.formula and portions.of_cells(query, function() return stepped(cube, measure.plan) end)
  if not parts then return prepare(query, measure, prepare_sums, read) end
  return function(wanted)
    return portions.merged(cube.engine, parts, sum, function(scopes)
      local part = { cube = cube, scopes = scopes, fields = wanted, depth = query.depth }
      return prepare(part, measure, prepare_sums, read)(wanted)
    end)
  end
end

return M
