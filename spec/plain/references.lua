-- What a formula reads outside its own cell's measures: attributes, other coordinates and other cubes.
local lists = require "spec.plain.lists"
local outline = require "spec.plain.outline"
local places = require "spec.plain.places"
local selection = require "spec.plain.selection"
local verdict = require "spec.plain.verdict"
local views = require "spec.plain.view"

local M = {}

local function shared_value(field, members)
  local shared
  for _, member in ipairs(members) do
    local value = outline.attribute_of(field.view.dimension, field.attribute, member)
    if value == "" or shared and value ~= shared then return nil end
    shared = value
  end
  return shared
end

---@return string? text nil if it is blank, or not the same all through the cell
function M.attribute(place, tree)
  local field = views.field(place.cube, tree[2] .. "." .. tree[3])
  local view, group = field.view, place.groups[field.view]
  local members, shown = group.selected or group.members, group.positions[field]
  if shown then return shown.key ~= "" and shown.key or nil end
  local named = (view.dimension.is_parent_child or group.calculated) and places.member_of(view, group)
  if named then return shared_value(field, { named }) end
  if group.is_leaf and #members == 1 then return shared_value(field, members) end
  return shared_value(field, lists.filter(members, function(each) return places.is_leaf(place.cube, view, each) end))
end

local function is_known(field, name)
  if not field.attribute then return outline.fitting(field.view.dimension, name)[1] end
  return lists.filter(field.view.members, function(member) return shared_value(field, { member }) == name end)[1]
end

---@return table? group nil if a lookup names no member
local function coordinate_group(place, cube, field, tree)
  if tree[1] == "name" then return places.total(cube, field.view) end
  local name = tree[1] == "text" and tree[2] or M.attribute(place, tree)
  if tree[1] ~= "text" and not (name and is_known(field, name)) then return nil end
  return places.remembered(cube, field, name, function() return places.selected(cube, field, name) end)
end

---@param cube table the one whose dimensions the coordinates name
---@return table<table, table>? groups by view; nil if a lookup names no member
function M.coordinates(place, cube, coordinates)
  local fixed, is_lost = {}, false
  for _, coordinate in ipairs(coordinates) do
    local field = views.field(cube, coordinate.field)
    fixed[field.view] = coordinate_group(place, cube, field, coordinate.tree)
    is_lost = is_lost or not fixed[field.view]
  end
  return not is_lost and fixed or nil
end

local function real_leaves(view, members)
  return lists.filter(members, function(member) return view.is_leaf[member] end)
end

local function is_above_both(ours, theirs, member)
  return ours.has[member] and theirs.has[member] and not (ours.is_leaf[member] or theirs.is_leaf[member])
end

local function in_coarser(cube, ours, theirs, group)
  local function is_leaf(member) return places.is_leaf(cube, ours, member) end
  local set, is_cut = {}, false
  for _, leaf in ipairs(group.is_leaf and group.members or lists.filter(group.members, is_leaf)) do
    set[views.at_grain(theirs, leaf)] = true
  end
  for _, leaf in ipairs(real_leaves(ours, ours.members)) do
    is_cut = is_cut or set[views.at_grain(theirs, leaf)] and not group.weights[leaf]
  end
  if is_cut and next(set, next(set)) then verdict.refuse "the selection cuts across the other cube's leaves" end
  return set
end

local function check_tree(cube, tree)
  local owner = tree[1] == "at" and (tree[2][1] == "dotted" and cube.workspace.cubes[tree[2][2]] or cube)
  for _, coordinate in ipairs(owner and tree[3] or {}) do
    local kind, first, second = table.unpack(coordinate.tree)
    local names = kind == "dotted" and views.field(cube, first .. "." .. second).attribute.values or { first }
    for _, name in ipairs(kind ~= "name" and names or {}) do
      local field = views.field(owner, coordinate.field)
      local fitting = field.is_bare and outline.fitting(field.view.dimension, name) or {}
      if fitting[2] or fitting[1] and not field.view.has[fitting[1]] then
        verdict.unsettled "whether a coordinate that cannot be read is an error where no cell reads it"
      end
    end
  end
  for _, part in ipairs(tree) do
    if type(part) == "table" then check_tree(cube, part) end
  end
end

function M.check_coordinates(workspace)
  for _, cube in pairs(workspace.cubes) do
    check_tree(cube, lists.pluck(cube.calcs, "tree"))
  end
end

---The fields decide, not the members that happen to share a position, unless only one of their leaves is selected.
local function check_nesting(ours, theirs, group)
  local is_finer, touched = false, {}
  for _, field in ipairs(group.fields or {}) do
    local level = field.level or ours.dimension.levels[field.attribute.level] or ours.dimension.leaf_level
    local depth = level.hierarchy.depth
    if field.level and (level == ours.grain or depth[level] >= (depth[theirs.grain] or math.huge)) then return end
    is_finer = is_finer or not theirs.levels[level]
  end
  for _, leaf in ipairs(is_finer and real_leaves(ours, ours.members) or {}) do
    touched[views.at_grain(theirs, leaf)] = touched[views.at_grain(theirs, leaf)] or group.choice.set[leaf]
  end
  if is_finer and (group.choice.entries == 0 or next(touched, (next(touched)))) then
    verdict.refuse "the other cube's leaves do not nest in a field"
  end
end

---Calls `read` with the group of `theirs` that matches the cell.
local function read_matching(place, other, theirs, read)
  local ours = lists.filter(place.cube.views, function(view) return view.dimension == theirs.dimension end)[1]
  local group = place.groups[ours or verdict.refuse("%s is left unmatched", theirs.name)]
  if group.calculated then return read(group) end
  if ours.grain == theirs.grain then
    return read(places.signed_for(other, theirs, group, places.leaves(other, theirs)))
  end
  if not (ours.levels[theirs.grain] or theirs.levels[ours.grain]) then verdict.unsettled "grains that do not nest" end
  if ours.levels[theirs.grain] then check_nesting(ours, theirs, group) end
  local member, stands_in = table.unpack(verdict.try(function() return { places.member_of(ours, group) } end) or {})
  if theirs.levels[ours.grain] and ours.is_leaf[member] then return read(places.whole(other, theirs, member)) end
  local set = places.remembered(other, theirs, group, function()
    local found = ours.levels[theirs.grain] and in_coarser(place.cube, ours, theirs, group)
      or selection.under(theirs, real_leaves(ours, group.members))
    for _, each in ipairs(group.members) do
      found[each] = found[each] or is_above_both(ours, theirs, each) or nil
    end
    return found
  end)
  return places.read_set(other, theirs, set, read, not stands_in and theirs.has[member] and member or nil)
end

---@param fixed table<table, table> the groups that coordinates give
---@param read fun(place: table): table? reads the measure in the other cube
function M.in_other_cube(place, other, fixed, read)
  local function match(i, there)
    local view = other.views[i]
    if not view then return read(there) end
    local function go_on(group) return match(i + 1, places.moved(there, view, group)) end
    if fixed[view] then return go_on(fixed[view]) end
    return read_matching(place, other, view, go_on)
  end
  return match(1, { cube = other, groups = {} })
end

return M
