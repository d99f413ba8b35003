---Checks how a measure is aggregated.
local check = require "cuboid.schema.check"
local fields = require "cuboid.schema.field"
local plans = require "cuboid.schema.plan"

local M = {}

---@class cuboid.Measure
---@field name string
---@field title string
---@field aggregate string
---@field aggregator cuboid.Aggregator
---@field recipe cuboid.Recipe? once it has been needed
---@field counts boolean it needs no column: its facts hold 1
---@field boolean boolean its facts may be the words true and false
---@field of cuboid.Field? what a distinct count counts
---@field fraction number?
---@field plan cuboid.Plan?
---@field required boolean?
---@field formula cuboid.Tree? resolved; the rest is for calculated measures too
---@field source string|function|nil
---@field draft cuboid.Draft? what defined it
---@field at "leaves"|"totals"|nil
---@field references cuboid.Reference[]?
---@field is_in_cycle boolean?
---@field recurrence cuboid.Recurrence? its cycle, where that runs period by period

M.MOST = 1000
M.OPTIONS =
  { "string", aggregate = "string", of = "string", fraction = "number", plan = "table|function", required = "boolean" }

---Its plan is added later, as that may name any measure.
---@param cube cuboid.Cube
---@param name string
---@param options table
---@return cuboid.Measure
function M.define(cube, name, options)
  local title = ("measure %s of %s"):format(check.quote(name), cube.title)
  if cube.field_named[name] then check.fail("%s has the name of a dimension or a level; rename it", title) end
  local aggregate = options.aggregate or "sum"
  local aggregator = cube.workspace.find_aggregator(aggregate)
  if not aggregator and plans.is_operator(aggregate) then
    check.fail(
      "%s cannot have the aggregate %s, which needs a dimension; write plan = { time = %s }",
      title,
      check.quote(aggregate),
      check.quote(aggregate)
    )
  end
  if not aggregator then check.choice(aggregate, cube.workspace.aggregator_names(), "the aggregate of " .. title) end
  if aggregate == "distinct" and not options.of then check.fail('%s needs "of": the dimension to count', title) end
  if aggregate ~= "distinct" and options.of then check.fail('%s takes "of" only with aggregate = "distinct"', title) end
  if aggregate ~= "sum" and options.plan then check.fail('%s has both an "aggregate" and a "plan"; keep one', title) end
  return {
    name = name,
    title = title,
    aggregate = aggregate,
    aggregator = aggregator,
    counts = aggregate == "count" or aggregate == "distinct",
    boolean = aggregate == "any" or aggregate == "all",
    of = options.of and fields.named(cube, options.of),
    fraction = check.fraction(aggregate, options.fraction, title),
    required = options.required,
  }
end

---@param cube cuboid.Cube
---@param measure cuboid.Measure
---@param plan table|function|nil its own; else the cube's applies
function M.add_plan(cube, measure, plan)
  plan = plan or measure.aggregate == "sum" and cube.definition.plan or nil
  measure.plan = plan and plans.define(cube, plan, "the plan of " .. measure.title)
  local stages = measure.plan
  if type(stages) ~= "table" then stages = {} end
  for _, stage in ipairs(stages) do
    for _, step in ipairs(stage.steps) do
      measure.boolean = measure.boolean or step.operator == "any" or step.operator == "all"
    end
  end
end

---@param cube cuboid.Cube
---@param among cuboid.Measure[]? the only ones to start from
function M.check_weights(cube, among)
  local state = {}
  local function visit(measure)
    if state[measure] == "open" then
      check.fail(
        "the weight of %s leads back to it; give the weighing measure its own plan, such as plan = {}",
        measure.title
      )
    end
    if state[measure] then return end
    state[measure] = "open"
    for _, name in ipairs(plans.weights(cube, measure.plan)) do
      visit(cube.measure_named[name])
    end
    state[measure] = "done"
  end
  for _, measure in ipairs(among or cube.visible) do
    visit(measure)
  end
end

---@param cube cuboid.Cube
---@param name any
---@return cuboid.Measure
function M.named(cube, name)
  return cube.measure_named[name] or check.unknown(cube.title, "measure", name, check.sorted_keys(cube.measure_named))
end

return M
