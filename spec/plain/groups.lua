-- A group is what one cell sees of one dimension: { positions, members, weights, is_leaf }.
-- `members` are those whose own facts count, in member order, and `weights` their signs on the way up.
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local outline = require "spec.plain.outline"
local selection = require "spec.plain.selection"
local views = require "spec.plain.view"

local M = {}

---Such a member shows only its own facts at the field's level.
local function stands_in_from_above(field, member)
  local depth = field.level and field.level.hierarchy.depth
  return depth and (depth[member.level] or 0) < depth[field.level]
end

---Splits the selected members by their positions in `fields`. With no fields there is always one group.
local function split(view, choice, fields)
  local groups, by_ranks = {}, {}
  for _, member in ipairs(selection.members(view, choice)) do
    local positions, ranks, is_leaf = {}, "", choice.names_leaf
    for _, field in ipairs(fields) do
      local position = views.position(field, member)
      positions[field], ranks = position, ranks .. "," .. position.rank
      is_leaf = is_leaf or view.is_leaf[position.member] or stands_in_from_above(field, member)
    end
    if not by_ranks[ranks] then
      by_ranks[ranks] = { positions = positions, members = {}, weights = {}, is_leaf = is_leaf }
      table.insert(groups, by_ranks[ranks])
    end
    table.insert(by_ranks[ranks].members, member)
    by_ranks[ranks].weights[member] = number.ONE
  end
  return #fields == 0 and #groups == 0 and { { positions = {}, members = {}, weights = {} } } or groups
end

---The product of the signs from `member` up to, but not including, `anchor`. Nil if it is left out on the way.
local function weight_in(view, anchor, member)
  local weight = number.ONE
  while member ~= anchor do
    if member == outline.TOP or number.is_zero(member.sign) then return nil end
    weight, member = number.multiply(weight, member.sign), member.parents[view.hierarchy]
  end
  return weight
end

local function signed_group(view, anchor, selected, positions, is_leaf)
  local weights = {}
  local members = lists.filter(selected, function(member)
    weights[member] = weight_in(view, anchor, member)
    return weights[member]
  end)
  return { positions = positions, selected = selected, members = members, weights = weights, is_leaf = is_leaf }
end

local function common_ancestor(view, members, leaves)
  local shared
  for _, member in ipairs(members) do
    if leaves[member] then
      local path = outline.path(view.hierarchy, member)
      local on_path = lists.set(path)
      shared = lists.filter(shared or path, function(ancestor) return on_path[ancestor] end)
    end
  end
  return shared and shared[#shared] or outline.TOP
end

local function leaves_of(cube, view)
  local leaves = lists.with(view.is_leaf)
  for _, fact in ipairs(cube.stored) do
    leaves[fact.members[view]] = leaves[fact.members[view]] or next(fact.values) ~= nil
  end
  return leaves
end

---A row for each member from the anchor down, over those of a part that lie under it.
local function rows_of(view, choice, field, anchor, part)
  local groups, is_in_part = {}, lists.set(part.members)
  for _, shown in ipairs(outline.subtree(view.hierarchy, anchor)) do
    local below = lists.filter(outline.subtree(view.hierarchy, shown), function(member) return is_in_part[member] end)
    if #below > 0 then
      local positions = lists.with(part.positions, field, views.position(field, shown))
      groups[#groups + 1] = signed_group(view, shown, below, positions, choice.names_leaf or view.is_leaf[shown])
    end
  end
  return groups
end

local function parent_child_groups(view, choice, fields, leaves)
  local attributes = lists.filter(fields, function(field) return field.attribute end)
  local tree = lists.filter(fields, function(field) return not field.attribute end)[1]
  local anchor = choice.entries == 1 and choice.member
    or choice.filters and common_ancestor(view, selection.members(view, choice), tree and choice.shown_leaves or leaves)
    or outline.TOP
  local groups = {}
  for _, part in ipairs(split(view, choice, attributes)) do
    local top = attributes[1] and not tree and common_ancestor(view, part.members, leaves) or anchor
    local found = tree and rows_of(view, choice, tree, top, part)
      or { signed_group(view, top, part.members, part.positions, choice.names_leaf) }
    table.move(found, 1, #found, #groups + 1, groups)
  end
  return groups
end

---The hierarchy of the last level asked for, else of the one member that `where` names, else of the cube's leaves.
local function hierarchy_asked(view, choice, fields)
  local hierarchy = choice.member and outline.first_holder(view.dimension, choice.member) or view.hierarchy
  for _, field in ipairs(fields) do
    hierarchy = field.level and field.level.hierarchy or hierarchy
  end
  return hierarchy
end

---@param fields table[] those on the axes that belong to this dimension
---@param leaves table? those whose common ancestor a filter is signed up to; by default, the cube's
function M.of(cube, view, choice, fields, leaves)
  local groups = view.dimension.is_parent_child
      and parent_child_groups(view, choice, fields, leaves or leaves_of(cube, view))
    or split(view, choice, fields)
  for id, group in ipairs(groups) do
    group.id, group.hierarchy = id, hierarchy_asked(view, choice, fields)
    group.choice, group.fields, group.view, group.place = choice, fields, view, id
  end
  return groups
end

---The same cell of a tree, for a measure or a cube that has other leaves. A member that is shown has no signs above it.
function M.signed_for(cube, view, group, leaves)
  local choice = view.dimension.is_parent_child and group.choice
  if not choice then return group end
  local is_shown = lists.filter(group.fields, function(field) return not field.attribute end)[1]
  if is_shown or not group.fields[1] and choice.entries == 1 and choice.member then return group end
  return M.of(cube, group.view, group.choice, group.fields, leaves)[group.place]
end

return M
