---Checks a cube's options, and works out its axes, fields and measures.
local check = require "cuboid.schema.check"
local data = require "cuboid.schema.data"
local dimensions = require "cuboid.schema.dimension"
local fields = require "cuboid.schema.field"
local measures = require "cuboid.schema.measure"

local M = {}

local MOST_DIMENSIONS = 64

local OPTIONS =
  { dimensions = "string|table", measures = "string|table", plan = "table|function", temporary = "boolean" }
local AXIS_OPTIONS = { "string", level = "string" }

---@param cube cuboid.Cube
---@param listed table[]
---@param defined table<string, cuboid.Dimension>
local function add_axes(cube, listed, defined)
  if #listed == 0 then check.fail('%s needs the option "dimensions", a list of at least one', cube.title) end
  check.limit(#listed, MOST_DIMENSIONS, "dimensions", cube.title)
  for i, item in ipairs(listed) do
    local dimension = defined[item.name]
    if not dimension then check.unknown("the workspace", "dimension", item.name, check.sorted_keys(defined)) end
    local definition = dimension.definition
    local grain = item.level and dimensions.level_named(definition, item.level, dimension.title) or definition.leaf
    local axis = { name = item.name, dimension = dimension, grain = grain }
    axis.fields = fields.of_axis(axis)
    cube.axes[i], cube.leaves[i] = axis, axis.leaf
    cube.axes.have_trees = cube.axes.have_trees or definition.kind == "parent_child"
    for _, field in ipairs(axis.fields) do
      if cube.field_named[field.name] then
        check.fail("%s would have two fields named %s; rename one", cube.title, check.quote(field.name))
      end
      cube.field_named[field.name] = field
    end
  end
end

---@param name string
---@param options table?
---@param workspace cuboid.Shared
---@param cube table? one to define anew
---@return cuboid.Cube cube with no facts and no methods
function M.define(name, options, workspace, cube)
  local title = "cube " .. check.quote(name)
  options, cube = data.copy(check.options(options, OPTIONS, title)), cube or {}
  cube.name, cube.title, cube.workspace, cube.options, cube.is_temporary =
    name, title, workspace, options, options.temporary or nil
  cube.axes, cube.leaves, cube.field_named, cube.measures, cube.measure_named = {}, {}, {}, {}, {}
  local axes = check.named_list(options.dimensions, AXIS_OPTIONS, "dimension", title)
  local listed = check.named_list(options.measures, measures.OPTIONS, "measure", title)
  cube.definition = { dimensions = axes, measures = listed, plan = options.plan }
  add_axes(cube, axes, workspace.dimensions)
  if #listed == 0 then check.fail('%s needs the option "measures", a list of at least one', title) end
  check.limit(#listed, measures.MOST, "measures", title)
  for i, item in ipairs(listed) do
    cube.measures[i] = measures.define(cube, item.name, item)
    cube.measure_named[item.name], item.aggregate = cube.measures[i], cube.measures[i].aggregate
  end
  for i, item in ipairs(listed) do
    measures.add_plan(cube, cube.measures[i], item.plan)
  end
  cube.visible = table.move(cube.measures, 1, #listed, 1, {})
  measures.check_weights(cube)
  return cube
end

---@param earlier table a cube's definition
---@param later table
---@return boolean whether it is the same, but for any measures that were added
function M.grew_into(earlier, later)
  for i, measure in ipairs(earlier.measures) do
    if not data.equal(measure, later.measures[i]) then return false end
  end
  return data.equal(earlier.dimensions, later.dimensions) and data.equal(earlier.plan, later.plan)
end

---Whether a cube has had a definition. Of those that it had while it only gained measures, it keeps the first.
---@param cube cuboid.Cube
---@param definition table
---@return boolean
function M.has_had(cube, definition)
  local all = { table.unpack(cube.formers or {}) }
  all[#all + 1] = cube.definition
  for i, former in ipairs(all) do
    if data.equal(former, definition) then return true end
    if all[i + 1] and M.grew_into(former, definition) and M.grew_into(definition, all[i + 1]) then return true end
  end
  return false
end

return M
