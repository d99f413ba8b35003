---Values at other coordinates, and in other cubes.
local attributes = require "cuboid.plan.calc.attribute"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local contexts = require "cuboid.plan.calc.context"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local fields = require "cuboid.schema.field"
local reach = require "cuboid.plan.calc.reach"
local views = require "cuboid.plan.view"
local where = require "cuboid.plan.where"

local M = {}

local VALUE = contexts.VALUE

---A query of the cube that is read, and which of our fields each of its own stands for.
---@class cuboid.Match
---@field query cuboid.Query
---@field ours cuboid.Field[]

---Our field at the grain of a coarser cube.
---@param cube cuboid.Cube
---@param ours cuboid.Axis
---@param theirs cuboid.Axis
---@return cuboid.Field? nil unless theirs is coarser
function M.coarser_field(cube, ours, theirs)
  local is_coarser = theirs.grain ~= ours.grain and fields.is_above(ours.dimension.definition, theirs.grain, ours.grain)
  return is_coarser and contexts.level_field(cube, ours, theirs.grain) or nil
end

---@param other cuboid.Cube
---@param theirs cuboid.Axis
---@param field cuboid.Field
---@return cuboid.Field
local function counterpart(other, theirs, field)
  if field == field.axis.leaf and field.axis.grain == theirs.grain then return theirs.leaf end
  return field.attribute and other.field_named[field.name] or contexts.level_field(other, theirs, field.level)
end

---@param query cuboid.Query
---@param match cuboid.Match
---@param theirs cuboid.Axis
---@param what string
local function fail_unmatched(query, match, theirs, what)
  local grain = check.quote(contexts.level_field(match.query.cube, theirs, theirs.grain).name)
  check.fail(
    "a formula of %s reads %s, which holds its facts by %s and so cannot tell %s; use that level",
    query.cube.title,
    match.query.cube.title,
    grain,
    what
  )
end

---@param query cuboid.Query
---@param match cuboid.Match
---@param ours cuboid.Axis
---@param theirs cuboid.Axis
---@param within_leaf boolean each cell lies within one of their leaves
---@return cuboid.Scope?
local function their_scope(query, match, ours, theirs, within_leaf)
  local scope, outline = query.scopes[ours], ours.dimension.outline
  if not scope then return nil end
  local grouping, selection = derived.grouping(theirs.leaf), scope.selection
  local id, own = where.coordinate(query.cube, scope)
  local is_finer = fields.is_above(ours.dimension.definition, ours.grain, theirs.grain)
  if not is_finer and not grouping:respects(selection) then
    local selected = own and selection or where.leaves(query.cube, ours, scope)
    local touched = grouping:groups(selected)
    selection = outline:under(touched, theirs.grain)
    local is_whole = #((selection & derived.leaves_at(ours.dimension, ours.grain)) - selected) == 0
    if not (within_leaf or is_whole or #touched <= 1) then
      fail_unmatched(query, match, theirs, "the parts that are selected")
    end
    selection = selection | scope.selection & derived.parents_at(ours.dimension, theirs.grain)
    id, own = id and touched[1], nil
  end
  local translated = where.of_members(theirs, selection, id, own)
  if #scope.entries > 1 then translated.entries[2] = translated.entries[1] end
  translated.virtual, translated.real, translated.first_row = scope.virtual, scope.real, scope.first_row
  return translated
end

---@param query cuboid.Query
---@param ours cuboid.Axis
---@param theirs cuboid.Axis
---@return boolean whether all that the query selects lies within one of their leaves
local function selects_one_leaf(query, ours, theirs)
  local scope = query.scopes[ours]
  return scope ~= nil and #derived.grouping(theirs.leaf):groups(where.leaves(query.cube, ours, scope)) <= 1
end

---@param query cuboid.Query
---@param match cuboid.Match
---@param theirs cuboid.Axis
local function match_axis(query, match, theirs)
  local other, ours = match.query.cube, query.cube.axes[check.index_of(query.cube.axes, theirs.name)]
  local own, coarser, within_leaf = contexts.split(query.fields, ours), M.coarser_field(query.cube, ours, theirs), false
  for _, field in ipairs(coarser and own or {}) do
    within_leaf = within_leaf or fields.determines(field, assert(coarser))
  end
  -- A cell inside one of their leaves reads that leaf, whatever other fields divide it further.
  for _, field in ipairs(within_leaf and { coarser } or own) do
    local their_field = other == query.cube and field
      or within_leaf and theirs.leaf
      or counterpart(other, theirs, field)
    if fields.is_within_grain(their_field) then
      table.insert(match.ours, field)
      table.insert(match.query.fields, their_field)
    elseif not selects_one_leaf(query, ours, theirs) then
      fail_unmatched(query, match, theirs, check.quote(field.name))
    end
  end
  local scope = other == query.cube and query.scopes[ours] or their_scope(query, match, ours, theirs, within_leaf)
  match.query.scopes = where.with(match.query.scopes, theirs, scope)
end

---@param query cuboid.Query
---@param node cuboid.Tree
---@return cuboid.Match
local function match_of(query, node)
  local other = views.in_scenario(node.cube, query.cube.scenario)
  local match = {
    ours = {},
    query = {
      cube = other,
      scopes = where.resolve(other, node.where),
      fields = {},
      memo = query.memo,
      depth = query.depth,
    },
  }
  for _, theirs in ipairs(other.axes) do
    if reach.matched(node, theirs.name) then match_axis(query, match, theirs) end
  end
  return match
end

---The member that each value of an attribute names, and those members by the field that shows them.
---@param cube cuboid.Cube
---@param lookup { field: cuboid.Field, by: cuboid.Field }
---@return string[] ids as text, by code + 1
---@return { field: cuboid.Field, ids: integer[] }[]
local function members_named_by(cube, lookup)
  local axis, texts, shown = lookup.field.axis, {}, {}
  local outline, level =
    axis.dimension.outline, not (lookup.field.is_bare or lookup.field.is_tree) and lookup.field.level or nil
  for place, value in ipairs(derived.values_held(lookup.by)) do
    local name = outline:has(value, level) and value or core.twin(value)
    local id = name ~= "" and outline:has(name, level) and outline:find(name, level)
    local field = id and contexts.level_field(cube, axis, (select(3, outline:member(id))))
    texts[place] = tostring(id or "")
    if field and not shown[field] then
      shown[#shown + 1] = { field = fields.named(cube, field.name), ids = {} }
      shown[field] = shown[#shown]
    end
    if field then table.insert(shown[field].ids, id) end
  end
  return texts, shown
end

---Likewise where the coordinate is an attribute: the code of the same value there.
---@param lookup { field: cuboid.Field, by: cuboid.Field }
---@return string[] codes as text, by code + 1
---@return { field: cuboid.Field, ids: nil }[]
local function values_named_by(lookup)
  local theirs, ours, codes, texts = lookup.field, lookup.by, {}, {}
  for code = 0, #derived.grouping(theirs) - 1 do
    codes[theirs.axis.dimension.outline:value(theirs.attribute, code)] = code
  end
  for code = 0, #derived.grouping(ours) - 1 do
    local value = ours.axis.dimension.outline:value(ours.attribute, code)
    texts[code + 1] = tostring(value ~= "" and (codes[value] or codes[core.twin(value)]) or "")
  end
  return texts, { { field = theirs } }
end

---@param context cuboid.Context
---@param node cuboid.Tree
---@param column string
---@return cuboid.Term
function M.term(context, node, column)
  local query, match = context.query, match_of(context.query, node)
  local names, texts, choices = check.names(match.ours), {}, { match.query }
  for i, lookup in ipairs(node.lookups) do
    local shown, longer
    if lookup.field.attribute then
      texts[i], shown = values_named_by(lookup)
    else
      texts[i], shown = members_named_by(node.cube, lookup)
    end
    names[#names + 1], longer = column .. "\1" .. i, {}
    for _, choice in ipairs(choices) do
      for _, part in ipairs(shown) do
        local axis = part.field.axis
        local scope = part.ids and where.of_members(axis, axis.dimension.outline:under(part.ids))
        longer[#longer + 1] = contexts.moved(
          choice,
          axis,
          not part.field.is_tree and scope or nil,
          contexts.plus(choice.fields, part.field)
        )
      end
    end
    choices = longer
  end
  if #choices == 0 then return contexts.nothing(context, column) end

  local parts, renamed = {}, contexts.plus(names, column)
  for i, choice in ipairs(choices) do
    parts[i] = context.value(choice, node[1]):project(contexts.plus(check.names(choice.fields), VALUE), renamed)
  end
  local found = core.concat(query.cube.engine, parts)
  if #node.lookups == 0 then return { cells = { frame = found, fields = match.ours } } end
  return {
    attach = function(frame)
      frame = cells.frame_with({ frame = frame, fields = query.fields }, match.ours)
      for i, lookup in ipairs(node.lookups) do
        local key = names[#match.ours + i]
        frame = attributes.with_codes(query, frame, lookup.by, key):lookup(key, key, texts[i])
      end
      return frame:join(found, names, "left")
    end,
  }
end

return M
