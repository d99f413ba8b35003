-- Turns a `where` into the set of members whose own facts it sees, for each dimension.
-- Selections are plain data: { path = names }, { own = name }, { member = name } and { all = true } stand for the
-- API's objects, and { accepts = keys } for a predicate that is true of those keys.
local lists = require "spec.plain.lists"
local outline = require "spec.plain.outline"
local rows = require "spec.plain.rows"
local verdict = require "spec.plain.verdict"
local views = require "spec.plain.view"

local M = {}

local function those(view, test) return lists.set(lists.filter(view.members, test)) end

local function is_name(selection) return type(selection) ~= "table" or selection.path or selection.member end

local function members_named(field, name)
  local view = field.view
  local members = lists.filter(
    outline.fitting(view.dimension, name),
    function(member) return view.has[member] and (field.is_bare or member.level == field.level) end
  )
  if #members == 0 or #members > 1 and field.is_bare then
    verdict.refuse("a name fits %d members of %s", #members, field.name)
  end
  return members
end

function M.under(view, members)
  local found = {}
  for _, member in ipairs(members) do
    outline.subtree(outline.first_holder(view.dimension, member), member, found)
  end
  found = lists.set(found)
  return those(view, function(member) return found[member] end)
end

local function with_key(field, keys)
  return those(field.view, function(member) return keys[views.position(field, member).key] end)
end

local function with_value(field, value)
  local set = with_key(field, { [rows.text(value)] = true })
  if not next(set) or value == "" and not lists.set(field.attribute.values)[""] then
    verdict.unsettled "whether a value that no leaf has can be named"
  end
  return set
end

local function value_range(field, range)
  local all_numbers, rank = true, {}
  for i, value in ipairs(field.attribute.values) do
    all_numbers, rank[value] = all_numbers and tonumber(value), i
  end
  if range.from == "" or range.to == "" then verdict.unsettled "a range that ends at a blank" end
  local function place(value) return value and (all_numbers and tonumber(value) or rank[rows.text(value)]) end
  local first, last = place(range.from) or -math.huge, place(range.to) or math.huge
  if first > last then verdict.refuse "the range ends before it starts" end
  return those(field.view, function(member)
    local position = views.position(field, member)
    if position.is_unordered and (rank[""] or not all_numbers and field.attribute.was_changed) then
      verdict.unsettled "the place of a blank or changed value in a range"
    end
    return position.key ~= "" and first <= place(position.key) and place(position.key) <= last
  end)
end

local function end_of_range(field, name)
  local members = name and members_named(field, name) or {}
  return members[2] and verdict.unsettled "a range from a key that several members have" or members[1]
end

local function member_range(field, range)
  local view = field.view
  local from, to = end_of_range(field, range.from), end_of_range(field, range.to)
  local hierarchy = not field.is_bare and field.level and field.level.hierarchy
    or lists.filter(
      view.dimension.hierarchies,
      function(each) return outline.holds(each, from or to) and outline.holds(each, to or from) end
    )[1]
    or verdict.refuse "the ends of a range are in different hierarchies"
  local rank, last_subtree = hierarchy.rank, to and outline.subtree(hierarchy, to)
  local first, last = from and rank[from] or 0, to and rank[last_subtree[#last_subtree]] or math.huge
  if first > last then verdict.refuse "the range ends before it starts" end
  return those(view, function(member)
    if not to and not outline.holds(hierarchy, member) and (member.had_facts or view.is_leaf[member]) then
      verdict.unsettled "whether an open range takes in members of other hierarchies"
    end
    return outline.holds(hierarchy, member) and first <= rank[member] and rank[member] <= last
  end)
end

---A predicate is not asked about a parent that has no facts yet. Only a load, which may bring some, can tell.
local function accepted(field, keys)
  local view, is_asked = field.view, {}
  local function ask(member) is_asked[views.position(field, member).rank] = true end
  for _, member in ipairs(view.members) do
    if view.is_leaf[member] then ask(member) end
  end
  for _, cube in pairs(view.dimension.workspace.cubes) do
    for _, fact in ipairs(cube.kept or cube.stored) do
      for theirs, member in pairs(next(fact.values) and fact.members or {}) do
        if theirs.dimension == view.dimension and not theirs.is_leaf[member] and view.has[member] then ask(member) end
      end
    end
  end
  local with_keys = with_key(field, keys)
  return those(view, function(member) return with_keys[member] and is_asked[views.position(field, member).rank] end)
end

local function resolve(field, selection, is_for_load)
  local view = field.view
  if is_name(selection) then
    return field.attribute and with_value(field, selection) or M.under(view, members_named(field, selection))
  elseif selection.own then
    return lists.set(members_named(field, selection.own))
  elseif selection.all then
    return lists.set(view.members)
  elseif selection.accepts then
    return (is_for_load and accepted or with_key)(field, lists.set(selection.accepts))
  elseif selection.from or selection.to then
    return (field.attribute and value_range or member_range)(field, selection)
  elseif selection.except then
    local excluded = resolve(field, selection.except, is_for_load)
    return those(view, function(member) return not excluded[member] end)
  end
  local union = {}
  for _, part in ipairs(selection) do
    for member in pairs(resolve(field, part, is_for_load)) do
      union[member] = true
    end
  end
  return union
end

---Notes what one entry of `where` says beyond its set: the members that it names, if it is a single name.
local function note_names(choice, field, selection)
  while type(selection) == "table" and #selection == 1 do
    selection = selection[1]
  end
  if not field.attribute and (is_name(selection) or selection.own) then
    local is_own = not is_name(selection)
    table.insert(
      choice.names,
      { members = members_named(field, is_own and selection.own or selection), is_own = is_own }
    )
  end
  choice.filters = choice.filters or is_name(selection) or not selection.all
end

---Of the members that fit a name, the only one that the other entries leave anything of, if they leave it whole.
local function left_whole(view, name, kept)
  local left = lists.filter(name.members, function(member)
    local under = M.under(view, { member })
    return next(those(view, function(each) return kept[each] and under[each] end))
  end)
  if name.is_own or not next(kept) then left = name.members end
  if #left ~= 1 then return nil end
  for member in pairs(not name.is_own and next(kept) and M.under(view, left) or {}) do
    if view.is_leaf[member] and not kept[member] then return nil end
  end
  return left[1]
end

---The cell's member is the smallest of those that the entries name.
local function settle_member(choice, view)
  local least = math.huge
  choice.member, choice.names_leaf = nil, nil
  for _, name in ipairs(choice.names) do
    local member = left_whole(view, name, choice.by_levels)
    local size = member
      and (name.is_own and 0 or #outline.subtree(outline.first_holder(view.dimension, member), member))
    if size and size < least then
      least, choice.member, choice.names_leaf = size, member, name.is_own or view.is_leaf[member]
    end
  end
end

local function narrow(choice, field, selection, is_for_load)
  local set, before = resolve(field, selection, is_for_load), choice.set
  choice.entries = choice.entries + 1
  choice.set = those(field.view, function(member) return before[member] and set[member] end)
  note_names(choice, field, selection)
  if field.attribute then return end
  local named_before = choice.by_levels or field.view.has
  choice.by_levels = those(field.view, function(member) return named_before[member] and set[member] end)
  settle_member(choice, field.view)
end

---@return table<table, { set: table, entries: integer, filters: boolean?, member: table?, names_leaf: boolean? }>
function M.choose(cube, where, is_for_load)
  local choices = {}
  for _, view in ipairs(cube.views) do
    choices[view] = { set = lists.set(view.members), entries = 0, names = {} }
  end
  for _, name in ipairs(lists.sorted_keys(where or {})) do
    local field = views.field(cube, name)
    narrow(choices[field.view], field, where[name], is_for_load)
  end
  return choices
end

---As `choose`, but a dimension that neither `where` nor the axes mention is at its default member.
function M.choose_with_defaults(cube, where, fields)
  local choices, on_axes = M.choose(cube, where), lists.set(lists.pluck(fields, "view"))
  for _, view in ipairs(cube.views) do
    local default = view.dimension.definition.default
    if default and choices[view].entries == 0 and not on_axes[view] then
      narrow(choices[view], view.fields[1], default)
    end
  end
  return choices
end

function M.members(view, choice)
  return lists.filter(view.members, function(member) return choice.set[member] end)
end

function M.sees(cube, choices, fact)
  for _, view in ipairs(cube.views) do
    if not choices[view].set[fact.members[view]] then return false end
  end
  return true
end

return M
