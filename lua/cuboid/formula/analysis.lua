---What can be told of a resolved formula without evaluating it.
local check = require "cuboid.schema.check"

local M = {}

local TERMS = {
  measure = true,
  member = true,
  attribute = true,
  at = true,
  shift = true,
  window = true,
  above = true,
  standing = true,
  apply = true,
  equation = true,
}

---@param node cuboid.Tree
---@return boolean
function M.is_term(node) return TERMS[node.op] == true end

---How a formula reaches a measure: at the same cell, only at earlier periods of `axis`, or at other cells.
---@class cuboid.Reference
---@field cube cuboid.Cube?
---@field name string
---@field reach "here"|"earlier"|"elsewhere"
---@field axis cuboid.Axis?

---@param tree cuboid.Tree
---@param cube cuboid.Cube?
---@return cuboid.Reference[] to measures, or to members
function M.references(tree, cube)
  local found, seen = {}, {}
  local function visit(node, owner, reach, axis)
    if node.op == "measure" or node.op == "member" then
      found[#found + 1] = { cube = owner, name = node.name, reach = reach, axis = axis }
    end
    if node.op == "shift" and node.back > 0 and reach ~= "elsewhere" and (axis or node.axis) == node.axis then
      reach, axis = "earlier", node.axis
    elseif TERMS[node.op] and node.op ~= "apply" and not (node.op == "shift" and node.back == 0) then
      reach = "elsewhere"
    end
    seen[node] = seen[node] or {}
    if seen[node][reach] then return end
    seen[node][reach] = true
    for _, operand in ipairs(node) do
      visit(operand, node.cube or owner, reach, axis)
    end
  end
  visit(tree, cube, "here")
  return found
end

---Numbers trees so that those that are spelt alike have one number.
local numbers, numbered, count = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "v" }), 0

---@param tree cuboid.Tree
---@return integer
function M.identity(tree)
  if not numbers[tree] then
    local parts = { tree.op, tree.name or "", tree.text or "\1", tree.how or "", tree.back or "" }
    parts[6] = ("%p %p %p %p %p"):format(tree.cube, tree.axis, tree.field, tree.call, tree.equation)
    parts[7] = tree.rate
    for _, name in ipairs(check.sorted_keys(tree.where or {})) do
      parts[#parts + 1] = name .. "=" .. tostring(tree.where[name])
    end
    for _, lookup in ipairs(tree.lookups or {}) do
      parts[#parts + 1] = lookup.field.name .. "<" .. lookup.by.name
    end
    for _, operand in ipairs(tree) do
      parts[#parts + 1] = M.identity(operand)
    end
    local key = table.concat(parts, "\0")
    count = count + 1
    numbers[tree] = numbered[key] or { count }
    numbered[key] = numbers[tree]
  end
  return numbers[tree][1]
end

---@param tree cuboid.Tree
---@param test fun(term: cuboid.Tree): boolean
---@return boolean whether it holds for every outermost term
local function every_term(tree, test)
  if TERMS[tree.op] then return test(tree) end
  for _, operand in ipairs(tree) do
    if not every_term(operand, test) then return false end
  end
  return true
end

---Whether a formula is made of sums, differences and multiples of terms.
---@param tree cuboid.Tree
---@param is_linear fun(term: cuboid.Tree): boolean
---@param is_constant (fun(term: cuboid.Tree): boolean)? the terms that a factor or a condition may have
---@return boolean
function M.is_linear(tree, is_linear, is_constant)
  if TERMS[tree.op] then return is_linear(tree) end
  local op, a, b = tree.op, tree[1], tree[2]
  local function linear(operand) return M.is_linear(operand, is_linear, is_constant) end
  local function constant(operand)
    return every_term(operand, is_constant or function() return false end)
  end
  if op == "if" and is_constant then
    return constant(a) and linear(b) and (not tree[3] or tree[3].op == "nil" or linear(tree[3]))
  end
  if op == "neg" then return linear(a) end
  if op == "+" or op == "-" then return linear(a) and linear(b) end
  return (op == "*" or op == "/") and constant(b) and linear(a) or op == "*" and constant(a) and linear(b)
end

local KEEPS_UNIT = { abs = true, floor = true, ceil = true, round = true, min = true, max = true }
local ALTERNATIVES =
  { ["+"] = true, ["-"] = true, ["%"] = true, neg = true, ["or"] = true, ["and"] = true, ["if"] = true }

---The power of its terms' unit that a formula is in: 1 for a difference, 0 for a ratio or a comparison.
---@param tree cuboid.Tree
---@param power_of fun(name: string): integer
---@return integer
function M.unit_power(tree, power_of)
  local op = tree.op
  if op == "member" then return power_of(tree.name) end
  if op == "*" or op == "/" then
    return M.unit_power(tree[1], power_of) + (op == "*" and 1 or -1) * M.unit_power(tree[2], power_of)
  end
  if op == "apply" then return 1 end
  local has_condition = op == "if" or op == "and"
  for i = has_condition and 2 or 1, (ALTERNATIVES[op] or op == "call" and KEEPS_UNIT[tree.name]) and #tree or 0 do
    local power = M.unit_power(tree[i], power_of)
    if power ~= 0 then return power end
  end
  return 0
end

---Whether the formula applies `op` to two operands that both read measures.
---@param tree cuboid.Tree
---@param op string
---@return boolean found
---@return boolean reads_measures
function M.combines_measures(tree, op)
  local reading = 0
  for _, operand in ipairs(tree) do
    local found, reads = M.combines_measures(operand, op)
    if found then return true, true end
    reading = reading + (reads and 1 or 0)
  end
  return tree.op == op and reading == 2, reading > 0 or tree.op == "measure"
end

return M
