-- Evaluates a parsed formula. A value is nil (empty), a boolean, text, or a number from spec.plain.number.
local number = require "spec.plain.number"
local verdict = require "spec.plain.verdict"

local M = {}

function M.to_number(value)
  if type(value) == "boolean" then
    return value and number.ONE or number.ZERO
  elseif type(value) == "string" then
    return number.parse(value) or verdict.refuse("%q is not a number", value)
  end
  return value
end

function M.to_text(value) return type(value) == "table" and tostring(number.to_lua(value)) or value or "" end

local function in_floats(operation)
  return function(a, b)
    local settle = a and number.to_lua(a) == 0 and number.inexact or number.bounded -- log(0) and 0 ^ -1 are empty
    local result = a and settle(operation(number.to_lua(a), b and number.to_lua(b)))
    -- What `a` lost to cancellation stays lost, even where that was all of it.
    if result and a.float == 0 then
      local nearby = operation(number.tolerance(a), b and number.to_lua(b))
      return number.within(result.float, math.abs(nearby - result.float))
    end
    local loss = result and a.float and a.float ~= 0 and a.magnitude / math.abs(a.float) or 1
    return result and number.inexact(result.float, result.magnitude * loss)
  end
end

local power = in_floats(function(a, b) return a ^ b end)

local ARITHMETIC = {
  ["+"] = number.add,
  ["-"] = number.subtract,
  ["*"] = number.multiply,
  ["/"] = number.divide,
  ["//"] = number.floor_divide,
  ["%"] = number.modulo,
  ["^"] = function(a, b) return b and power(a, b) end,
}

local HOLDS_WHEN = {
  ["=="] = { [0] = true },
  ["~="] = { [-1] = true, [1] = true },
  ["<"] = { [-1] = true },
  ["<="] = { [-1] = true, [0] = true },
  [">"] = { [1] = true },
  [">="] = { [0] = true, [1] = true },
}

local FUNCTIONS = {
  abs = number.abs,
  sqrt = in_floats(math.sqrt),
  exp = in_floats(math.exp),
  log = in_floats(math.log),
  log10 = in_floats(function(a) return math.log(a, 10) end),
  sin = in_floats(math.sin),
  cos = in_floats(math.cos),
  tan = in_floats(math.tan),
  atan = function(a) return a and number.inexact(math.atan(number.to_lua(a)), number.magnitude(a)) end,
  sign = function(a) return a and number.whole(number.compare(a, number.ZERO)) end,
  floor = function(a) return number.floor_divide(a, number.ONE) end,
  ceil = function(a) return number.negate(number.floor_divide(number.negate(a), number.ONE)) end,
  round = function(a, digits) return number.round(a, digits and number.to_lua(digits) or 0) end,
}

local function compare(a, b)
  if type(a) == "string" and type(b) == "string" then return a < b and -1 or a > b and 1 or 0 end
  return number.compare(M.to_number(a), M.to_number(b))
end

---How much a Lua function magnifies an error is unknown; a product of all its arguments is allowed for.
local function call_lua(definition, values, count)
  local floats, magnitude = {}, 1
  for i, value in pairs(values) do
    floats[i], magnitude = number.to_lua(value) + 0.0, magnitude * (1 + number.magnitude(value))
  end
  if not next(floats) then return nil end
  local result = definition(table.unpack(floats, 1, count))
  if type(result) == "number" then return number.inexact(result + 0.0, magnitude) end
  return M.to_number(result)
end

local function call_registered(definition, values, count)
  if type(definition) == "function" then return call_lua(definition, values, count) end
  local named = {}
  for i, parameter in ipairs(definition.parameters) do
    named[parameter] = values[i]
  end
  return M.evaluate(definition.tree, { read = function(name) return named[name] end })
end

local function call(name, arguments, scope)
  if scope.reduce and #arguments == 1 and not FUNCTIONS[name] then return scope.reduce(name, arguments[1]) end
  local values, present = {}, {}
  for i, argument in ipairs(arguments) do
    values[i] = M.to_number(M.evaluate(argument, scope))
    present[#present + 1] = values[i]
  end
  local registered = type(name) == "function" and name or scope.functions and scope.functions[name]
  if registered then return call_registered(registered, values, #arguments) end
  if name == "min" or name == "max" then return number.fold(number[name], present) end
  return FUNCTIONS[name](values[1], values[2])
end

---`reduce` serves an aggregator's sum(x) and its kin, and `inputs` holds the parts that are evaluated already.
---@param scope { read: function?, reduce: function?, inputs: table?, functions: table? }
function M.evaluate(tree, scope)
  local kind = tree[1]
  if scope.inputs and scope.inputs[tree] then
    return scope.inputs[tree].value
  elseif kind == "constant" or kind == "text" then
    return tree[2]
  elseif kind == "number" then
    return number.parse(tree[2])
  elseif kind == "name" then
    return scope.read(tree[2])
  elseif kind == "call" then
    return call(tree[2], tree[3], scope)
  end

  local left = M.evaluate(tree[2], scope)
  if kind == "if" then
    return M.evaluate(left and tree[3] or tree[4], scope)
  elseif kind == "not" then
    return not left
  elseif kind == "negate" then
    return number.negate(M.to_number(left))
  elseif kind == "and" then
    return left and M.evaluate(tree[3], scope)
  elseif kind == "or" then
    return left or M.evaluate(tree[3], scope)
  end

  local right = M.evaluate(tree[3], scope)
  if kind == ".." then
    return M.to_text(left) .. M.to_text(right)
  elseif HOLDS_WHEN[kind] then
    return left ~= nil and right ~= nil and HOLDS_WHEN[kind][compare(left, right)] == true
  end
  return ARITHMETIC[kind](M.to_number(left), M.to_number(right))
end

return M
