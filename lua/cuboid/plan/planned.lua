---Measures that have a plan.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local flows = require "cuboid.plan.flow"
local mergeable = require "cuboid.plan.mergeable"
local operators = require "cuboid.plan.operators"
local portions = require "cuboid.plan.portions"
local where = require "cuboid.plan.where"

local M = {}

local DEEPEST = 100

---@param query cuboid.Query
---@param measure cuboid.Measure
---@param rows cuboid.Cells? calculated leaves, in place of the facts
---@param read cuboid.Read
---@return fun(wanted: cuboid.Field[]): cuboid.Cells, cuboid.Course
local function prepare(query, measure, rows, read)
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
    prepared[key] = prepared[key] or mergeable.prepare(narrowed(finest), { measure }, rows)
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
    return { frame = cells.renamed(flows.frame(flow), wanted, operators.VALUE, measure.name), fields = wanted },
      flow.course
  end
end

---Dimensions that have no step are summed last, unless a step takes them all.
---@param cube cuboid.Cube
---@param plan cuboid.Stage[]
---@return table<string, true> names of those that are not
local function stepped(cube, plan)
  local names, takes_all = {}, false
  for _, stage in ipairs(plan) do
    takes_all = takes_all or not stage.axis
    if stage.axis then names[stage.axis.name] = true end
  end
  for _, axis in ipairs((takes_all or not next(names)) and cube.axes or {}) do
    names[axis.name] = true
  end
  return names
end

---A function that does not look at its cells does the same with any, so trying it on none shows what it needs whole.
---@param query cuboid.Query
---@param wanted cuboid.Field[]
---@param prepare_part fun(query: cuboid.Query, portion: cuboid.Scopes): function
---@return table<string, true>? names nil where it cannot be given a portion
local function kept_by_function(query, wanted, prepare_part)
  local axis, course = query.cube.axes[1], nil
  local nothing = where.with(query.scopes, axis, where.of_members(axis, axis.dimension.outline:exactly {}))
  check.succeeds(
    function() course = select(2, prepare_part(portions.narrowed(query, nothing, wanted), nothing)(wanted)) end
  )
  return course and not course.is_inspected and course.kept or nil
end

---Where an axis has only attributes of a dimension, `where` says which member or period a cell is. Steps and the
---formulas that they read depend on that, and a portion's selection would say otherwise.
---@param wanted cuboid.Field[]
---@return cuboid.Field[] fields of the dimensions that have a level among them
local function placed_by_levels(wanted)
  local has_level, placed = {}, {}
  for _, field in ipairs(wanted) do
    has_level[field.axis] = has_level[field.axis] or not field.attribute
  end
  for _, field in ipairs(wanted) do
    placed[#placed + 1] = has_level[field.axis] and field or nil
  end
  return placed
end

---@param query cuboid.Query
---@param measure cuboid.Measure
---@param leaves cuboid.Leaves?
---@param read cuboid.Read
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
function M.prepare(query, measure, leaves, read)
  local cube, plan = query.cube, measure.plan
  local function prepare_part(part, portion)
    local calculated = leaves and leaves.cells_of(portion)
    return prepare(part, measure, calculated, read)
  end
  local rows, steps = portions.cells_allowed(cube, 2), type(plan) == "table" and plan or nil
  local for_speed = steps
    and not (rows or leaves)
    and portions.of_cells(query, function() return stepped(cube, steps) end)
  local function portions_for(wanted)
    if not rows then return for_speed or nil end
    local kept = steps and stepped(cube, steps) or kept_by_function(query, wanted, prepare_part)
    local cutting = { kept = kept, shown = placed_by_levels(wanted) }
    return kept and portions.of(query, rows, portions.apart_from(leaves, cutting))
  end
  return portions.prepare(query, measure, portions_for, prepare_part)
end

return M
