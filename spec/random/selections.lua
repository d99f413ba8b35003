-- Random names, selections and `where` tables, in the data form that spec/plain/selection.lua describes.
local lists = require "spec.plain.lists"
local outline = require "spec.plain.outline"
local views = require "spec.plain.view"

local M = {}

---Keys that look like whole numbers are sometimes given as Lua numbers.
function M.spelled(dice, key)
  return key:match "^[1-9]%d*$" and dice:chance(50) and tonumber(key) + dice:pick { 0, 0.0 } or key
end

function M.exact_name(dice, field, member)
  local dimension = field.view.dimension
  local name
  if #dimension.by_key[member.key] > 1 or dice:chance(10) then
    name = { path = lists.pluck(outline.path(outline.first_holder(dimension, member), member), "key") }
  elseif member.label and dice:chance(25) then
    name = member.label
  end
  name = name or M.spelled(dice, member.key)
  return dice:chance(5) and { member = name, of = dimension.name } or name
end

local function members_of(field)
  return lists.filter(field.view.members, function(member) return field.is_bare or member.level == field.level end)
end

---Upper members are few, so a fair pick would seldom find one.
local function some_member(dice, field)
  local member = dice:pick(members_of(field))
  if member and field.is_bare and dice:chance(50) then
    return dice:pick(outline.path(outline.first_holder(field.view.dimension, member), member))
  end
  return member
end

function M.value(dice, field)
  local member = dice:pick(lists.filter(field.view.members, function(member) return field.view.is_leaf[member] end))
  return views.position(field, member).key
end

local function some_name(dice, field)
  if field.attribute then return M.spelled(dice, M.value(dice, field)) end
  local member = some_member(dice, field)
  return not field.is_bare and dice:chance(70) and member.key or M.exact_name(dice, field, member)
end

local function range(dice, field)
  local ends
  if field.attribute then
    ends = { some_name(dice, field), some_name(dice, field) }
  else
    local first, last = some_member(dice, field), some_member(dice, field)
    local rank = outline.first_holder(field.view.dimension, first).rank
    if rank[first] > rank[last] then
      first, last = last, first
    end
    ends = { M.exact_name(dice, field, first), M.exact_name(dice, field, last) }
  end
  local open = dice:between(1, 6)
  return { from = open ~= 1 and ends[1] or nil, to = open ~= 2 and ends[2] or nil }
end

local function predicate(dice, field)
  local keys = {}
  for _, member in ipairs(field.view.members) do
    keys[views.position(field, member).key] = true
  end
  keys = lists.sorted_keys(keys)
  return { accepts = dice:sample(keys, dice:between(#keys // 3, math.min(#keys, #keys // 3 + 20))) }
end

local function own_facts(dice, field)
  local parent = dice:pick(
    lists.filter(field.view.members, function(member) return not field.view.is_leaf[member] and member.had_facts end)
  )
  return parent and { own = M.exact_name(dice, field, parent) }
end

local function selection(dice, field, depth, without_own)
  local roll = dice:between(1, depth < 2 and 100 or 65)
  if roll <= 30 then
    return some_name(dice, field)
  elseif roll <= 48 then
    return range(dice, field)
  elseif roll <= 57 then
    return predicate(dice, field)
  elseif roll <= 65 then
    return field.is_bare and not without_own and own_facts(dice, field) or some_name(dice, field)
  elseif roll <= 69 and depth == 0 and field.is_bare then
    return { all = true }
  elseif roll <= 82 then
    return { except = selection(dice, field, depth + 1, without_own) }
  end
  local union = {}
  for i = 1, dice:between(1, 4) do
    union[i] = selection(dice, field, depth + 1, without_own)
  end
  return union
end

function M.where(dice, cube, entries, without_own)
  local where = {}
  for _ = 1, entries do
    local view = dice:pick(cube.views)
    local field = dice:chance(40) and view.fields[1] or dice:pick(view.fields)
    if (field.attribute and view.members or members_of(field))[1] then
      where[field.name] = selection(dice, field, 0, without_own)
    end
  end
  return where
end

return M
