---Measures marked `required`, and the rates of `convert`: a formula must not quietly drop a cell for want of one.
local analysis = require "cuboid.formula.analysis"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local formula = require "cuboid.formula"
local trees = require "cuboid.formula.tree"
local views = require "cuboid.plan.view"

local M = {}

local SUPPOSED, WITHOUT = "\1supposed", "\1without"
local of = trees.of

---The required measure behind each measure that has been looked at.
---@class cuboid.Requirements: { [cuboid.Measure]: { title: string }|false }
---@field are_elsewhere boolean? some of those are another cube's

---What is made of required measures alone, such as an inverse rate or an average of rates, is required too.
---@param cube cuboid.Cube
---@param tree cuboid.Tree
---@param known cuboid.Requirements
---@return { title: string }? one of those measures, or a rate
function M.behind(cube, tree, known)
  local found
  local function is_required(term)
    if term.rate then
      found = found or { title = term.rate }
      return true
    end
    if not analysis.is_term(term) then
      for _, operand in ipairs(term) do
        if not is_required(operand) then return false end
      end
      return true
    end
    if term.op == "attribute" then return true end
    local measure = term.op == "measure" and cube.measure_named[term.name]
    if measure and known[measure] == nil then
      known[measure] = measure.required and measure or false
      known[measure] = known[measure] or measure.formula and M.behind(cube, measure.formula, known) or false
    end
    local is_moved = term.op == "at" or term.op == "shift" or term.op == "window"
    if term.cube and term.cube.base ~= cube.base then known.are_elsewhere = true end
    local behind = measure and known[measure]
      or is_moved and M.behind(views.in_scenario(term.cube or cube, cube.scenario), term[1], known)
    found = found or behind or nil
    return behind and true or false
  end
  return is_required(tree) and found or nil
end

---@param tree cuboid.Tree
---@param is_supposed table<string, boolean>
---@return cuboid.Tree tree in which those columns are 1 where they are empty
local function supposing(tree, is_supposed)
  return trees.rewrite(
    tree,
    function(node) return node.op == "name" and is_supposed[node.name] and of("or", node, 1) or nil end
  )
end

---A required value is missed where the result would be another with it. All that are missing are supposed at once, as a
---cross rate needs both of its rates.
---@param query cuboid.Query
---@param frame core.Frame
---@param equation cuboid.Equation
function M.check(query, frame, equation)
  local names, is_required, absent = check.names(equation.required), {}, {}
  local function compiled(tree) return formula.compile(query.cube.engine, tree, equation.title) end
  for i, name in ipairs(names) do
    is_required[name], absent[i] = true, of("not", name)
  end
  local lacking = frame:filter(compiled(trees.join("or", absent)))
  if equation.tree then
    local supposed = supposing(equation.tree, is_required)
    local differs = of("and", of("or", SUPPOSED, equation.name), of("not", of("==", SUPPOSED, equation.name)))
    lacking = lacking:compute(SUPPOSED, compiled(supposed)):filter(compiled(differs))
  else
    local others = {}
    for _, name in ipairs(equation.needs) do
      others[#others + 1] = not is_required[name] and name or nil
    end
    lacking = lacking:filled(others)
  end
  if #lacking == 0 then return end
  -- Another may be missing there too, in a branch that the cell does not take.
  local first, blamed = lacking:slice(0, 1), nil
  for _, required in ipairs(equation.required) do
    if not first:value(required.name, 1) then
      is_required[required.name] = false
      local without = equation.tree and first:compute(WITHOUT, compiled(supposing(equation.tree, is_required)))
      is_required[required.name], blamed = true, blamed or required
      if without and without:value(WITHOUT, 1) ~= first:value(SUPPOSED, 1) then
        blamed = required
        break
      end
    end
  end
  local cell = cells.describe(query.fields, first, 1)
  check.fail("%s needs %s, which is required but has no value %s; load one", equation.title, assert(blamed).title, cell)
end

return M
