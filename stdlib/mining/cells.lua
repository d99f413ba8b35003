---The cells that an analysis reads, each counted once.
local check = require "cuboid.schema.check"

local M = {}

---@class cuboid.Observations
---@field data cuboid.Dataset
---@field fields cuboid.LaidField[]
---@field measures cuboid.LaidMeasure[]
---@field totals table<integer, number>? by measure, where the cells add up to them

local MOST_CELLS = 2000000
local TOLERANCE = 1e-9

---@param value any
---@return boolean
function M.is_cube(value) return type(value) == "table" and type(value.fields) == "function" end

---@param options table
---@param owner string
---@param ... string the other options that it cannot do without
function M.require_options(options, owner, ...)
  if not M.is_cube(options.cube) then
    check.fail('%s needs a "cube", such as ws.cubes.sales, not %s', owner, check.quote(options.cube))
  end
  for _, name in ipairs { ... } do
    if options[name] == nil then check.fail("%s needs the option %s", owner, check.quote(name)) end
  end
end

---@param name any an entry of a where
---@param dimension string
---@return boolean
function M.is_within(name, dimension)
  return name == dimension or tostring(name):sub(1, #dimension + 1) == dimension .. "."
end

---@param cube cuboid.Cube
---@param by string[]
---@param measures string[]?
---@param where table?
---@return cuboid.Observations
local function read(cube, by, measures, where)
  local grid = cube:query { rows = by, measures = measures, where = where }
  check.limit(#grid, MOST_CELLS, "cells", "the analysis by " .. table.concat(by, ", "))
  local described = grid:describe()
  return { data = grid:dataset(), fields = described.rows, measures = described.measures }
end

---Of a parent-child dimension, only the leaves.
---@param cube cuboid.Cube
---@param by string[]
---@param measures string[]?
---@param where table?
---@return cuboid.Observations
function M.leaves(cube, by, measures, where)
  local observed = read(cube, by, measures, where)
  for _, field in ipairs(observed.fields) do
    if field.is_tree then observed.data = observed.data:leaves(field.name) end
  end
  return observed
end

---The member of a tree up to which signs apply: the first that a query shows, unless it shows the whole dimension.
---@param cube cuboid.Cube
---@param field cuboid.LaidField
---@param measure string
---@param where table?
---@return cuboid.Member?
function M.top_of(cube, field, measure, where)
  local shown = cube:query({ rows = field.name, measures = measure, where = where, empty = true }):dataset()
  local ends = shown:numbered("place"):filter("place == 1 or place == last", { last = #shown }):rows()
  local first = ends[1] and ends[1][1].member
  local is_selected = first and first.parent ~= nil
  for name in pairs(where or {}) do
    is_selected = is_selected or M.is_within(name, assert(field.dimension))
  end
  local above = is_selected and ends[1] and ends[#ends][1].member or nil
  while above and above ~= first do
    above = above.parent
  end
  return above
end

---Cells that add up to the slice's total. In a parent-child dimension they are the leaves and the parents' own facts,
---signed as the total has them.
---@param cube cuboid.Cube
---@param by string[]
---@param measures string[]
---@param where table?
---@return cuboid.Observations? cells nil where a measure is not the sum of its parts
---@return string? problem
function M.parts(cube, by, measures, where)
  local observed = read(cube, by, measures, where)
  for _, field in ipairs(observed.fields) do
    if field.is_tree then observed.data = observed.data:parts(field.name, M.top_of(cube, field, measures[1], where)) end
  end
  observed.totals = {}
  for i, measure in ipairs(measures) do
    local sums = observed.data:keep({ x = measure }):group({}, { sum = "sum(x)", size = "sum(abs(x))" })
    observed.totals[i] = cube:get(measure, where)
    if math.abs((sums:value "sum" or 0.0) - (observed.totals[i] or 0)) > TOLERANCE * (sums:value "size" or 0) then
      return nil, ("%s is not the sum of its parts by %s"):format(check.quote(measure), table.concat(by, ", "))
    end
  end
  return observed
end

return M
