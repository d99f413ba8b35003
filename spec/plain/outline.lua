-- Members and hierarchies, whatever kind of dimension they belong to.
-- A member also stands for its own hidden leaf: a fact on a parent simply names the parent, and a walk that
-- visits a parent before its children meets that leaf first.
local lists = require "spec.plain.lists"
local rows = require "spec.plain.rows"
local verdict = require "spec.plain.verdict"

local M = {}

---The parent of every root.
M.TOP = { age = 0 }

function M.new(name, definition)
  local dimension = { name = name, definition = definition, hierarchies = {}, members = {}, born = 0, attributes = {} }
  for i, item in ipairs(lists.named(definition.attributes)) do
    dimension.attributes[i] = { name = item[1], from = item.from or item[1], level = item.level, values = {} }
  end
  return dimension
end

function M.add_member(dimension, key, level)
  dimension.born = dimension.born + 1
  local member = { key = key, level = level, age = dimension.born, parents = {}, attributes = {} }
  table.insert(dimension.members, member)
  return member
end

function M.set_attribute(member, attribute, value)
  local old = member.attributes[attribute]
  attribute.was_changed = attribute.was_changed or old ~= nil and old ~= value
  member.attributes[attribute] = value
  if not lists.set(attribute.values)[value] then table.insert(attribute.values, value) end
end

function M.holds(hierarchy, member) return member.parents[hierarchy] ~= nil end

function M.first_holder(dimension, member)
  return lists.filter(dimension.hierarchies, function(hierarchy) return M.holds(hierarchy, member) end)[1]
end

---From the root down to the member; empty if the hierarchy does not hold it.
function M.path(hierarchy, member)
  local path = {}
  while member.parents and member.parents[hierarchy] do
    table.insert(path, 1, member)
    member = member.parents[hierarchy]
  end
  return path
end

function M.children(hierarchy, member) return hierarchy.children[member] or {} end

---The member and everything under it, in member order.
function M.subtree(hierarchy, member, found)
  found = found or {}
  found[#found + 1] = member ~= M.TOP and member or nil
  for _, child in ipairs(M.children(hierarchy, member)) do
    M.subtree(hierarchy, child, found)
  end
  return found
end

---The member that shows `member`'s facts at a level: its ancestor there, or whichever member stands in.
function M.at_level(level, member)
  local hierarchy = level.hierarchy
  for _, ancestor in ipairs(M.path(hierarchy, member)) do
    if hierarchy.depth[ancestor.level] >= hierarchy.depth[level] then return ancestor end
  end
  return member
end

function M.attribute_of(dimension, attribute, member)
  if attribute.level then member = M.at_level(dimension.levels[attribute.level], member) end
  return member.attributes[attribute] or ""
end

local function compare_siblings(a, b)
  return a.sorts_as and b.sorts_as and rows.compare_cells(a.sorts_as, b.sorts_as) or 0
end

local function file_under(index, key, member)
  if key then
    index[key] = index[key] or {}
    table.insert(index[key], member)
  end
end

---Works out children, member order and names afresh. Call it after any change.
function M.arrange(dimension)
  dimension.by_key, dimension.by_label = {}, {}
  for _, member in ipairs(dimension.members) do
    file_under(dimension.by_key, member.key, member)
    file_under(dimension.by_label, member.label, member)
  end
  for _, hierarchy in ipairs(dimension.hierarchies) do
    hierarchy.children, hierarchy.rank = {}, {}
    for _, member in ipairs(dimension.members) do
      file_under(hierarchy.children, member.parents[hierarchy], member)
    end
    for parent, children in pairs(hierarchy.children) do
      hierarchy.children[parent] = lists.sorted(children, compare_siblings)
    end
    for rank, member in ipairs(lists.join(M.subtree(hierarchy, M.TOP), dimension.members)) do
      hierarchy.rank[member] = hierarchy.rank[member] or rank
    end
  end
end

local function has_path(dimension, member, names)
  local path = M.path(M.first_holder(dimension, member), member)
  for i, ancestor in ipairs(path) do
    if rows.text(names[i]) ~= ancestor.key and names[i] ~= ancestor.label then return false end
  end
  return #path == #names
end

local function has_ancestors(dimension, member, names)
  local path, found = M.path(M.first_holder(dimension, member), member), 1
  for _, ancestor in ipairs(lists.head(path, #path - 1)) do
    local is_named = rows.text(names[found]) == ancestor.key or names[found] == ancestor.label
    found = found + (found < #names and is_named and 1 or 0)
  end
  return found == #names
end

---Every member that a name fits. A name is a key, a label, { path = names } or { member = name }.
function M.fitting(dimension, name)
  if type(name) ~= "table" then
    return dimension.by_key[rows.text(name)] or dimension.by_label[rows.text(name)] or {}
  elseif name.member then
    return M.fitting(dimension, name.member)
  end
  local named = M.fitting(dimension, name.path[#name.path])
  local whole = lists.filter(named, function(member) return has_path(dimension, member, name.path) end)
  return whole[1] and whole or lists.filter(named, function(each) return has_ancestors(dimension, each, name.path) end)
end

function M.member(dimension, name)
  local members = M.fitting(dimension, name)
  return #members == 1 and members[1] or verdict.refuse("a name fits %d members of %s", #members, dimension.name)
end

return M
