---What a cube's reading methods return: grids, single cells, and the fields that may be asked for.
local cache = require "cuboid.plan.cache"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local data = require "cuboid.schema.data"
local grid = require "cuboid.api.grid"
local measures = require "cuboid.schema.measure"
local queries = require "cuboid.plan.query"
local requests = require "cuboid.plan.request"
local values = require "cuboid.plan.values"
local where = require "cuboid.plan.where"

local M = {}

local LIVE_OPTION = { live = "boolean" }

---@param cube cuboid.Cube
---@param frame core.Frame
---@param rows cuboid.Field[]
---@param columns cuboid.Field[]
---@param shown cuboid.Measure[]
---@param scenarios cuboid.GridField?
---@return cuboid.Grid
local function grid_of(cube, frame, rows, columns, shown, scenarios)
  local shape = {
    frame = frame,
    rows = cells.labelled(rows),
    columns = cells.labelled(columns),
    measures = check.names(shown),
    cube = cube,
  }
  for i, field in ipairs(rows) do
    if field.is_tree then shape.indent = shape.rows[i] end
  end
  shape.columns[#shape.columns + 1] = scenarios
  return grid.new(shape)
end

---@param cube cuboid.Cube
---@param options table?
---@return cuboid.Grid
function M.query(cube, options)
  return cache.answer(cube.workspace, { cube.title, "query", options }, function()
    local request = requests.resolve(cube, options)
    local frame = queries.answer(request)
    local scenarios = request.sides and require("cuboid.plan.side_by_side").field(request)
    local answer = grid_of(cube, frame, request.rows, request.columns, request.shown, scenarios)
    answer.shape.request, answer.shape.tops = data.copy(options or {}), {}
    for _, scope in ipairs(request.scopes) do
      answer.shape.tops[scope.axis] = (scope.real or scope).first_row or nil
    end
    return answer, frame:bytes()
  end)
end

---@param cube cuboid.Cube
---@param measure string
---@param slice table?
---@param options { live: boolean? }?
---@return number? value nil for an empty cell
function M.get(cube, measure, slice, options)
  return cache.answer(cube.workspace, { cube.title, "get", measure, slice, options }, function()
    if options ~= nil then check.options(options, LIVE_OPTION, "get") end
    local wanted = { measures.named(cube, measure) }
    local query = { cube = cube, scopes = where.resolve(cube, slice, {}), fields = {} }
    return values.prepare(query, wanted)(query.fields):value(measure, 1)
  end)
end

---@param cube cuboid.Cube
---@return { name: string, dimension: string, is_attribute: boolean, is_time: boolean }[]
function M.fields(cube)
  local listed = {}
  for _, axis in ipairs(cube.axes) do
    local has_levels = #axis.dimension.definition.levels > 1
    for _, field in ipairs(axis.fields) do
      local is_attribute = field.attribute ~= nil
      if
        (is_attribute or has_levels == not field.is_bare) and require("cuboid.schema.field").is_within_grain(field)
      then
        local is_time = not is_attribute and axis.dimension.definition.time and true or false
        listed[#listed + 1] =
          { name = field.name, dimension = axis.name, is_attribute = is_attribute, is_time = is_time }
      end
    end
  end
  return listed
end

---@param cube cuboid.Cube
---@param slice table?
---@param options { live: boolean?, ordered: boolean? }?
---@return cuboid.Grid
function M.facts(cube, slice, options)
  local is_ordered = check.options(options, { live = "boolean", ordered = "boolean" }, "facts").ordered
  local frame, fields, shown = queries.facts(cube, where.resolve(cube, slice, {}), is_ordered)
  local listed = grid_of(cube, frame, fields, {}, shown)
  listed.shape.slice = data.copy(slice or {})
  return listed
end

return M
