---Answers a request with a frame, in the order of its records.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local data = require "cuboid.schema.data"
local fields = require "cuboid.schema.field"
local interleaving = require "cuboid.plan.interleaving"
local positions = require "cuboid.plan.positions"
local ranking = require "cuboid.plan.ranking"
local values = require "cuboid.plan.values"
local where = require "cuboid.plan.where"

local M = {}

local MOST_CROSSED_TOTALS, FACTS_READ_BY_EYE = 4096, 1000

local function side_by_side() return require "cuboid.plan.side_by_side" end

---A filter shows a tree from its leaves' common ancestor down. One cube's or scenario's own leaves may put that higher
---than another's, which must have its values in those rows too.
---@param request cuboid.Request
---@param axis cuboid.Axis
local function share_rows(request, axis)
  local sides, scopes = request.sides or { cubes = { request.cube }, scopes = { request.scopes } }, {}
  local all = data.merged(request.scopes[axis].real or request.scopes[axis])
  for i, of_side in ipairs(sides.scopes) do
    scopes[i] = of_side[axis].real or of_side[axis]
    all.selection = all.selection | scopes[i].selection
  end
  local top = where.top(request.cube, all, function()
    local reach, nodes, leaves = require "cuboid.plan.calc.reach", {}, axis.dimension.outline:exactly {}
    for i, measure in ipairs(request.measures) do
      nodes[i] = { op = "measure", name = measure.name }
    end
    for i, cube in ipairs(sides.cubes) do
      leaves = leaves | reach.leaves({ cube = cube, scopes = { [axis] = scopes[i] }, fields = {} }, axis, nodes)
    end
    return leaves
  end)
  for _, scope in ipairs { request.scopes[axis].real or request.scopes[axis], table.unpack(scopes) } do
    scope.first_row = top or false
  end
end

---@param request cuboid.Request
---@return fun(wanted: cuboid.Field[]): core.Frame
local function prepare_cells(request)
  for _, field in ipairs(request.fields) do
    if field.is_tree and request.scopes[field.axis] then share_rows(request, field.axis) end
  end
  local values_at = request.sides and side_by_side().prepare(request) or values.prepare(request, request.measures)
  if not request.empty then return values_at end
  return function(wanted) return positions.around(request, wanted, values_at(wanted)) end
end

---Each dimension's leading fields, crossed with every other's.
---@param request cuboid.Request
---@return core.Frame
local function with_crossed_totals(request)
  local sets = { {} }
  for _, field in ipairs(request.fields) do
    local previous, longer = nil, {}
    for _, other in ipairs(request.fields) do
      if other == field then break end
      previous = other.axis == field.axis and other or previous
    end
    for _, set in ipairs(sets) do
      if not previous or check.index_of(set, previous.name) then
        longer[#longer + 1] = fields.leading(set, #set, { field }, 1)
      end
    end
    table.move(longer, 1, #longer, #sets + 1, sets)
    check.limit(#sets, MOST_CROSSED_TOTALS, "or more kinds of total", "the query")
  end
  local cells_at, parts, held = prepare_cells(request), {}, {}
  for i = #sets, 1, -1 do
    held[#held + 1] = interleaving.needed(request, sets[i])
    parts[#held] = cells_at(held[#held])
  end
  local placed = interleaving.placed(request, parts, request.fields)
  for i, part in ipairs(placed and {} or parts) do
    parts[i] = cells.frame_with({ frame = part, fields = held[i] }, sets[#sets + 1 - i])
  end
  local all <close> = not placed and core.concat(request.cube.engine, parts) or nil
  for _, part in ipairs(parts) do
    part:free()
  end
  return placed or assert(all):sort(cells.order_keys(request.fields))
end

---Returns a function of how many leading fields of the lines, and of the others, a total keeps.
---@param request cuboid.Request
---@return fun(depth: integer, breadth: integer): core.Frame shown
---@return fun(depth: integer): core.Frame ranked_by each line's total, whether or not it is shown
local function prepare_totals(request)
  local cells_at, computed = prepare_cells(request), {}
  local function frame_at(depth, breadth)
    local key = depth * (#request.across + 1) + breadth
    computed[key] = computed[key] or cells_at(fields.leading(request.lines, depth, request.across, breadth))
    return computed[key]
  end

  local function shown_at(depth, breadth)
    local frame = frame_at(depth, breadth)
    return (request.empty or #request.measures == #request.shown) and frame
      or frame:filled(
        request.sides and side_by_side().columns(request.sides, request.shown) or check.names(request.shown)
      )
  end

  -- A line may have cells and yet no total, as when a sign leaves them out of it.
  local function totals_at(depth)
    if depth == #request.lines and #request.across == 0 then return shown_at(depth, 0) end
    local held = fields.leading(request.lines, depth)
    local parts = {}
    for deeper = depth, #request.lines do
      for breadth = request.totals and 0 or #request.across, #request.across do
        parts[#parts + 1] = shown_at(deeper, breadth)
      end
    end
    return core.group(request.cube.engine, parts, cells.keys(held)):join(frame_at(depth, 0), check.names(held), "left")
  end
  return shown_at, totals_at
end

---@param request cuboid.Request
---@return core.Frame
local function in_order(request)
  if request.totals == "dimensions" then return with_crossed_totals(request) end
  local is_ranked = request.having or #request.order > 0
  if not (is_ranked or request.totals) then
    return prepare_cells(request)(request.fields):sort(cells.order_keys(request.fields))
  end
  local shown_at, totals_at = prepare_totals(request)
  local deepest, broadest = #request.lines, #request.across
  if is_ranked and broadest == 0 and (deepest == 0 or not request.totals) then
    return ranking.kept_lines(request, shown_at(deepest, 0))
  end

  -- The finest go first, so that each total finds a small parent.
  local shallowest, narrowest = request.totals and 0 or deepest, request.totals and 0 or broadest
  for depth = deepest, shallowest, -1 do
    for breadth = broadest, narrowest, -1 do
      shown_at(depth, breadth)
    end
  end
  local ranks, parts, keys = is_ranked and ranking.ranks(request, totals_at) or {}, {}, {}
  for depth = deepest, shallowest, -1 do
    local names = check.names(fields.leading(request.lines, depth))
    for breadth = broadest, narrowest, -1 do
      local frame = shown_at(depth, breadth)
      parts[#parts + 1] = ranks[depth] and frame:join(ranks[depth], names, "inner") or frame
    end
  end
  local placed = not is_ranked and interleaving.placed(request, parts, request.lines, request.across)
  if placed then return placed end
  for depth, field in ipairs(request.lines) do
    if ranks[depth] then keys[#keys + 1] = { column = ranking.rank_column(depth), empty_first = true } end
    if not is_ranked then keys[#keys + 1] = cells.order_key(field) end
  end
  for _, field in ipairs(request.across) do
    keys[#keys + 1] = cells.order_key(field)
  end
  return (#parts == 1 and parts[1] or core.concat(request.cube.engine, parts)):sort(keys)
end

---@param request cuboid.Request
---@return core.Frame
function M.answer(request)
  return request.sides and side_by_side().unfolded(request, in_order(request)) or in_order(request)
end

---A row that a mapping brought is kept even once it has no value, so that a refresh knows it.
---@param cube cuboid.Cube
---@param facts cuboid.Cells
---@param scopes cuboid.Scopes
---@return core.Frame
local function rows_with_values(cube, facts, scopes)
  local columns, names = check.names(facts.fields), check.names(cube.measures)
  return core
    .collect(cube.engine, facts.frame, table.move(names, 1, #names, #columns + 1, columns), scopes)
    :filled(names)
end

---The fact rows under some scopes.
---@param cube cuboid.Cube
---@param scopes cuboid.Scopes
---@param is_ordered boolean? whether they come in member order; by default, only a few do
---@return core.Frame
---@return cuboid.Field[]
---@return cuboid.Measure[] those that hold values, which counts do not
function M.facts(cube, scopes, is_ordered)
  local facts = cells.with_live_rows(cube, cells.of_facts(cube, scopes), cube.measures, "the call lists every fact")
  local measures = {}
  local columns = check.names(facts.fields)
  for _, measure in ipairs(cube.measures) do
    if not measure.counts then
      measures[#measures + 1], columns[#columns + 1] = measure, measure.name
    end
  end
  local is_fed = cube.base.settings and cube.base.settings.mappings
  local rows = is_fed and rows_with_values(cube, facts, scopes):project(columns)
    or core.collect(cube.engine, facts.frame, columns, scopes)
  if is_ordered == nil then is_ordered = #rows <= FACTS_READ_BY_EYE end
  return is_ordered and rows:sort(cells.order_keys(facts.fields)) or rows, facts.fields, measures
end

return M
