---`cuboid.drivers`: the members that a change comes from.
local cells = require "cuboid.stdlib.mining.cells"
local change = require "cuboid.stdlib.mining.change"
local check = require "cuboid.schema.check"
local findings = require "cuboid.stdlib.mining.findings"
local numbers = require "cuboid.schema.numbers"

local M = {}

local OPTIONS =
  { cube = "any", measure = "string", where = "table", from = "table", to = "table", by = "string", top = "integer" }
local NOT_ADDITIVE =
  "drivers cannot share out the change: %s. For a ratio, use price_volume_mix, or look at its two parts"

---@param measure cuboid.LaidMeasure
---@param last table
---@return table[]
local function columns(measure, last)
  return {
    { name = "before", format = measure.format },
    { name = "after", format = measure.format },
    { name = "change", format = measure.format, formula = "after - before" },
    last,
  }
end

---@param row cuboid.Finding
---@return number
local function size_of(row) return row.values.size end

---@param parts cuboid.Dataset[] with `size`
---@param count integer
---@param extra string? another column to keep
---@return cuboid.Finding[] rows the largest, with `before` and `after`
local function largest(parts, count, extra)
  local rows = {}
  for _, data in ipairs(parts) do
    local own = data:sort("-size", count):keep({ "size", extra, before = "before1", after = "after1" }):rows()
    table.move(own, 1, #own, #rows + 1, rows)
  end
  return findings.largest(rows, count, size_of)
end

---The rest is the total less those shown. Each term is a row, so that the engine adds them up exactly.
---@param rows cuboid.Finding[]
---@param matched cuboid.Pairs
local function add_others(rows, matched)
  local shown = #rows
  local others = findings.heading(("(%d others)"):format(matched.count - shown))
  for _, side in ipairs { "before", "after" } do
    local left = change.total(matched, ("count(%s1)"):format(side))
    for i = 1, shown do
      left = left - (rows[i].values[side] and 1 or 0)
    end
    rows[#rows + 1] = left > 0 and { others, values = { [side] = matched.totals[side][1] or 0 } } or nil
    for i = 1, left > 0 and shown or 0 do
      rows[#rows + 1] = { others, values = { [side] = -(rows[i].values[side] or 0) } }
    end
  end
end

---The members of one field, those that changed most first.
---@param from cuboid.Side
---@param to cuboid.Side
---@param options table
---@param top integer
---@return cuboid.Grid
local function within_field(from, to, options, top)
  local matched, problem = change.pairs(from, to, { options.by }, { options.measure })
  if not matched then return check.fail(NOT_ADDITIVE, problem) end
  local sized = {}
  for i, data in ipairs(matched) do
    sized[i] = data:compute("size", "abs(after1 - before1)")
  end
  local rows = largest(sized, matched.count - 1 == top and matched.count or top)
  if #rows < matched.count then add_others(rows, matched) end
  return findings.grid({
    title = "Change in " .. matched.measures[1].label,
    fields = matched.fields,
    measures = columns(
      matched.measures[1],
      { name = "share", format = "0.0%", formula = 'share(change, "%s", "total")' }
    ),
    totals = true,
  }, rows, matched)
end

---@param options table
---@param dimension string
---@return boolean whether the two sides differ in it by definition
local function is_compared(options, dimension)
  for _, side in ipairs { options.from, options.to } do
    for name in pairs(cells.is_cube(side) and {} or side) do
      if cells.is_within(name, dimension) then return true end
    end
  end
  return false
end

---The members that moved further than the total did, and in its direction. `size` is by how much.
---@param matched cuboid.Pairs
---@return cuboid.Dataset[]
local function exceptions_in(matched)
  local moved, whole = change.total(matched, "sum(after1 - before1)"), change.total(matched, "sum(abs(before1))")
  local constants, exceptions = { moved = moved, whole = whole, rounding = 1e-12 * (whole + math.abs(moved)) }, {}
  for i, data in ipairs(matched) do
    -- Where parts differ in sign, as in a profit, a member's share of the whole is that of its size.
    data = data:compute("excess", "after1 - before1 - moved * (abs(before1) / whole)", constants)
    exceptions[i] =
      data:compute("size", "abs(excess)"):filter("size > rounding and sign(excess) * moved >= 0", constants)
  end
  return exceptions
end

---@param rows table[]
---@param matched cuboid.Pairs
---@param seen table<string, boolean> the figures of coarser members, which a finer one need not repeat
---@param top integer
local function add_exceptions(rows, matched, seen, top)
  local field, exceptions, count = matched.fields[1], exceptions_in(matched), math.min(top, matched.count + 1)
  local function figures_of(row)
    return ("%s %.15g %.15g"):format(field.dimension, row.values.before or 0, row.values.after or 0)
  end
  local fresh
  repeat
    local candidates = largest(exceptions, count, "excess")
    fresh, count = {}, count * 4
    for _, row in ipairs(candidates) do
      fresh[#fresh + 1] = #fresh < top and not seen[figures_of(row)] and row or nil
    end
  until #fresh == top or #candidates * 4 < count
  local _, name_of = findings.namers(fresh, 1, field.name, matched)
  for _, row in ipairs(fresh) do
    rows[#rows + 1] =
      { findings.heading(field.name, field.label), findings.heading(name_of(row[1])), values = row.values }
    seen[figures_of(row)] = true
  end
end

---@param from cuboid.Side
---@param to cuboid.Side
---@param options table
---@param top integer
---@return cuboid.Grid
local function across_fields(from, to, options, top)
  local rows, seen, measure, problem = {}, {}, nil, nil
  for _, field in ipairs(from.cube:fields()) do
    if not is_compared(options, field.dimension) then
      local matched, mismatch = change.pairs(from, to, { field.name }, { options.measure })
      if matched then add_exceptions(rows, matched, seen, top) end
      if matched and matched.count > 1 then measure = matched.measures[1] end
      problem = mismatch or problem
    end
  end
  if not measure and problem then check.fail(NOT_ADDITIVE, problem) end
  if not measure then
    return check.fail(
      "drivers finds no field in which several members have %s; check from and to",
      check.quote(options.measure)
    )
  end
  rows = findings.largest(rows, top, size_of)
  return findings.grid({
    title = "Change in " .. measure.label,
    fields = { { name = "field" }, { name = "member" } },
    measures = columns(measure, { name = "excess", format = measure.format }),
  }, rows)
end

---@param options table
---@return cuboid.Grid
function M.drivers(options)
  options = check.options(options, OPTIONS, "drivers")
  cells.require_options(options, "drivers", "measure", "from", "to")
  local from, to = change.sides(options, "drivers")
  local top = numbers.whole(options.top or 10, 1, math.huge, '"top" of drivers')
  return (options.by and within_field or across_fields)(from, to, options, top)
end

return M
