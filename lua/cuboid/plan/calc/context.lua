---Where a formula is being evaluated: a query, and the means to ask others of the same kind.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local fields = require "cuboid.schema.field"
local formula = require "cuboid.formula"
local trees = require "cuboid.formula.tree"
local where = require "cuboid.plan.where"

local M = {}

M.VALUE = "\1term"

---@class cuboid.Context
---@field query cuboid.Query its fields are essential
---@field leaves fun(axis: cuboid.Axis): core.Selection? the formula's selected ones, unless they are the cube's
---@field value fun(query: cuboid.Query, tree: cuboid.Tree): core.Frame a frame of the query's fields and VALUE

---What a term gives the cells of a formula.
---@class cuboid.Term
---@field cells cuboid.Cells? where it has a value, by fields that those cells determine; nil if that could be anywhere
---@field columns string[]? those of its cells that hold values; by default, the one that it is named for
---@field attach (fun(frame: core.Frame): core.Frame)? adds its column; by default, by joining its cells

---@param held cuboid.Field[]
---@param axis cuboid.Axis
---@return cuboid.Field[] own
---@return cuboid.Field[] others
function M.split(held, axis)
  local own, others = {}, {}
  for _, field in ipairs(held) do
    table.insert(field.axis == axis and own or others, field)
  end
  return own, others
end

---@generic T
---@param list T[]
---@param ... T
---@return T[]
function M.plus(list, ...)
  local copy = table.move(list, 1, #list, 1, {})
  return table.move({ ... }, 1, select("#", ...), #list + 1, copy)
end

---The query with another scope for one dimension, and perhaps other fields.
---@param query cuboid.Query
---@param axis cuboid.Axis
---@param scope cuboid.Scope?
---@param held cuboid.Field[]?
---@return cuboid.Query
function M.moved(query, axis, scope, held)
  return {
    cube = query.cube,
    scopes = where.with(query.scopes, axis, scope),
    fields = held or query.fields,
    memo = query.memo,
    depth = query.depth,
  }
end

---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param level integer
---@return cuboid.Field
function M.level_field(cube, axis, level)
  return cube.field_named[axis.name .. "." .. axis.dimension.definition.levels[level].name]
end

---The level of the cell's member: that on the axes or else, with its id, that of the one member that `where` names.
---@param query cuboid.Query
---@param axis cuboid.Axis
---@return cuboid.Field?
---@return integer? id
---@return boolean? own
function M.member_of(query, axis)
  local found
  for _, field in ipairs(query.fields) do
    if field.axis == axis and not field.attribute then
      if found then
        check.fail(
          "a formula needs one member of %s in each cell, but %s and %s are in different hierarchies; show one",
          check.quote(axis.name),
          check.quote(found.name),
          check.quote(field.name)
        )
      end
      found = field
    end
  end
  if found then return found end
  local scope = query.scopes[axis]
  local id, own = where.coordinate(query.cube, scope)
  if scope and #scope.entries > 1 and #scope.selection == 0 then return nil end
  return id and M.level_field(query.cube, axis, (select(3, axis.dimension.outline:member(id)))), id, own
end

---The query without the attributes that follow from the member that `where` names. Other members have other values.
---@param query cuboid.Query
---@param axis cuboid.Axis
---@return cuboid.Query
function M.without_implied(query, axis)
  local level, id = M.member_of(query, axis)
  local held = {}
  for _, field in ipairs(query.fields) do
    held[#held + 1] = not (id and fields.determines(assert(level), field)) and field or nil
  end
  return #held < #query.fields and M.moved(query, axis, query.scopes[axis], held) or query
end

---@param frame core.Frame
---@param held cuboid.Field[]
---@param column string
---@return cuboid.Term
function M.term(frame, held, column)
  return { cells = { frame = cells.renamed(frame, held, M.VALUE, column), fields = held } }
end

---A term with no value anywhere.
---@param context cuboid.Context
---@param column string
---@return cuboid.Term
function M.nothing(context, column)
  local frame = core.frame(context.query.cube.engine, 0)
  local no_values = core.ids(context.query.cube.engine, column, {})
  return { cells = { frame = frame:with(column, no_values, column), fields = {} } }
end

---@param engine core.Engine
---@param frame core.Frame
---@param column string
---@param id integer?
---@return core.Frame frame with that id, or empty, in every row
function M.constant(engine, frame, column, id)
  return frame:compute(column, formula.compile(engine, id and trees.number(id) or { op = "nil" }, "a coordinate"))
end

---The groups of a level that have a selected leaf.
---@param query cuboid.Query
---@param field cuboid.Field
---@return integer[] ids
function M.selected(query, field)
  local axis = field.axis
  local leaves, scope = derived.leaves_at(axis.dimension, axis.grain), query.scopes[axis]
  return derived.grouping(field):groups(scope and leaves & scope.selection or leaves)
end

return M
