---The two sides of a change, matched member by member.
local cells = require "cuboid.stdlib.mining.cells"
local check = require "cuboid.schema.check"

local M = {}

---@alias cuboid.Side { cube: cuboid.Cube, where: table }

---Cells with the columns `before1`, `after1`, `before2` and so on, by measure. Two cubes may each have members that the
---other lacks, so the first dataset has the cells of `from`, and the second those that only `to` has.
---@class cuboid.Pairs
---@field [integer] cuboid.Dataset
---@field count integer of the cells in both
---@field fields cuboid.LaidField[]
---@field measures cuboid.LaidMeasure[]
---@field totals table<"before"|"after", table<integer, number>>

---@param options table
---@param name "from"|"to"
---@param owner string
---@return cuboid.Side
local function side_of(options, name, owner)
  local given, where = options[name], {}
  for field, selection in pairs(options.where or {}) do
    where[field] = selection
  end
  if cells.is_cube(given) then return { cube = given, where = where } end
  for field, selection in pairs(given) do
    if where[field] ~= nil then
      check.fail('%s has %s in both "where" and "%s"; keep one', owner, check.quote(field), name)
    end
    where[field] = selection
  end
  return { cube = options.cube, where = where }
end

---Each of `from` and `to` is a slice of the cube, or a cube of its own, such as a scenario's.
---@param options table
---@param owner string
---@return cuboid.Side from
---@return cuboid.Side to
function M.sides(options, owner) return side_of(options, "from", owner), side_of(options, "to", owner) end

---@param from cuboid.Side
---@param to cuboid.Side
---@param by string[]
---@param measures string[]
---@return cuboid.Pairs? pairs
---@return string? problem where a measure does not add up
function M.pairs(from, to, by, measures)
  local matched, sides = { totals = {} }, {}
  for index, side in ipairs { from, to } do
    local parts, problem = cells.parts(side.cube, by, measures, side.where)
    if not parts then return nil, problem end
    local name, columns = index == 1 and "before" or "after", {}
    for i, measure in ipairs(measures) do
      columns[name .. i] = measure
    end
    matched.fields, matched.measures, matched.totals[name] = parts.fields, parts.measures, parts.totals
    sides[name] = parts.data:keep(columns)
  end
  matched[1], matched[2] = sides.before:join(sides.after), sides.after:join(sides.before, "anti")
  for i = 1, #measures do
    matched[2] = matched[2]:compute("before" .. i, "nil")
  end
  matched.count = #matched[1] + #matched[2]
  return matched
end

---@param matched cuboid.Pairs
---@param aggregate string such as "sum(before1)"
---@return number total over all the cells
function M.total(matched, aggregate)
  local total = 0.0
  for _, data in ipairs(matched) do
    total = total + (data:group({}, { total = aggregate }):value "total" or 0)
  end
  return total
end

return M
