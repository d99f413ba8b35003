---Measures that are calculated at the leaves: the cells that are then aggregated as facts would be.
local analysis = require "cuboid.formula.analysis"
local ascent = require "cuboid.plan.ascent"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local derived = require "cuboid.plan.derived"
local elsewhere = require "cuboid.plan.calc.elsewhere"
local evaluate = require "cuboid.plan.calc.evaluate"
local portions = require "cuboid.plan.portions"
local reach = require "cuboid.plan.calc.reach"
local views = require "cuboid.plan.view"

local M = {}

local SMALL_BLOCKS = 64 -- such a cube is cheap to read for each portion

---@param cube cuboid.Cube
---@param term cuboid.Tree
---@param needed cuboid.Field[] to add the fields that the term varies with to
---@return boolean whether it reads nothing of this cube's cells
local function is_factor(cube, term, needed)
  local function vary_with(field)
    needed[#needed + 1] = field.axis.dimension.definition.kind == "parent_child" and field.axis.leaf or field
  end
  if term.op == "attribute" then vary_with(term.field) end
  if term.op ~= "at" or term.cube.base == cube.base then return term.op == "attribute" end
  for _, lookup in ipairs(term.lookups) do
    vary_with(lookup.by)
  end
  for _, theirs in ipairs(term.cube.axes) do
    local ours = reach.matched(term, theirs.name) and cube.axes[check.index_of(cube.axes, theirs.name)]
    if ours then vary_with(elsewhere.coarser_field(cube, ours, theirs) or ours.leaf) end
  end
  return true
end

---A sum of units times a price is the sum, for each price, of the units times it. So where a formula only scales summed
---measures, the facts are summed first, over whatever its factors do not vary with.
---@param cube cuboid.Cube
---@param measure cuboid.Measure
---@param needed cuboid.Field[]
---@param known table<cuboid.Measure, boolean>
---@return boolean
local function scales_sums(cube, measure, needed, known)
  if known[measure] == nil then
    local is_sum = (measure.aggregate == "sum" or measure.aggregate == "count")
      and not (measure.plan or measure.is_in_cycle or measure.required)
    local function is_scaled(term)
      return term.op == "measure" and scales_sums(cube, cube.measure_named[term.name], needed, known)
    end
    known[measure] = is_sum
        and (not measure.formula or analysis.is_linear(
          measure.formula,
          is_scaled,
          function(term) return is_factor(cube, term, needed) end
        ))
      or false
  end
  return known[measure]
end

---@param cube cuboid.Cube
---@param measures cuboid.Measure[]
---@return table<string, true> names of the dimensions whose portions would each read the same again
local function reached(cube, measures)
  local names, seen = {}, {}
  local function visit(node, owner)
    if seen[node] then return end
    seen[node], owner = true, node.cube and views.in_scenario(node.cube, cube.scenario) or owner
    if node.axis and node.op ~= "attribute" then names[node.axis.name] = true end
    for name in pairs(node.where or {}) do
      names[owner.field_named[name].axis.name] = true
    end
    local is_large = node.cube and derived.rows_stored(owner) > SMALL_BLOCKS * cube.workspace.block_rows
    for _, axis in ipairs(is_large and cube.axes or {}) do
      if not check.index_of(owner.axes, axis.name) then names[axis.name] = true end
    end
    local formula = node.op == "measure" and owner.measure_named[node.name].formula
    for _, operand in ipairs(formula and { formula } or node) do
      visit(operand, owner)
    end
  end
  for _, measure in ipairs(measures) do
    visit(measure.formula, cube)
  end
  return names
end

---The leaves of some calculated measures, which stand in for facts.
---@class cuboid.Leaves
---@field cells_of fun(portion: cuboid.Scopes?): cuboid.Cells with a column for each; those of the whole are kept
---@field portions fun(): cuboid.Scopes[]? where all the cells at once would be too many
---@field reached fun(): table<string, true> the dimensions whose portions would each read the same again

---@param read cuboid.Read
---@param query cuboid.Query
---@param measures cuboid.Measure[]
---@return cuboid.Leaves
function M.prepare(read, query, measures)
  local cube, roots, known = query.cube, {}, {}
  local held, can_sum_first = ascent.before(cube, query.fields), true
  for i, measure in ipairs(measures) do
    roots[i] = { name = measure.name, measure = measure }
    can_sum_first = can_sum_first and scales_sums(cube, measure, held, known)
  end
  held = cells.essential(can_sum_first and held or cube.leaves)
  local function cells_of(scopes)
    local memo = scopes == query.scopes and query.memo or nil
    local at_leaves = { cube = cube, scopes = scopes, fields = held, memo = memo, depth = query.depth }
    return { frame = evaluate.frame(read, at_leaves, roots, true), fields = held }
  end
  local leaves, whole = { reached = function() return reached(cube, measures) end }, nil
  function leaves.cells_of(portion)
    whole = whole or not portion and cells_of(query.scopes) or nil
    return portion and cells_of(portion) or whole
  end
  function leaves.portions() return not can_sum_first and portions.of_cells(query, leaves.reached) or nil end
  return leaves
end

return M
