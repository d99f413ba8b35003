---A formula's leaves. A parent's own leaf is one if the cube has facts on it, or another that the formula reads there.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local contexts = require "cuboid.plan.calc.context"
local derived = require "cuboid.plan.derived"
local views = require "cuboid.plan.view"
local where = require "cuboid.plan.where"

local M = {}

---@param node cuboid.Tree a reference to other coordinates, or to another cube
---@param name string of a dimension
---@return cuboid.Axis? theirs nil where that cube lacks it, or the reference gives it a coordinate
function M.matched(node, name)
  for field in pairs(node.where) do
    if node.cube.field_named[field].axis.name == name then return nil end
  end
  return not check.index_of(node.lookups, name) and node.cube.axes[check.index_of(node.cube.axes, name)] or nil
end

---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param nodes cuboid.Tree[]
---@return cuboid.Tree[] references to other cubes that could bring own leaves, as they are read at the cell's member
local function references_in(cube, axis, nodes)
  local references, seen = {}, {}
  local function visit(node)
    if seen[node] or node.op == "at" and not M.matched(node, axis.name) then return end
    seen[node] = true
    if node.op == "at" and node.cube.base ~= cube.base then return table.insert(references, node) end
    local formula = node.op == "measure" and cube.measure_named[node.name].formula
      or node.op == "equation" and node.equation.tree
      or node.recurrence and node.recurrence[1].formula
    for _, operand in ipairs(formula and { formula } or node) do
      visit(operand)
    end
  end
  for _, node in ipairs(#derived.parents_at(axis.dimension, axis.grain) > 0 and nodes or {}) do
    visit(node)
  end
  return references
end

---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param scope cuboid.Scope?
---@param nodes cuboid.Tree[]
---@param known table<cuboid.Tree, core.Selection> the own leaves that each reference brings
---@return core.Selection
local function leaves_of(cube, axis, scope, nodes, known)
  local leaves = where.leaves(cube, axis, scope)
  for _, node in ipairs(references_in(cube, axis, nodes)) do
    local theirs = assert(M.matched(node, axis.name))
    known[node] = known[node]
      or leaves_of(views.in_scenario(node.cube, cube.scenario), theirs, scope, { node[1] }, known)
        & derived.parents_at(axis.dimension, theirs.grain)
    leaves = leaves | known[node] & derived.parents_at(axis.dimension, axis.grain)
  end
  return leaves
end

---@param query cuboid.Query
---@param axis cuboid.Axis
---@param nodes cuboid.Tree[]
---@return core.Selection leaves of any of these formulas, that the query selects
function M.leaves(query, axis, nodes) return leaves_of(query.cube, axis, query.scopes[axis], nodes, {}) end

---@param query cuboid.Query
---@param axis cuboid.Axis
---@param nodes cuboid.Tree[]
---@return core.Selection leaves those too that the formula which reads these has
function M.to_fill(query, axis, nodes)
  local leaves, lent = M.leaves(query, axis, nodes), query.lent_leaves and query.lent_leaves[axis.name]
  local scope = lent and query.scopes[axis]
  return lent and leaves | (scope and lent & scope.selection or lent) or leaves
end

---@param query cuboid.Query
---@param axis cuboid.Axis
---@param nodes cuboid.Tree[]
---@return core.Selection? leaves those of `to_fill`; nil where they can only be the cube's
function M.beyond_cube(query, axis, nodes)
  local may_differ = query.lent_leaves or references_in(query.cube, axis, nodes)[1]
  return may_differ and M.to_fill(query, axis, nodes) or nil
end

---A formula at totals that gives empty cells a value has one on any own leaf, as `get` shows. So it is told those of
---the formula that reads it.
---@param reader cuboid.Query
---@param nodes cuboid.Tree[] all that the reader reads
---@param query cuboid.Query
---@param moved cuboid.Axis? the dimension along which it is read at other members
---@return table<string, core.Selection>? by dimension
function M.lent(reader, nodes, query, moved)
  local lent = {}
  for _, field in ipairs(query.fields) do
    local axis = reader.cube.axes[check.index_of(reader.cube.axes, field.axis.name)]
    local parents = axis and axis ~= moved and derived.parents_at(axis.dimension, axis.grain)
    local may_differ = query.cube ~= reader.cube or reader.lent_leaves
    if parents and #parents > 0 and (may_differ or references_in(reader.cube, axis, nodes)[1]) then
      parents = parents & M.to_fill(reader, axis, nodes) & derived.parents_at(axis.dimension, field.axis.grain)
      lent[axis.name] = #parents > 0 and parents or nil
    end
  end
  return next(lent) and lent
end

---@param measures cuboid.Measure[]
---@return cuboid.Tree[]
function M.formulas_of(measures)
  local formulas = {}
  for _, measure in ipairs(measures) do
    formulas[#formulas + 1] = measure.formula
  end
  return formulas
end

---@param query cuboid.Query
---@param measures cuboid.Measure[] calculated at the leaves
---@return boolean whether their leaves in a tree may have another common ancestor than the cube's
function M.changes_signs(query, measures)
  for _, axis in ipairs(query.cube.axes.have_trees and query.cube.axes or {}) do
    local scope, formulas = query.scopes[axis], M.formulas_of(measures)
    if
      axis.dimension.definition.kind == "parent_child"
      and (scope or #contexts.split(query.fields, axis) > 0)
      and references_in(query.cube, axis, formulas)[1]
      and #M.leaves(query, axis, formulas) > #where.leaves(query.cube, axis, scope)
    then
      return true
    end
  end
  return false
end

---@param query cuboid.Query
---@param nodes cuboid.Tree[]
---@param frame core.Frame
---@return cuboid.Axis[]? those in which some of its cells are on an own leaf that the cube has no facts on
function M.foreign_axes(query, nodes, frame)
  local axes = {}
  for _, axis in ipairs(query.cube.axes) do
    local field = cells.source_of(query.fields, axis.leaf)
    local parents = field
      and (query.lent_leaves or references_in(query.cube, axis, nodes)[1])
      and frame:members(field.name, axis.dimension.outline) & derived.parents_at(axis.dimension, axis.grain)
    if parents and #parents > 0 and #(parents - where.leaves(query.cube, axis, query.scopes[axis])) > 0 then
      axes[#axes + 1] = axis
    end
  end
  return axes[1] and axes
end

---A formula that fills empty cells must not get a leaf from one that is only asked for beside it.
---@param query cuboid.Query at the leaves
---@param axes cuboid.Axis[]
---@param roots cuboid.Root[]
---@return cuboid.Root[][]? kinds each with the same leaves in those dimensions; nil where there is only one
function M.kinds(query, axes, roots)
  local kinds = {}
  for _, root in ipairs(roots) do
    local key = ""
    for _, axis in ipairs(axes) do
      key = key .. M.leaves(query, axis, { root.measure and root.measure.formula or root.tree }):fingerprint()
    end
    if not kinds[key] then
      kinds[key] = {}
      kinds[#kinds + 1] = kinds[key]
    end
    table.insert(kinds[key], root)
  end
  return kinds[2] and kinds
end

return M
