-- What can be said of a formula without evaluating it.
local lists = require "spec.plain.lists"
local verdict = require "spec.plain.verdict"

local M = {}

M.OF_TIME = lists.set { "lag", "lead", "ago", "to_date", "moving", "cumulative", "change", "percent_change" }
M.OF_SIBLINGS = lists.set { "share", "index", "rank", "gap" }

local EXACT_CALLS = lists.set {
  "abs",
  "sign",
  "floor",
  "ceil",
  "round",
  "min",
  "max",
  "lag",
  "lead",
  "ago",
  "to_date",
  "moving",
  "cumulative",
  "change",
  "gap",
}
local EXACT_OPERATORS = lists.set { "sum", "count", "distinct", "first", "last", "min", "max", "none" }

local function operands(tree)
  if tree[1] == "call" then return tree[3] end
  if tree[1] == "at" then return { tree[2] } end
  return lists.filter(tree, function(part) return type(part) == "table" end)
end

local function is_input(tree)
  local kind = tree[1]
  if kind == "call" then return M.OF_TIME[tree[2]] or M.OF_SIBLINGS[tree[2]] end
  return kind == "name" or kind == "dotted" or kind == "at"
end

---The outermost parts of a formula that read something.
function M.inputs(tree, found)
  found = found or {}
  if is_input(tree) then
    found[#found + 1] = tree
  else
    for _, operand in ipairs(operands(tree)) do
      M.inputs(operand, found)
    end
  end
  return found
end

local function is_constant(tree) return #M.inputs(tree) == 0 end

---Sums, differences and constant multiples.
---@param holds fun(input: table): boolean whether an input is linear
local function is_linear(tree, holds, functions)
  local kind, left, right = table.unpack(tree)
  if is_input(tree) then
    return holds(tree)
  elseif kind == "+" or kind == "-" then
    return is_linear(left, holds, functions) and is_linear(right, holds, functions)
  elseif kind == "negate" or (kind == "*" or kind == "/") and is_constant(right) then
    return is_linear(left, holds, functions)
  elseif kind == "call" and type(functions[left]) == "table" then
    local nonlinear = lists.filter(right, function(argument) return not is_linear(argument, holds, functions) end)
    return not nonlinear[1] and is_linear(functions[left].tree, function() return true end, functions)
  end
  return kind == "*" and is_constant(left) and is_linear(right, holds, functions)
end

function M.is_linear_member(dimension, member, seen)
  seen = seen or {}
  if not (member and member.tree) or seen[member] then return true end
  seen[member] = true
  local function holds(input) return M.is_linear_member(dimension, dimension.derived[input[2]], seen) end
  return is_linear(member.tree, holds, dimension.workspace.functions)
end

local LINEAR_CALLS = lists.set { "lag", "lead", "ago", "change", "to_date", "moving", "cumulative" }
local COMBININGS = lists.set { "sum", "avg", "min", "max" }

local function names_dimension(dimension, name) return name:match "^[^.]*" == dimension.name end

---Whether a formula at totals is linear in the values at the dimension's members.
local function is_linear_in(dimension, cube, tree, seen)
  local function holds(input)
    local kind, first, second = table.unpack(input)
    if kind == "call" then
      local last = second[#second]
      local is_combined = last[1] == "text" and COMBININGS[last[2]]
      return LINEAR_CALLS[first] and not is_combined and is_linear_in(dimension, cube, second[1], seen)
    elseif kind == "at" then
      local is_given = lists.filter(second, function(each) return names_dimension(dimension, each.field) end)[1]
      return not is_given and is_linear_in(dimension, cube, first, seen)
    end
    local owner = kind == "name" and cube or cube.workspace.cubes[first]
    if not (owner and lists.set(lists.pluck(owner.views, "dimension"))[dimension]) then return false end
    local measure = owner.measures[second or first]
    if not measure.tree or measure.at_leaves or seen[measure] then return true end
    seen[measure] = true
    return is_linear_in(dimension, owner, measure.tree, seen)
  end
  return is_linear(tree, holds, cube.workspace.functions)
end

function M.check_solve_order(cube, measure, dimension, member)
  if member.solve ~= "none" or not measure.tree or measure.at_leaves then return end
  if not (M.is_linear_member(dimension, member) and is_linear_in(dimension, cube, measure.tree, {})) then
    verdict.refuse "a calculated member needs `solve`"
  end
end

local function has_exact_plan(measure)
  local dimension, operator = next(measure.plan or {})
  for _, step in ipairs(type(dimension) == "string" and { { dimension, operator } } or measure.plan or {}) do
    if step.weight or not EXACT_OPERATORS[step[2]] then return false end
  end
  return true
end

function M.is_exact_measure(cube, measure, seen)
  seen = seen or {}
  if seen[measure] then return true end
  seen[measure] = true
  return EXACT_OPERATORS[measure.aggregate]
    and not measure.holds_doubles
    and has_exact_plan(measure)
    and (not measure.tree or not M.cycle_of(measure, cube.measures) and M.is_exact(cube, measure.tree, seen))
end

---One double makes doubles of the cells beside it, so exactness belongs to the formula and not to a cell.
---@param cube table? nil where names are members
function M.is_exact(cube, tree, seen)
  local kind = tree[1]
  if kind == "name" or kind == "dotted" then
    local owner = cube and (kind == "name" and cube or cube.workspace.cubes[tree[2]])
    return not owner or M.is_exact_measure(owner, owner.measures[tree[#tree]], seen)
  elseif kind == "/" or kind == "^" or kind == "call" and not EXACT_CALLS[tree[2]] or tree[2] == "avg" then
    return false
  end
  for _, operand in ipairs(operands(tree)) do
    if not M.is_exact(cube, operand, seen) then return false end
  end
  return true
end

local function reached_from(item, named, found)
  for _, input in ipairs(item.tree and M.inputs(item.tree) or {}) do
    local other = input[1] == "name" and named[input[2]]
    if other and not found[other] then
      found[other], found[#found + 1] = true, other
      reached_from(other, named, found)
    end
  end
  return found
end

---The measures or members that must be solved together with `item` in one cell, itself among them.
---@return table[]?
function M.cycle_of(item, named)
  local reached = reached_from(item, named, {})
  return reached[item] and lists.filter(reached, function(other) return reached_from(other, named, {})[item] end)
end

return M
