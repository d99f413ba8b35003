-- Numbers that know how closely an engine must match them. An exact one is { units, scale }: units / 10^scale.
-- An inexact one is { float, magnitude }, where magnitude is the size of everything that went into it.
-- Empty is nil. What outgrows 64 bits here turns inexact, which asks less of the engine than the manual promises.
local verdict = require "spec.plain.verdict"

local M = {}

local RELATIVE_TOLERANCE = 1e-12
local LARGEST_UNITS = 4e18
local MOST_DIGITS = 18

M.MOST_DIGITS = MOST_DIGITS

local function exact(units, scale)
  while scale > 0 and units % 10 == 0 do
    units, scale = units // 10, scale - 1
  end
  return { units = units, scale = scale }
end

function M.whole(integer) return exact(integer, 0) end

M.ZERO, M.ONE = M.whole(0), M.whole(1)

function M.inexact(float, magnitude)
  if float == float and math.abs(float) ~= math.huge then
    return { float = float, magnitude = math.max(magnitude or 0, math.abs(float)) }
  end
end

function M.within(float, tolerance) return M.inexact(float, tolerance / RELATIVE_TOLERANCE) end

---For an operation that is defined on its operands, so that infinity can only be an overflow.
function M.bounded(float, magnitude)
  if math.abs(float) == math.huge then verdict.refuse "a value is beyond the largest number" end
  return M.inexact(float, magnitude)
end

---Whole results are integers, and others the nearest float.
function M.to_lua(a) return a.float or a.scale == 0 and a.units or tonumber(("%de-%d"):format(a.units, a.scale)) end

local function float(a) return M.to_lua(a) + 0.0 end

function M.magnitude(a) return a.magnitude or math.abs(float(a)) end

---@return number? tolerance nil where the engine must match to the last digit
function M.tolerance(a) return a.magnitude and a.magnitude * RELATIVE_TOLERANCE end

function M.to_double(a) return M.inexact(float(a), a.magnitude) end

---@return table? number nil if the cell is not a number
function M.parse(cell)
  if math.type(cell) == "float" then
    local short = ("%.15g"):format(cell)
    return tonumber(short) == cell and M.parse(short) or M.inexact(cell)
  end
  local text = tostring(cell)
  local sign, whole, fraction, exponent = text:match "^([+-]?)(%d*)%.?(%d*)[eE]?([+-]?%d*)$"
  if not sign or not tonumber(text) then return nil end
  local scale = #fraction - (tonumber(exponent) or 0)
  local digits = (whole .. fraction .. ("0"):rep(-scale)):gsub("^0+", "")
  if #digits > MOST_DIGITS or scale > MOST_DIGITS then return M.inexact(tonumber(text) + 0.0) end
  return exact(tonumber(sign .. "0" .. digits), math.max(scale, 0))
end

---Both numbers as units of one scale, or nothing if that cannot be done exactly.
local function align(a, b)
  if a.units and b.units then
    local scale = math.max(a.scale, b.scale)
    local left, right = 10 ^ (scale - a.scale), 10 ^ (scale - b.scale)
    if math.abs(a.units * left) < LARGEST_UNITS and math.abs(b.units * right) < LARGEST_UNITS then
      return a.units * math.tointeger(left), b.units * math.tointeger(right), scale
    end
  end
end

function M.negate(a) return a and (a.units and exact(-a.units, a.scale) or M.inexact(-a.float, a.magnitude)) end

function M.add(a, b)
  if not (a and b) then return a or b end
  local left, right, scale = align(a, b)
  return left and exact(left + right, scale) or M.bounded(float(a) + float(b), M.magnitude(a) + M.magnitude(b))
end

function M.subtract(a, b) return M.add(a, M.negate(b)) end

function M.multiply(a, b)
  if not (a and b) then
    return nil
  elseif a.units and b.units and a.scale + b.scale <= MOST_DIGITS then
    if math.abs((a.units + 0.0) * b.units) < LARGEST_UNITS then return exact(a.units * b.units, a.scale + b.scale) end
  end
  return M.bounded(float(a) * float(b), M.magnitude(a) * M.magnitude(b))
end

local function order_of(a, b)
  local difference = M.subtract(a, b)
  local value = difference.units or difference.float
  local too_close = difference.float and difference.magnitude > 0 and math.abs(value) <= 2 * M.tolerance(difference)
  return value < 0 and -1 or value > 0 and 1 or 0, too_close
end

---@return -1|0|1
function M.compare(a, b)
  local order, too_close = order_of(a, b)
  if too_close then verdict.unsettled "rounding could decide a comparison" end
  return order
end

---For choosing among values, where a near tie does no harm.
function M.less(a, b) return order_of(a, b) < 0 end

function M.is_zero(a) return M.compare(a, M.ZERO) == 0 end

function M.divide(a, b)
  if a and b and not M.is_zero(b) then
    return M.bounded(float(a) / float(b), M.magnitude(a) * M.magnitude(b) / float(b) ^ 2)
  end
end

function M.floor_divide(a, b)
  if a and b and not M.is_zero(b) then
    local left, right = align(a, b)
    return left and M.whole(left // right) or verdict.unsettled "rounding could decide a floor"
  end
end

function M.modulo(a, b)
  local quotient = M.floor_divide(a, b)
  return quotient and M.subtract(a, M.multiply(quotient, b))
end

function M.abs(a) return a and (M.less(a, M.ZERO) and M.negate(a) or a) end

---Halves go away from zero.
function M.round(a, digits)
  if not a then return nil end
  local step = M.parse("1e" .. -digits)
  local steps = M.floor_divide(M.add(M.abs(a), M.multiply(step, M.parse "0.5")), step)
  local rounded = M.multiply(steps, step)
  return M.less(a, M.ZERO) and M.negate(rounded) or rounded
end

local function choose(a, b, wanted)
  if not (a and b) then return a or b end
  local order, too_close = order_of(a, b)
  local chosen = order == wanted and a or b
  return too_close and M.inexact(float(chosen), math.max(M.magnitude(a), M.magnitude(b))) or chosen
end

function M.min(a, b) return choose(a, b, -1) end

function M.max(a, b) return choose(a, b, 1) end

---Combines a list with `add`, `min` or `max`; an empty list gives empty.
function M.fold(combine, values)
  local result
  for _, value in ipairs(values) do
    result = combine(result, value)
  end
  return result
end

return M
