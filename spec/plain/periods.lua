-- The time functions. Each gets a call: { place, view, period, read = x in a group of the calendar }.
local aggregators = require "spec.plain.aggregators"
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local outline = require "spec.plain.outline"
local places = require "spec.plain.places"
local selection = require "spec.plain.selection"
local verdict = require "spec.plain.verdict"

local M = {}

function M.calendars(cube)
  return lists.filter(
    cube.views,
    function(view) return view.dimension.is_calendar or view.dimension.definition.time end
  )
end

---The periods at a level in order, and the number of each.
local function periods_at(call, level)
  return places.remembered(call.place.cube, call.view, level, function()
    local ordered = outline.subtree(level.hierarchy, outline.TOP)
    local periods = lists.filter(ordered, function(member) return member.level == level end)
    for i, period in ipairs(periods) do
      periods[period] = i
    end
    return periods
  end)
end

local function shifted(call, period, count)
  local periods = periods_at(call, period.level)
  return periods[periods[period] + count]
end

local function read_period(call, period)
  if not period then return nil end
  return call.read(places.whole(call.place.cube, call.view, period))
end

---The path from the period's ancestor at a level down to the period; nil if the period is above that level.
local function path_from(call, period, level_name)
  local dimension = call.view.dimension
  local level = dimension.levels[level_name]
  local hierarchy =
    lists.filter(dimension.hierarchies, function(each) return each.depth[level] and each.depth[period.level] end)[1]
  if not hierarchy then verdict.unsettled "a level of a hierarchy that lacks the cell's level" end
  if hierarchy.depth[level] > hierarchy.depth[period.level] then return nil end
  local path = outline.path(hierarchy, period)
  if #path ~= hierarchy.depth[period.level] then verdict.unsettled "periods that skip a level" end
  return table.move(path, hierarchy.depth[level], #path, 1, {}), hierarchy
end

local function date_place(period)
  local place = tonumber(period.key:match "%d+$")
  return period.level.name == "month" and (place - 1) % 3 or place
end

local function same_place_under(parent, period, hierarchy, is_by_date)
  local siblings = outline.children(hierarchy, period.parents[hierarchy])
  for i, child in ipairs(outline.children(hierarchy, parent)) do
    if is_by_date and date_place(child) == date_place(period) or not is_by_date and siblings[i] == period then
      return child.level == period.level and child or verdict.unsettled "periods that skip a level"
    end
  end
end

local function parallel(call, period, level_name, count)
  local path, hierarchy = path_from(call, period, level_name)
  local earlier = path and shifted(call, path[1], -(count or 1))
  if not earlier then return nil end
  local is_generated = call.view.dimension.is_calendar
  local is_by_date = is_generated and hierarchy.levels[1].name == "year"
  if is_generated and not is_by_date and path[2] and not shifted(call, earlier, -1) then
    verdict.unsettled "how a partly covered fiscal or weekly period lines up"
  end
  for i = 2, #path do
    earlier = earlier and same_place_under(earlier, path[i], hierarchy, is_by_date)
  end
  return earlier
end

---Settled only where shifting the leaves and shifting the periods that they make up must come to the same.
local function shifted_selection(call, level_name, count)
  local cube, view = call.place.cube, call.view
  local group, set = call.place.groups[view], {}
  if group.calculated or not group.choice.filters then return nil end
  local is_regular = view.dimension.is_calendar and (view.grain.name == "month" or view.grain.name == "quarter")
  if not (is_regular and level_name == "year") or places.own_leaves(cube, view)[1] then
    verdict.unsettled "which whole periods a selection is made of"
  end
  for _, member in ipairs(group.members) do
    if view.is_leaf[member] then
      local is_inside = shifted(call, member, 1) and shifted(call, member, -1)
      set[is_inside and parallel(call, member, level_name, count) or verdict.unsettled "a shift off the calendar"] =
        true
    end
  end
  return next(set) and places.read_set(cube, view, set, call.read)
end

---@param first table? the earliest period of a window that ends at the cell's
local function over_window(call, first, operator)
  if not first then return nil end
  local periods = periods_at(call, call.period.level)
  local window = table.move(periods, periods[first], periods[call.period], 1, {})
  if not (operator or window[2]) then return read_period(call, first) end
  if not operator then
    local cube, view = call.place.cube, call.view
    return places.read_set(cube, view, selection.under(view, window), call.read)
  end
  local values = {}
  for _, period in ipairs(window) do
    values[#values + 1] = read_period(call, period)
  end
  return values[1] and aggregators.apply(call.place.cube.workspace, operator, values, {})
end

local FUNCTIONS = {}

function FUNCTIONS.lag(call, count) return read_period(call, shifted(call, call.period, -(count or 1))) end

function FUNCTIONS.lead(call, count) return read_period(call, shifted(call, call.period, count or 1)) end

function FUNCTIONS.ago(call, level_name, count)
  if not call.period then return shifted_selection(call, level_name, count) end
  return read_period(call, parallel(call, call.period, level_name, count))
end

function FUNCTIONS.to_date(call, level_name, operator)
  local path, hierarchy = path_from(call, call.period, level_name)
  local under = path and outline.subtree(hierarchy, path[1]) or {}
  return over_window(
    call,
    lists.filter(under, function(member) return member.level == call.period.level end)[1],
    operator
  )
end

function FUNCTIONS.moving(call, count, operator)
  return over_window(call, shifted(call, call.period, 1 - count) or periods_at(call, call.period.level)[1], operator)
end

function FUNCTIONS.cumulative(call, operator)
  local first = periods_at(call, call.period.level)[1]
  return over_window(call, first, operator)
end

---@return table? change
---@return table? earlier
function FUNCTIONS.change(call, since)
  local function back(count)
    if type(since) == "string" then return FUNCTIONS.ago(call, since, count) end
    return FUNCTIONS.lag(call, count * (since or 1))
  end
  local now, earlier = back(0), back(1)
  return number.subtract(now, earlier), earlier
end

function FUNCTIONS.percent_change(call, since)
  local change, earlier = FUNCTIONS.change(call, since)
  return number.divide(change, number.abs(earlier))
end

---@param arguments (string|integer)[] those after x
---@param read fun(place: table): table? evaluates x
function M.call(name, arguments, place, read)
  local calendars = M.calendars(place.cube)
  local view = calendars[1]
  if calendars[2] then
    local wanted = table.remove(arguments, 1)
    view = lists.filter(calendars, function(each) return each.name == wanted end)[1]
  end
  local period, stands_in = places.member_of(view, place.groups[view])
  local may_shift_selection = type(arguments[1]) == "string" and (name == "ago" or name:find "change")
  if stands_in or not (period or may_shift_selection) then return nil end
  local call = { place = place, view = view, period = period, read = places.reader_beside(place, view, read) }
  return FUNCTIONS[name](call, table.unpack(arguments))
end

return M
