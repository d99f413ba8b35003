-- Random questions for a cube: { method = "query" | "get" | "facts", arguments }.
local lists = require "spec.plain.lists"
local selections = require "spec.random.selections"
local views = require "spec.plain.view"

local M = {}

local MOST_EMPTY_POSITIONS = 1500

local function shortened(dice, list) return #list == 1 and dice:chance(50) and list[1] or list[1] and list end

local function some_fields(dice, cube, count)
  local fields, taken = {}, {}
  for _ = 1, count do
    local view = dice:pick(cube.views)
    local field = dice:pick(view.fields)
    local shows = field.attribute or field.level or view
    fields[#fields + 1] = not taken[shows] and field or nil
    taken[shows] = true
  end
  return fields
end

local function count_combinations(fields)
  local product = 1
  for _, field in ipairs(fields) do
    local ranks = {}
    for _, member in ipairs(field.view.members) do
      ranks[views.position(field, member).rank] = true
    end
    product = product * #lists.sorted_keys(ranks)
  end
  return product
end

local function having(dice, cube)
  local a, b = dice:pick(cube:all_measures()).name, dice:pick(cube:all_measures()).name
  local limit = dice:pick { 0, 1, 2, 5, 40, 250.5, 10000 }
  return dice:pick {
    ("%s > %s"):format(a, limit),
    ("%s <= %s"):format(a, limit),
    ("%s ~= %s"):format(a, limit),
    ("not (%s >= %s)"):format(a, limit),
    ("%s + %s > %s"):format(a, b, limit),
    ("%s * 2 < %s or %s == %s"):format(a, b, b, limit),
    ("abs(%s) > %s and %s"):format(a, limit, b),
  }
end

local function add_ranking(dice, cube, request, ranked_fields, measure_names)
  request.having = dice:chance(20) and having(dice, cube)
  if dice:chance(30) then
    local keys = dice:sample(lists.join(measure_names, ranked_fields), dice:between(1, 3))
    request.order = shortened(dice, lists.map(keys, function(key) return dice:pick { "", "-" } .. key end))
  end
  request.top = dice:chance(20) and dice:pick { 1, 2, 3, 5, 1000, "1%", "30%", "50%", "100%" }
end

local function query(dice, cube)
  local fields = some_fields(dice, cube, dice:pick { 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5 })
  local names, split = lists.pluck(fields, "name"), dice:chance(40) and #fields or dice:between(0, #fields)
  local rows, columns = lists.head(names, split), table.move(names, split + 1, #names, 1, {})
  local request = { rows = shortened(dice, rows), columns = shortened(dice, columns), totals = dice:chance(35) }
  local measure_names = lists.pluck(cube:all_measures(), "name")
  if dice:chance(70) then
    measure_names = dice:sample(measure_names, dice:between(1, #measure_names))
    request.measures = shortened(dice, measure_names)
  end
  request.empty = dice:chance(15) and count_combinations(fields) <= MOST_EMPTY_POSITIONS or nil
  request.where = dice:chance(70) and selections.where(dice, cube, dice:pick { 1, 1, 1, 2, 2, 3 }, request.empty)
  if #fields > 0 then add_ranking(dice, cube, request, rows, measure_names) end
  return request
end

function M.new(dice, cube)
  local roll = dice:between(1, 100)
  if roll <= 75 then return { method = "query", arguments = { query(dice, cube) } } end
  local where = selections.where(dice, cube, dice:between(0, 3))
  if roll <= 95 then return { method = "get", arguments = { dice:pick(cube:all_measures()).name, where } } end
  return { method = "facts", arguments = { where, #cube.stored % 2 == 0 and { ordered = true } or nil } }
end

return M
