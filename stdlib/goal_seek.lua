---`cuboid.goal_seek`: the input at which a cell reaches a target.
local check = require "cuboid.schema.check"
local experiment = require "cuboid.stdlib.experiment"
local numbers = require "cuboid.schema.numbers"
local root = require "cuboid.stdlib.root"

local M = {}

local OPTIONS = {
  cube = "any",
  measure = "string",
  where = "table",
  target = "number",
  scale = "table",
  set = "table",
  between = "table",
  tolerance = "number",
}

local RELATIVE_TOLERANCE = 1e-10
local PARTS_OF_A_RANGE = 16

-- Close together at first, so that a curve which rises and falls again is not stepped over.
local DOUBLINGS = { 0.125, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 20, 30 }

---@param between any
---@param start number
---@return number[] points ascending
local function points_between(between, start)
  local low, high = table.unpack(numbers.list(between, '"between" of goal_seek'))
  if #between ~= 2 or low >= high then check.fail '"between" of goal_seek must be { low, high }, the lower first' end
  local points = { high }
  for part = 0, PARTS_OF_A_RANGE - 1 do
    table.insert(points, low + (high - low) * part / PARTS_OF_A_RANGE)
  end
  if low < start and start < high then table.insert(points, start) end
  table.sort(points)
  return points
end

---@param input cuboid.Varied
---@param start number
---@return number[] points ascending
local function points_around(input, start)
  local is_factor, size = input.write == "scale", start == 0 and 1 or math.abs(start)
  local points = is_factor and { 0, start } or { start }
  for _, doublings in ipairs(DOUBLINGS) do
    local step = size * (2 ^ doublings - 1)
    table.insert(points, start + step)
    table.insert(points, is_factor and 2 ^ -doublings or start - step)
  end
  table.sort(points)
  return points
end

---Tries neighbouring points, the pairs nearest to `start` first.
---@param miss fun(x: number): number?
---@param points number[]
---@param start number
---@param tolerance number
---@return number? solution
local function search(miss, points, start, tolerance)
  local first = 1
  while first < #points and points[first] < start do
    first = first + 1
  end
  for distance = 0, #points do
    for _, side in ipairs { 1, -1 } do
      local near, far = points[first + side * distance], points[first + side * (distance + 1)]
      local near_miss = near and miss(near)
      if near_miss and math.abs(near_miss) <= tolerance then return near end
      local far_miss = near_miss and far and miss(far)
      local found = near_miss and far_miss and root.between(miss, near, near_miss, far, far_miss, tolerance)
      if found then return found end
    end
  end
  return nil
end

---Writes nothing.
---@param options table
---@return number solution the factor for `scale`, or the value for `set`
function M.goal_seek(options)
  options = check.options(options, OPTIONS, "goal_seek")
  local output = experiment.cell(options, "goal_seek")
  local input = experiment.input(options, output, "goal_seek")
  local target = numbers.finite(options.target, '"target" of goal_seek')
  local size = target ~= 0 and target or output.cube:get(output.measure, output.where) or 0
  local tolerance = options.tolerance or RELATIVE_TOLERANCE * math.abs(size + 0.0)
  numbers.within(tolerance, 0, math.huge, '"tolerance" of goal_seek')
  local start = input.write == "scale" and 1 or input.cube:get(input.measure, input.where) or 0
  local points = options.between and points_between(options.between, start) or points_around(input, start)

  local values, closest = {}, nil
  local function miss(x)
    if values[x] == nil then values[x] = experiment.run(output, { input }, { x }) or false end
    if not values[x] then return nil end
    if not closest or math.abs(values[x] - target) < math.abs(values[closest] - target) then closest = x end
    return values[x] - target + 0.0
  end
  local solution = search(miss, points, start, tolerance)
  if not solution then
    check.fail(
      "goal_seek found no solution: no %s from %.6g to %.6g for %s brings %s to %.14g; %s",
      input.write == "scale" and "factor" or "value",
      points[1],
      points[#points],
      check.quote(input.measure),
      check.quote(output.measure),
      target,
      closest and ("the closest was %.14g, at %.6g"):format(values[closest], closest) or "the cell is always empty"
    )
  end
  return solution --[[@as number]]
end

return M
