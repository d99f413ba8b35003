-- Where a formula is evaluated: { cube, groups = one for each dimension, at_leaves }, and the ways to move from there.
local groups = require "spec.plain.groups"
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local selection = require "spec.plain.selection"
local verdict = require "spec.plain.verdict"

local M = {}

---Remembers `make()` until the workspace changes.
function M.remembered(cube, owner, key, make)
  cube.memo[owner] = cube.memo[owner] or {}
  local memo = cube.memo[owner]
  if memo[key] == nil then memo[key] = make() end
  return memo[key]
end

local serial = 0

function M.key(place)
  local parts = {}
  for i, view in ipairs(place.cube.views) do
    local group = place.groups[view]
    if not group.serial then
      serial = serial + 1
      group.serial = serial
    end
    parts[i] = group.serial
  end
  return table.concat(parts, ",")
end

function M.moved(place, view, group)
  local moved = { cube = place.cube, groups = {}, at_leaves = place.at_leaves }
  for _, other in ipairs(place.cube.views) do
    moved.groups[other] = other == view and group or place.groups[other]
  end
  return moved
end

local function facts_by_member(cube, view)
  return M.remembered(cube, view, "facts", function()
    local index = {}
    for _, fact in ipairs(lists.filter(cube.stored, function(row) return next(row.values) end)) do
      index[fact.members[view]] = index[fact.members[view]] or {}
      table.insert(index[fact.members[view]], fact)
    end
    return index
  end)
end

function M.facts(place)
  local cube, found = place.cube, {}
  local index = facts_by_member(cube, cube.views[1])
  for _, member in ipairs(place.groups[cube.views[1]].members) do
    for _, fact in ipairs(index[member] or {}) do
      local is_inside = true
      for _, view in ipairs(cube.views) do
        is_inside = is_inside and place.groups[view].weights[fact.members[view]]
      end
      found[#found + 1] = is_inside and fact or nil
    end
  end
  return found
end

---A parent's own leaf counts only in a cube that has facts on it. A row of blanks is no fact.
function M.is_leaf(cube, view, member) return view.is_leaf[member] or facts_by_member(cube, view)[member] ~= nil end

function M.own_leaves(cube, view)
  return M.remembered(cube, view, "own leaves", function()
    local index = facts_by_member(cube, view)
    return lists.filter(view.members, function(member) return index[member] and not view.is_leaf[member] end)
  end)
end

---The group as a cube or a formula with these leaves sees it.
function M.signed_for(cube, view, group, leaves)
  return M.remembered(cube, leaves, group, function() return groups.signed_for(cube, view, group, leaves) end)
end

function M.leaves(cube, view)
  return M.remembered(cube, view, "leaves", function()
    return lists.set(lists.filter(view.members, function(member) return M.is_leaf(cube, view, member) end))
  end)
end

function M.leaf(cube, view, member)
  return M.remembered(cube, view, "leaf " .. member.age, function()
    local choice = { set = { [member] = true }, entries = 1, member = member, names_leaf = true, filters = true }
    return groups.of(cube, view, choice, {})[1]
  end)
end

---A member with all that is under it.
function M.whole(cube, view, member)
  if view.is_leaf[member] then return M.leaf(cube, view, member) end
  return M.remembered(cube, view, member, function()
    local choice = { set = selection.under(view, { member }), entries = 1, member = member, filters = true }
    return groups.of(cube, view, choice, {})[1]
  end)
end

function M.total(cube, view)
  local function make() return groups.of(cube, view, { set = view.has, entries = 0 }, {})[1] end
  return M.remembered(cube, view, "total", make)
end

---What one entry of `where` would select.
function M.selected(cube, field, chosen)
  return groups.of(cube, field.view, selection.choose(cube, { [field.name] = chosen })[field.view], {})[1]
end

function M.are_same(a, b)
  if not (a and b) then return a == b end
  local gap = number.to_double(number.subtract(a, b))
  return math.abs(gap.float) <= number.tolerance(gap)
end

---Reads a set of members that no request named. Plans can tell whether it is a leaf and which hierarchy it follows,
---and the manual says neither, so every reading must agree.
---@param read fun(group: table): table?
---@param member table? the cell's, where the set is that or a part of it
function M.read_set(cube, view, set, read, member)
  local members = lists.filter(view.members, function(each) return set[each] end)
  local key = ("set %p %s"):format(member, table.concat(lists.pluck(members, "age"), ","))
  local readings = M.remembered(cube, view, key, function()
    local found = {}
    for _, hierarchy in ipairs(view.dimension.hierarchies) do
      local group = groups.of(cube, view, { set = set, entries = 1, filters = true, member = member }, {})[1]
      group.hierarchy, found[#found + 1] = hierarchy, group
    end
    found[#found + 1] = #members == 1 and M.leaf(cube, view, members[1]) or nil
    return found
  end)
  local value = read(readings[1])
  for i = 2, #readings do
    if not M.are_same(value, read(readings[i])) then verdict.unsettled "how a plan sees a set that a formula made" end
  end
  return value
end

local function finest_field(view, fields)
  local function depth(field) return field.level and field.level.hierarchy.depth[field.level] or 0 end
  local finest = fields[1]
  for _, field in ipairs(fields) do
    if field.level == view.grain or finest.level ~= view.grain and depth(field) > depth(finest) then finest = field end
  end
  for _, field in ipairs(fields) do
    if finest.level ~= view.grain and field.level.hierarchy ~= finest.level.hierarchy then
      verdict.refuse "levels of two hierarchies are on the axes"
    end
  end
  return finest
end

---The member of the finest level on the axes, else the one that `where` names.
---@return table? member
---@return boolean? stands_in whether the cell is only the member's own leaf, or shows it at a level that it lacks
---@return table? level at which the cell is
function M.member_of(view, group)
  local choice, shown = group.choice, lists.filter(group.fields or {}, function(field) return not field.attribute end)
  if group.calculated then
    return nil
  elseif not choice then
    return group.members[1], not view.is_leaf[group.members[1]]
  elseif shown[1] then
    local field = finest_field(view, shown)
    return group.positions[field].member, group.positions[field].stands_in, field.level
  elseif not next(choice.set) then
    return nil
  elseif choice.member and choice.derived then
    verdict.unsettled "whether a member stays the coordinate beside a calculated one"
  end
  local member = choice.member
  return member, member and choice.names_leaf and not view.is_leaf[member], member and member.level
end

local function is_implied(view, attribute, level)
  local its_level = view.dimension.levels[attribute.level] or view.dimension.leaf_level
  if view.dimension.is_parent_child or not level then return false end
  local depth = level.hierarchy.depth
  return level == view.grain or its_level.hierarchy == level.hierarchy and depth[its_level] <= depth[level]
end

---Returns a function that reads another group, within the cell's values of the attributes that its member leaves open.
---@param read fun(place: table): table?
function M.reader_beside(place, view, read)
  local cell, level = place.groups[view], select(3, M.member_of(view, place.groups[view]))
  local open = lists.filter(
    cell.fields or {},
    function(field) return field.attribute and not is_implied(view, field.attribute, level) end
  )
  local function within(group)
    if view.dimension.is_parent_child then
      verdict.unsettled "the relatives of a member of a tree, beside an attribute"
    end
    for _, part in
      ipairs(
        M.remembered(place.cube, group, cell, function() return groups.of(place.cube, view, group.choice, open) end)
      )
    do
      local differing = lists.filter(
        open,
        function(field) return part.positions[field].key ~= cell.positions[field].key end
      )
      part.hierarchy = group.hierarchy
      if not differing[1] then return part end
    end
  end
  return function(group)
    if open[1] then group = within(group) end
    return group and read(M.moved(place, view, group))
  end
end

return M
