-- share, index, rank and gap. Each gets a call: { place, view, member, level, value, read = x at a place }.
local aggregators = require "spec.plain.aggregators"
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local outline = require "spec.plain.outline"
local places = require "spec.plain.places"
local reach = require "spec.plain.reach"
local verdict = require "spec.plain.verdict"
local views = require "spec.plain.view"

local M = {}

local function whole(call, member)
  local cube = call.place.cube
  return member == outline.TOP and places.total(cube, call.view) or places.whole(cube, call.view, member)
end

local function hierarchy_of(call)
  local hierarchy = outline.first_holder(call.view.dimension, call.member)
  for _, field in ipairs(call.place.groups[call.view].fields or {}) do
    if field.level and field.level.hierarchy ~= hierarchy then verdict.unsettled "which hierarchy gives the parent" end
  end
  return hierarchy
end

---@return table[] others the values of the other siblings that have one
---@return table? own the value of the whole member
local function sibling_values(call)
  local cube, hierarchy, others = call.place.cube, hierarchy_of(call), {}
  local parent, read = call.member.parents[hierarchy], places.reader_beside(call.place, call.view, call.read)
  for member in pairs(reach.of_all(cube, call.view, cube:all_measures())) do
    if not outline.holds(hierarchy, member) then verdict.unsettled "the siblings of a member of another hierarchy" end
    if member == parent and not call.view.dimension.is_parent_child then
      if not places.is_leaf(cube, call.view, parent) then verdict.unsettled "whether another cube's own leaf ranks" end
      others[1] = read(places.leaf(cube, call.view, parent))
    end
  end
  for _, sibling in ipairs(outline.children(hierarchy, parent)) do
    others[#others + 1] = sibling ~= call.member and read(whole(call, sibling)) or nil
  end
  return others, read(whole(call, call.member))
end

---@return table[]? larger the siblings' values above the cell's; nil if the cell is empty
---@return integer? ties
---@return table? own
local function standing(call)
  local others, own = sibling_values(call)
  if not own then return nil end
  local ties = lists.filter(others, function(other) return number.compare(other, own) == 0 end)
  return lists.filter(others, function(other) return number.compare(other, own) > 0 end), #ties, own
end

local FUNCTIONS = {}

function FUNCTIONS.share(call, field, of)
  local base = outline.TOP
  if not field.is_bare then
    local depth = field.level.hierarchy.depth
    if not call.level or (depth[call.level] or 0) < depth[field.level] then return nil end
    local path = outline.path(field.level.hierarchy, call.member)
    base = lists.filter(path, function(member) return member.level == field.level end)[1]
      or verdict.unsettled "a share of a level that the member skips"
  elseif call.member and of ~= "total" then
    base = call.member.parents[hierarchy_of(call)]
  end
  return number.divide(call.value, call.read(places.moved(call.place, call.view, whole(call, base))))
end

function FUNCTIONS.index(call)
  local values, own = sibling_values(call)
  values[#values + 1] = own
  local mean = values[1] and aggregators.apply(call.place.cube.workspace, "avg", values, {})
  return number.divide(number.multiply(number.whole(100), call.value), mean)
end

function FUNCTIONS.rank(call, _, kind)
  local larger, ties = standing(call)
  if not larger then return nil end
  local sorted, ahead = lists.sorted(larger, number.compare), 0
  for i, value in ipairs(sorted) do
    local is_repeat = kind == "dense" and i > 1 and number.compare(value, sorted[i - 1]) == 0
    ahead = ahead + (is_repeat and 0 or 1)
  end
  return number.parse(1 + ahead + (kind == "average" and ties / 2 or 0))
end

function FUNCTIONS.gap(call)
  local larger, _, own = standing(call)
  return larger and larger[1] and number.subtract(number.fold(number.min, larger), own)
end

---@param arguments string[] those after x
---@param read fun(place: table): table? evaluates x
function M.call(name, arguments, place, read)
  local field = views.field(place.cube, arguments[1])
  local view = field.view
  local member, stands_in, level = places.member_of(view, place.groups[view])
  if not member and name ~= "share" then return nil end
  local call = { place = place, view = view, member = member, level = level, value = read(place), read = read }
  local is_own_leaf = stands_in and #place.groups[view].members == 1 and not view.is_leaf[place.groups[view].members[1]]
  if is_own_leaf and arguments[2] ~= "total" then
    return call.value and verdict.unsettled "the parent and the siblings of an own leaf"
  end
  return FUNCTIONS[name](call, field, arguments[2])
end

return M
