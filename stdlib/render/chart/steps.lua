---The steps of a waterfall. Its totals are the engine's, and steps that do not lead to them are refused.
local cells = require "cuboid.stdlib.mining.cells"
local check = require "cuboid.schema.check"
local panels = require "cuboid.stdlib.render.chart.panels"

local M = {}

---@class cuboid.WaterfallStep
---@field label string
---@field value number
---@field is_level boolean? it stands on zero, and the next step starts from it

local TOLERANCE = 1e-9
local NO_SUM = 'a waterfall needs steps that add up, and those of %s do not make its total; use chart = "bar"'

---@param a number
---@param b number
---@param steps cuboid.WaterfallStep[]
---@return boolean
local function are_equal(a, b, steps)
  local size = math.abs(a) + math.abs(b)
  for _, step in ipairs(steps) do
    size = size + math.abs(step.value)
  end
  return math.abs(a - b) <= TOLERANCE * size
end

---@param position cuboid.Position
---@return string
local function identity(position)
  local ids = {}
  for field, heading in ipairs(position) do
    ids[field] = heading.id or ""
  end
  return table.concat(ids, " ")
end

---A series' value over all its categories, which the cube is asked for where the grid has no total.
---@param charted cuboid.Charted
---@param series cuboid.Series
---@return number
local function total_of(charted, series)
  local layout, request = charted.layout, charted.grid:request()
  for index, position in ipairs(charted.turned and layout.columns or layout.rows) do
    if position.level == 0 then return layout.values[series.measure][panels.cell(charted, index, series.index)] or 0 end
  end
  if not request then return check.fail "a waterfall needs a total, which this grid lacks; chart a query" end
  if charted.grid.cube:query(request):csv() ~= charted.grid:csv() then
    check.fail "a waterfall needs a total, and this grid is a part or an older answer; query with totals = true"
  end
  local whole = charted.grid.cube
    :query({
      columns = not charted.turned and request.columns or nil,
      measures = layout.measures[series.measure].name,
      where = request.where,
      scenarios = request.scenarios,
      totals = true,
    })
    :layout()
  local wanted = charted.turned and "" or identity(layout.columns[series.index])
  for column, position in ipairs(whole.columns) do
    if identity(position) == wanted then return whole.values[1][column] or 0 end
  end
  return 0
end

---The fields of the categories, and the positions that they are among.
---@param charted cuboid.Charted
---@return cuboid.LaidField[]
---@return cuboid.CrosstabAxis
local function axis_of(charted)
  local layout = charted.layout
  if charted.turned then return layout.column_fields, layout.columns end
  return layout.row_fields, layout.rows
end

---A member of a parent-child dimension counts by its signs.
---@param member cuboid.Member
---@param top cuboid.Member? nil for the dimension's total
---@return number
local function weight_in(member, top)
  if member == top then return 1.0 end
  return member.sign * (member.parent and weight_in(member.parent, top) or 1.0)
end

---@param charted cuboid.Charted
---@param measure string
---@return number[] by category
local function weights_of(charted, measure)
  local weights, where = {}, (charted.grid:request() or {}).where
  local fields, axis = axis_of(charted)
  for field, laid in ipairs(fields) do
    local top = laid.is_tree and cells.top_of(charted.grid.cube, laid, measure, where) or nil
    for i, index in ipairs(charted.categories.indexes) do
      local member = laid.is_tree and axis[index][field].member
      weights[i] = (weights[i] or 1) * (member and weight_in(member, top) or 1)
    end
  end
  return weights
end

---Whether the total is the sum of its parts, some of which the grid does not show.
---@param charted cuboid.Charted
---@param measure string
---@return boolean
local function adds_up(charted, measure)
  local request, by = charted.grid:request(), {}
  for _, field in ipairs((axis_of(charted))) do
    if not field.dimension then return false end
    by[#by + 1] = field.name
  end
  return request ~= nil and #by > 0 and cells.parts(charted.grid.cube, by, { measure }, request.where) ~= nil
end

---A step for each category: from zero to one series' total, or from one series' total to another's.
---@param charted cuboid.Charted
---@param from cuboid.Series?
---@param to cuboid.Series
---@return cuboid.WaterfallStep[]
local function by_category(charted, from, to)
  local running, total = from and total_of(charted, from) + 0.0 or 0, total_of(charted, to)
  local steps = { from and { label = from.label, value = running, is_level = true } }
  local measures = charted.layout.measures
  local weights = weights_of(charted, measures[to.measure].name)
  for i, label in ipairs(#axis_of(charted) > 0 and charted.categories or {}) do
    local value = weights[i] * ((to.values[i] or 0) - (from and from.values[i] or 0))
    steps[#steps + 1], running = { label = label, value = value }, running + value
  end
  if not are_equal(running, total, steps) then
    for _, series in ipairs { to, from } do
      local name = measures[series.measure].name
      if #weights > 0 and not adds_up(charted, name) then check.fail(NO_SUM, check.quote(name)) end
    end
    steps[#steps + 1] = { label = #weights > 0 and "(others)" or "Change", value = total - running }
  end
  steps[#steps + 1] = { label = from and to.label or charted.grid:describe().total, value = total, is_level = true }
  return steps
end

---A step for each series. The first and the last are levels, and so is one between that repeats the sum so far.
---@param charted cuboid.Charted
---@param all cuboid.Series[]
---@param is_subtracted table<integer, boolean> by measure
---@return cuboid.WaterfallStep[]
local function by_series(charted, all, is_subtracted)
  local totals = {}
  for i, series in ipairs(all) do
    totals[i] = total_of(charted, series) * (is_subtracted[series.measure] and -1.0 or 1.0)
  end
  for _, finds_levels in ipairs { false, true } do
    local steps, running = { { label = all[1].label, value = totals[1], is_level = true } }, totals[1]
    for i = 2, #all do
      local is_level = (finds_levels or i == #all) and are_equal(running, totals[i], steps)
      steps[#steps + 1] = (is_level or totals[i] ~= 0)
          and { label = all[i].label, value = totals[i], is_level = is_level }
        or nil
      running = running + (is_level and 0 or totals[i])
      if is_level and i == #all then return steps end
    end
  end
  local advice = 'choose them with "measures", and name costs in "subtract"'
  return check.fail("a waterfall's measures must add up from the first to the last, and these do not; %s", advice)
end

---@param charted cuboid.Charted
---@param subtract any names of measures
---@return cuboid.WaterfallStep[]
function M.of(charted, subtract)
  local all, is_subtracted, measures = {}, {}, charted.layout.measures
  for _, name in ipairs(check.list(subtract, 'option "subtract"')) do
    is_subtracted[check.index_of(measures, name) or check.unknown("the grid", "measure", name, check.names(measures))] =
      true
  end
  if #charted.groups > 2 or #charted.groups == 2 and #charted.measures > 1 then
    check.fail 'a waterfall takes one or two columns of one measure, or measures with no columns; use "where" to choose'
  end
  for _, measure in ipairs(charted.measures) do
    for group = 1, #charted.groups do
      all[#all + 1] = panels.series(charted, measure, group)
      if #charted.measures > 1 then all[#all].label = measures[measure].label end
    end
  end
  if #all > 2 then return by_series(charted, all, is_subtracted) end
  if subtract then check.fail '"subtract" applies to a waterfall of three measures or more' end
  return by_category(charted, all[2] and all[1], all[#all])
end

return M
