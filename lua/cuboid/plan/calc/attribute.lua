---Attributes of a cell's member, as formulas read them.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local contexts = require "cuboid.plan.calc.context"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local formula = require "cuboid.formula"
local selections = require "cuboid.plan.selection"
local trees = require "cuboid.formula.tree"
local where = require "cuboid.plan.where"

local M = {}

local GREATEST = "\1greatest"

---For each position, the code of the value that all its selected leaves share.
---@param query cuboid.Query
---@param field cuboid.Field
---@param own cuboid.Field[]
---@param column string
---@return core.Frame
local function shared_values(query, field, own, column)
  local engine, axis = query.cube.engine, field.axis
  local leaves =
    where.leaves(query.cube, axis, query.scopes[axis]):frame(axis.name):rank(column, axis.name, derived.grouping(field))
  local extremes =
    { { name = column, column = column, reduce = "min" }, { name = GREATEST, column = column, reduce = "max" } }
  local frame = cells.frame_with(cells.group(engine, { frame = leaves, fields = { axis.leaf } }, own, extremes), own)
  return cells.renamed(
    frame:filter(formula.compile(engine, trees.of("==", column, GREATEST), "an attribute")),
    own,
    column,
    column
  )
end

---Adds the code of each cell's value.
---@param query cuboid.Query
---@param frame core.Frame
---@param field cuboid.Field
---@param column string
---@return core.Frame
function M.with_codes(query, frame, field, column)
  local axis, own = field.axis, contexts.split(query.fields, field.axis)
  local source = cells.source_of(own, field)
  for _, other in ipairs(own) do
    source = source or other.is_tree and other or nil
  end
  if source and source.attribute then return frame:with(column, frame, source.name) end
  if source then return frame:rank(column, source.name, derived.grouping(field)) end
  local named = axis.dimension.definition.kind == "parent_child" and select(2, contexts.member_of(query, axis))
  if named then
    return contexts.constant(query.cube.engine, frame, column, named):rank(column, column, derived.grouping(field))
  end
  return frame:join(shared_values(query, field, own, column), check.names(own), "left")
end

---@param field cuboid.Field
---@param text string
---@return string[] by code + 1
local function matches(field, text)
  local outline, texts = field.axis.dimension.outline, {}
  local found, wanted = pcall(outline.find_value, outline, field.attribute, text)
  local has_twin, twin = pcall(outline.find_value, outline, field.attribute, core.twin(text))
  if has_twin and not found then
    found, wanted = true, twin
  end
  if not found and field.axis.dimension.definition.kind ~= "from_facts" then
    core.fail((tostring(wanted):gsub("^.-:%d+: ", "", 1)))
  end
  for code = 0, #derived.grouping(field) - 1 do
    texts[code + 1] = outline:value(field.attribute, code) == "" and "" or code == wanted and "1" or "0"
  end
  return texts
end

---@param context cuboid.Context
---@param node cuboid.Tree
---@param column string
---@return cuboid.Term
function M.term(context, node, column)
  local texts = node.text and matches(node.field, node.text) or selections.numeric_texts(node.field)
  return {
    attach = function(frame)
      return M.with_codes(context.query, frame, node.field, column):lookup(column, column, texts)
    end,
  }
end

return M
