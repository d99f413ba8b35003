---From a draft to a calculated measure: it is declared first, so that others may name it, and then completed.
local analysis = require "cuboid.formula.analysis"
local check = require "cuboid.schema.check"
local derived = require "cuboid.plan.derived"
local formula = require "cuboid.formula"
local measures = require "cuboid.schema.measure"
local resolve = require "cuboid.formula.resolve"
local trees = require "cuboid.formula.tree"
local where = require "cuboid.plan.where"

local M = {}

local TRAPS = {
  totals = {
    op = "*",
    problem = 'multiplies two measures, so say where: at = "leaves" adds up the products, '
      .. 'and at = "totals" multiplies the totals',
  },
  leaves = {
    op = "/",
    problem = 'divides two measures, so say where: at = "totals" divides the totals, '
      .. 'and at = "leaves" adds up the quotients',
  },
}

---@class cuboid.Draft
---@field name string
---@field source string|function
---@field parameters string[]? what its function reads, unless its options have inputs
---@field is_model boolean?
---@field options table

---@param call function
---@param title string
---@return string[]
function M.parameters_of(call, title)
  local about, names = debug.getinfo(call, "u"), {}
  for i = 1, about.nparams do
    local name = debug.getlocal(call, i)
    names[#names + 1] = name and not name:find "^%(" and name or nil
  end
  if about.isvararg or #names == 0 or #names < about.nparams then
    check.fail(
      'the parameters of %s do not say what it reads; name them after measures, or give the option "inputs"',
      title
    )
  end
  return names
end

---@param cube cuboid.Cube
---@param draft cuboid.Draft
---@param title string
---@return cuboid.Tree
local function formula_of(cube, draft, title)
  local source, inputs = draft.source, draft.options.inputs
  if type(source) == "string" then
    if inputs then check.fail('%s takes "inputs" only with a Lua function', title) end
    return resolve.for_measure(cube, formula.parse(source, title), title)
  end
  local apply = {}
  for i, name in ipairs(draft.parameters or {}) do
    apply[i] = trees.name(name)
  end
  for i, input in ipairs(check.list(inputs, title)) do
    apply[i] = formula.parse(input, ("input %d of %s"):format(i, title))
  end
  for i, input in ipairs(apply) do
    apply[i] = resolve.for_measure(cube, input, title)
  end
  apply.op, apply.call, apply.name = "apply", source, title
  return apply
end

---@param term cuboid.Tree
---@return boolean whether it reads its argument at a total, even from a leaf
local function reads_total(term)
  for name, selection in pairs(term.op == "at" and term.where or {}) do
    local scope = where.resolve_defined(term.cube, { [name] = selection })[1]
    if not scope or #(scope.selection & derived.leaves_at(scope.axis.dimension, scope.axis.grain)) > 1 then
      return true
    end
  end
  return term.op == "above" or term.op == "window" and not term.how and term.back ~= 0
end

---Refuses now what would otherwise fail in the first query.
---@param cube cuboid.Cube
---@param measure cuboid.Measure
local function check_terms(cube, measure)
  local seen = {}
  local function visit(tree)
    local skeleton = trees.rewrite(tree, function(node)
      if not analysis.is_term(node) then return nil end
      if node.op == "at" then where.check(node.cube, node.where) end
      if measure.at == "leaves" and node[1] and analysis.combines_measures(node[1], "*") and reads_total(node) then
        check.fail(
          "%s reads a product of measures at a total, which would multiply the totals; "
            .. "define the product as a measure at the leaves, and read that",
          measure.title
        )
      end
      if node.text and node.field.axis.dimension.definition.kind ~= "from_facts" then
        node.field.axis.dimension.outline:find_value(node.field.attribute, node.text)
      end
      for _, operand in ipairs(seen[node] and {} or node) do
        visit(operand)
      end
      seen[node] = true
      return trees.name "x"
    end)
    formula.compile(cube.engine, skeleton, measure.title)
  end
  visit(measure.formula)
end

---@param cube cuboid.Cube
---@param measure cuboid.Measure
---@param draft cuboid.Draft
function M.complete(cube, measure, draft)
  local options, title, default_at = draft.options, measure.title, draft.is_model and "leaves" or "totals"
  measure.formula, measure.source, measure.draft = formula_of(cube, draft, title), draft.source, draft
  measure.at = check.choice(options.at or default_at, { "leaves", "totals" }, 'option "at" of ' .. title)
  if not options.at and analysis.combines_measures(measure.formula, TRAPS[default_at].op) then
    check.fail("%s %s", title, TRAPS[default_at].problem)
  end
  if measure.at == "totals" and (options.aggregate or options.plan) then
    check.fail(
      '%s is calculated at totals, so nothing aggregates it; use at = "leaves", or remove "aggregate" and "plan"',
      title
    )
  end
  if measure.at == "leaves" then measures.add_plan(cube, measure, options.plan) end
  where.check_plan(cube, measure.plan)
  if cube.workspace.installing ~= "trusted" then check_terms(cube, measure) end
end

---@param cube cuboid.Cube
---@param drafts cuboid.Draft[]
function M.declare(cube, drafts)
  for _, draft in ipairs(drafts) do
    local former, title =
      cube.measure_named[draft.name], ("measure %s of %s"):format(check.quote(draft.name), cube.title)
    if former and not former.formula then
      check.fail("%s holds facts, so it cannot be calculated; choose another name", title)
    end
    if draft.options.aggregate == "count" or draft.options.aggregate == "distinct" then
      check.fail("%s cannot count facts, as it has none; sum a formula such as: if x then 1", title)
    end
    local measure = measures.define(cube, draft.name, draft.options)
    cube.visible[former and check.index_of(cube.visible, draft.name) or #cube.visible + 1] = measure
    cube.measure_named[draft.name] = measure
  end
  check.limit(#cube.visible, measures.MOST, "measures", cube.title)
end

return M
