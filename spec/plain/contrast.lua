-- The answers that set scenarios side by side: scenario:diff, and a query with `scenarios`.
local derived = require "spec.plain.derived"
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local query = require "spec.plain.query"
local slices = require "spec.plain.slice"
local verdict = require "spec.plain.verdict"
local views = require "spec.plain.view"

local M = {}

local function add_diff_values(values, compared)
  local measure, value = compared.change.measure, compared.change.entry.value
  if compared.below.facts[2] and not slices.COMBINE[measure.aggregate] then
    verdict.unsettled "the value of several facts that are not summed"
  end
  value = value and measure.holds_doubles and number.to_double(value) or value
  values[measure] = value
  values[{ name = measure.name .. " base" }] = compared.below.value
  values[{ name = measure.name .. " difference" }] = number.subtract(value, compared.below.value)
  values[{ name = measure.name .. " conflict" }] = compared.is_conflict and number.ONE or nil
end

function M.diff(scenario, name)
  local cube, leaves = scenario:read().cubes[name], {}
  for _, compared in ipairs(scenario:compared(name)) do
    local entry = compared.change.entry
    if not leaves[entry.id] then
      leaves[entry.id] = { members = entry.members, values = {} }
      table.insert(leaves, leaves[entry.id])
    end
    add_diff_values(leaves[entry.id].values, compared)
  end
  local answer = query.new_answer(cube.views)
  for _, leaf in ipairs(slices.in_member_order(cube, leaves)) do
    local positions = {}
    for view, member in pairs(leaf.members) do
      positions[view.fields[1]] = views.position(view.fields[1], member)
    end
    if not next(leaf.values) then verdict.unsettled "whether a diff lists a leaf that is empty on both sides" end
    query.add_record(answer, positions, leaf.values)
  end
  return answer
end

local FIELD = { name = "scenario" }

local function add_cells(answer, cells, name)
  for _, cell in ipairs(cells) do
    query.add_record(answer, lists.with(cell.positions, FIELD, { key = name }), cell.values)
  end
end

---@param are_doubles boolean? a calculated member's doubles make doubles of the cells beside them
local function differences(later, first, are_doubles)
  local cells = {}
  for i, side in ipairs { later, first } do
    for _, cell in ipairs(side) do
      if not cells[cell.id] then
        cells[cell.id] = { positions = cell.positions, values = {}, by_name = {} }
        table.insert(cells, cells[cell.id])
      end
      local found = cells[cell.id]
      for measure, value in pairs(cell.values) do
        -- An overridden formula is another measure of the same name.
        local key = found.by_name[measure.name] or measure
        found.by_name[measure.name] = key
        found.values[key] = (i == 1 and number.add or number.subtract)(
          found.values[key],
          are_doubles and number.to_double(value) or value
        )
      end
    end
  end
  return cells
end

local function names_inexact_member(cube, request)
  for view, choice in pairs(derived.choose(cube, request.where, {})) do
    if choice.derived and not derived.is_exact(view.dimension) then return true end
  end
end

---For a request without `empty`, `having`, `order` or `top`. The order of records is left to examples.
function M.query(scenarios, name, request)
  local cubes = lists.map(scenarios, function(scenario) return scenario:read().cubes[name] end)
  local sides = lists.map(cubes, function(cube) return cube:query(request, cubes) end)
  local answer = query.new_answer {}
  answer.fields, answer.freedom = lists.join(sides[1].fields, { FIELD.name }), "order"
  local are_doubles = names_inexact_member(scenarios[1]:read().cubes[name], request)
  for i, side in ipairs(sides) do
    add_cells(answer, side.cells, scenarios[i].name)
    if request.differences and i > 1 then
      add_cells(
        answer,
        differences(side.cells, sides[1].cells, are_doubles),
        scenarios[i].name .. " - " .. scenarios[1].name
      )
    end
  end
  return answer
end

return M
