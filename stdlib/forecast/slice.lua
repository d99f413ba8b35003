---The periods and the series of a slice of a cube.
local check = require "cuboid.schema.check"
local cuboid = require "cuboid"

local M = {}

---The stored values of some periods.
---@class cuboid.Stored
---@field cells cuboid.Dataset each leaf cell's `value`, in member order
---@field fields string[] the dimensions but the calendar, whose members make a series

---@param where table
---@param time string
---@param selection any
---@return table
local function during(where, time, selection)
  local narrowed = { [time] = selection }
  for field, selected in pairs(where) do
    if field == time or tostring(field):sub(1, #time + 1) == time .. "." then
      check.fail('"where" of forecast cannot select %s; use "history" and "future"', check.quote(field))
    end
    narrowed[field] = selected
  end
  return narrowed
end

---@param slice cuboid.Cell
---@param time string
---@param selection any
---@return cuboid.Dataset periods the cube's leaf periods, in order
function M.periods(slice, time, selection)
  local where = during(slice.where, time, selection)
  return slice.cube:query({ rows = time, measures = slice.measure, where = where, empty = true }):dataset()
end

---@param row cuboid.DataRow that begins with the headings of the fields
---@param fields string[]
---@return table<string, cuboid.Member>
function M.members(row, fields)
  local members = {}
  for i, name in ipairs(fields) do
    members[name] = row[i].member
  end
  return members
end

---@param row cuboid.DataRow
---@param fields string[]
---@return string
function M.title(row, fields)
  local named = {}
  for i, name in ipairs(fields) do
    named[i] = ("%s = %q"):format(name, table.concat(assert(row[i].member).path, "/"))
  end
  return #named > 0 and table.concat(named, ", ") or "the series"
end

---One series' value in some periods, even where it sits on a parent.
---@param slice cuboid.Cell
---@param row cuboid.DataRow
---@param fields string[]
---@param time string
---@param periods any
---@return number?
local function value_of(slice, row, fields, time, periods)
  local where = { [time] = periods } ---@type table<string, any>
  for name, member in pairs(M.members(row, fields)) do
    where[name] = member.children[1] and cuboid.own(member) or member
  end
  return slice.cube:get(slice.measure, where)
end

---@param slice cuboid.Cell
---@return string name "time" if the cube has it, and else that of its only calendar
function M.calendar(slice)
  local calendars = {}
  for _, field in ipairs(slice.cube:fields()) do
    if field.dimension == "time" then return "time" end
    if field.is_time then calendars[field.dimension] = true end
  end
  local names = check.sorted_keys(calendars)
  if #names == 1 then return names[1] end
  return check.fail('forecast needs "time", the name of the dimension to go along; the cube has %d calendars', #names)
end

---@param value number?
---@param sum number
---@return boolean
local function is_sum(value, sum) return value ~= nil and math.abs(value - sum) <= 1e-9 * math.max(math.abs(sum), 1) end

---Reads facts, not a query, which would list a parent-child dimension's totals beside its leaves.
---@param slice cuboid.Cell
---@param time string
---@param periods any
---@return cuboid.Stored? nil where there are none
function M.stored(slice, time, periods)
  local facts, fields = slice.cube:facts(during(slice.where, time, periods), { ordered = true }), {}
  local described = facts:describe()
  if not check.index_of(described.measures, slice.measure) then return nil end
  for _, field in ipairs(described.rows) do
    fields[#fields + 1] = field.name ~= time and field.name or nil
  end
  local filled = facts:dataset():keep({ value = slice.measure }):filter("value"):numbered "row"
  local sums = { value = "sum(value)", first = "min(row)", last = "max(if value ~= 0 then row)" }
  local cells = filled:group(table.move(fields, 1, #fields, 1, { [#fields + 1] = time }), sums)
  -- One cell of several facts shows whether the measure adds them up.
  local crowded = cells:filter("last > first"):sort("-last", 1):rows()[1]
  if crowded and not is_sum(value_of(slice, crowded, fields, time, crowded[#crowded].member), crowded.values.value) then
    local problem = "a cell has several facts, and the measure is not their sum"
    check.fail("cannot forecast %s: %s", check.quote(slice.measure), problem)
  end
  return #cells > 0 and { cells = cells:keep { "value" }, fields = fields } or nil
end

---Which series do not add up over time, as a balance or a price does not. A ledger may have both kinds.
---@param slice cuboid.Cell
---@param time string
---@param periods any
---@param stored cuboid.Stored
---@return boolean[] by series
function M.levels(slice, time, periods, stored)
  local where, fields, levels = during(slice.where, time, periods), stored.fields, {}
  local series = stored.cells:group(fields, { sum = "sum(value)", count = "sum(value ~= 0)" })
  local total = series:group({}, { total = "sum(sum)" }):value "total" --[[@as number]]
  if is_sum(slice.cube:get(slice.measure, where), total) then return levels end
  local wholes = slice.cube:query({ rows = fields, measures = slice.measure, where = where }):dataset()
  for _, name in ipairs(fields) do
    wholes = wholes:leaves(name)
  end
  local has_levels, has_flows = false, false
  for i, row in ipairs(series:join(wholes:keep { whole = slice.measure }):rows()) do
    levels[i] = not is_sum(row.values.whole or value_of(slice, row, fields, time, periods), row.values.sum)
    has_levels, has_flows = has_levels or levels[i], has_flows or not levels[i] and row.values.count > 1
  end
  -- A lone value is its own sum, so it goes by the other series.
  for i = 1, has_levels and not has_flows and #levels or 0 do
    levels[i] = true
  end
  return levels
end

return M
